/*
 * The memory that a recording's processes share with its collector: one sparse, sealed memfd.
 * It starts with the header. Slots, one for each live thread, are carved from the rest as they
 * are first needed, and then reused. All that is recorded is here, so a kill loses nothing.
 * Neither side lets what it reads here take it out of bounds.
 */
#pragma once

#include "counter_plan.h"
#include "counting.h"
#include "ring.h"
#include "sampler_plan.h"
#include "unwind_rule.h"

#include <linux/futex.h>

/* "PID-NONCE:FD:RANK": the recording's name, the memfd's number in the collector, its rank. */
#define SESSION_VARIABLE "WEFT_SESSION"
/* Before the name, this makes both the memfd's name and the abstract socket's. */
#define SESSION_PREFIX "weft-"
/* MPI's own come first: under Slurm, every rank of one mpirun can have the same SLURM_PROCID. */
#define RANK_VARIABLES                                                                             \
	"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"
/* The last digits change with the layout of anything shared. */
#define SHARED_MAGIC UINT64_C(0x7765667473680004)
/* It makes the collector drop its trace, so it is no value that a stray write would leave. */
#define RANKS_DEPARTED UINT32_C(0x6b6e6172)

enum {
	SESSION_MAX_LENGTH = 96,
	SHARED_MAX_SLOTS = 1 << 16,
	SHARED_RULE_COUNT = 1 << 14,
	SHARED_ALIGNMENT = 64 << 10, /* the largest page size */
	LAUNCH_SOCKET_FD = 3,        /* a collector started by the library answers here */
};

/* Written once, before any process joins. */
struct shared_settings {
	uint64_t size; /* of the memfd */
	uint64_t ring_bytes;
	uint64_t ticks_per_ms;
	struct sampler_settings sampler;
	uint64_t stamp_ticks;   /* what lies between two stamps with nothing in between */
	uint64_t pid_namespace; /* the collector's, as an inode */
	uint32_t groups;
	uint32_t stack_depth;
	uint8_t use_cycles, log_everything, drop_when_full, has_kernel_stream, has_switches;
	uint8_t may_query_sockets; /* no inherited seccomp filter kills for getsockname and kin */
	struct counter_plan counters;
};

enum shared_phase {
	PHASE_RECORDING,
	PHASE_PAUSED,
	PHASE_FINISHING, /* nothing more is read; the file is being closed */
};

/* `check` is the key xor the rule, so a half-written entry matches nothing. */
struct shared_rule {
	_Atomic uint64_t check, rule;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): hot words get lines of their own. */
struct shared_header {
	uint64_t magic;
	struct shared_settings settings;

	/* The collector's tid. The kernel clears it if the collector dies (a robust futex). */
	alignas(64) _Atomic uint32_t collector;
	_Atomic uint32_t phase;

	alignas(64) _Atomic uint32_t doorbell; /* the futex that the collector sleeps on */
	_Atomic uint32_t heartbeat;
	_Atomic uint32_t last_image;
	_Atomic uint32_t slot_limit; /* no higher slot has been used */
	_Atomic uint32_t threads_without_slot;
	_Atomic uint32_t unsampled;      /* a bit for each enum unsampled that was met */
	_Atomic uint32_t has_sandboxes;  /* a process has filtered its system calls */
	_Atomic uint32_t ranks_departed; /* RANKS_DEPARTED if descendants record on their own */
	_Atomic uint64_t carved;         /* bytes */
	char closing_line[1024];         /* for the last process to print */

	_Atomic uint64_t slot_taken[SHARED_MAX_SLOTS / 64];
	_Atomic uint64_t slot_offset[SHARED_MAX_SLOTS];
	struct shared_rule rules[SHARED_RULE_COUNT];
};

static inline uint64_t shared_round_up(uint64_t bytes)
{
	return (bytes + SHARED_ALIGNMENT - 1) & ~(uint64_t)(SHARED_ALIGNMENT - 1);
}

/*
 * Rules are kept by process image and by how many libraries it has unloaded, since another
 * may then take the same addresses. A rule lives at its index or at the one beside it.
 */
static inline uint64_t rule_salt(uint32_t image, uint32_t unloads)
{
	return ((uint64_t)unloads << 32 | image) * UINT64_C(0xd6e8feb86659fd93);
}

static inline size_t rule_index(uint64_t key)
{
	return (key * UINT64_C(0x9e3779b97f4a7c15)) >> 50;
}

_Static_assert(SHARED_RULE_COUNT == 1 << (64 - 50), "rule_index() spans the table");

/*
 * Calls that are counted, not logged. A RECORD_BIND says what an entry counts; the collector
 * then reads its state now and then. The state holds the number of that binding, so one load
 * tells whether the count is still of the same thing.
 */
struct count_entry {
	uint64_t key; /* the thread's own business */
	_Atomic uint64_t state;
};

enum {
	COUNT_BINDING_SHIFT = 44,
	COUNT_SLOT_ENTRIES = 128,
	/* A thread that outgrows the slot's table moves on through three larger ones. */
	COUNT_EXTENSION_ENTRIES = (1 << 12) + (1 << 15) + (1 << 18),
};

#define COUNT_EXTENSION_BYTES shared_round_up(COUNT_EXTENSION_ENTRIES * sizeof(struct count_entry))
#define COUNT_MASK ((UINT64_C(1) << COUNT_BINDING_SHIFT) - 1)

static inline uint64_t count_rebound(uint64_t state)
{
	return (state | COUNT_MASK) + 1;
}

/* As in a RECORD_WAIT_BEGIN. */
struct wait_description {
	uint8_t call, flags, stack;
	uint64_t object, arguments[WAIT_ARGUMENT_COUNT], frame;
};

struct shared_slot {
	struct ring_positions ring;

	/* Set from before a record is stamped until it is committed, so the merge waits for it. */
	alignas(64) _Atomic uint32_t busy;
	_Atomic uint32_t exiting;
	/* A read or write, or a wait for another thread during a pause. It is logged if it lasts.
	 */
	struct {
		_Atomic uint64_t begin; /* or 0 */
		struct wait_description what;
	} wait;

	alignas(64) _Atomic uint32_t wants_room; /* futex */
	_Atomic uint32_t answer;                 /* futex: enum answer */
	_Atomic uint64_t lost;
	uint64_t extension_offset; /* of the larger count tables, or 0; kept when reused */

	/* Lets the collector take copies, which outlive a kill. */
	int32_t counter_fds[COUNTER_MAX_EVENTS];
	uint64_t counter_ids[COUNTER_MAX_EVENTS];

	_Atomic uint32_t has_timer; /* for its CPU samples */
	struct shared_counting counting;
	struct count_entry counts[COUNT_SLOT_ENTRIES];
	alignas(64) unsigned char ring_bytes[];
};

enum answer {
	ANSWER_NONE,
	ANSWER_DONE,
	ANSWER_PRINT_CLOSING_LINE,
};
