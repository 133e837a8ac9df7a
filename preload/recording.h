/* This process's part in a recording. */
#pragma once

#include "calls.h"
#include "shared.h"
#include "system.h"
#include "ticks.h"

#include <sys/stat.h>

enum {
	GENERATION_CELLS = 4096,
	WAITER_CELLS = 4096,
};

/* What a fork must not pass on. The kernel zeroes it in a child, however that was made. */
struct unforked {
	_Atomic uint32_t image;   /* this process image's number in the recording */
	_Atomic uint32_t leaving; /* futex: the tid of a thread that is waiting to exit */
	/* Threads that wait, by a hash of the address. Locks have cells apart from the rest, since
	 * an idle pool waits for ever and would mark any lock that shared its cell as contended. */
	alignas(64) _Atomic uint32_t waiters[2][WAITER_CELLS];
};

struct recording {
	/* All from relocation until we have tried to start; none if that failed or it is over. */
	uint32_t groups;
	struct unforked *unforked;
	struct shared_header *header;
	struct shared_settings settings; /* a copy that nobody else can change */
	uint64_t rule_salt;
	uint64_t pid_namespace; /* 0 if it is the collector's */
	int64_t clock_offset;   /* of our time namespace */
	uint32_t image, pid, unloads;
	bool sandboxed; /* the program has filtered its system calls, so we make the fewest */
	bool has_threads;
	struct stat first_stderr;
	/* Bumped when an object is made or destroyed, by a hash of its address. */
	alignas(64) _Atomic uint16_t generations[GENERATION_CELLS];
};

extern HIDDEN struct recording recording;

/* Turns every wrapper into a plain call, for good. */
void recording_stop(void);
/* Does so, and returns true, if the collector has finished or died. */
bool recording_stop_if_over(void);
void recording_ring_doorbell(void);
/* Waits while *word, which the collector is to change, is `value`; for at most `ms`. */
void recording_await(_Atomic uint32_t *word, uint32_t value, long ms);

static inline bool group_is_on(enum event_group group)
{
	return recording.groups & GROUP_BIT(group);
}

/* All loads of the header's state are relaxed: they guard no other memory. */
static inline bool collector_is_alive(void)
{
	return atomic_load_explicit(&recording.header->collector, memory_order_relaxed) &
	       FUTEX_TID_MASK;
}

static inline enum shared_phase recording_phase(void)
{
	return atomic_load_explicit(&recording.header->phase, memory_order_relaxed);
}

static inline bool recording_is_paused(void)
{
	return recording_phase() == PHASE_PAUSED;
}

/* For calls that a pause leaves out. Of holds and waits, a resume needs to know which are open. */
static inline bool recording_wants(enum event_group group)
{
	return group_is_on(group) && (!recording.header || !recording_is_paused());
}

ALWAYS_INLINE uint64_t ticks_now(void)
{
	if (likely(recording.settings.use_cycles))
		return cycles_now();
	return clock_ns(RECORDING_CLOCK) - (uint64_t)recording.clock_offset;
}

/* For what has just happened, where ticks_now() is for what is about to. */
ALWAYS_INLINE uint64_t ticks_after(void)
{
	await_earlier_instructions();
	return ticks_now();
}

static inline uint64_t ticks_from_us(uint64_t us)
{
	return us * recording.settings.ticks_per_ms / 1000;
}
