/* What is known of one process, and of one thread. */
#pragma once

#include "record/sink/sink.h"
#include "record/transport/session.h"
#include "symbols/address_space.h"

struct slot_source;

/* One program image. Counted references: the table's while it lives, and its threads'. */
struct tracked_process {
	uint32_t id;
	struct process definition; /* owns its name */
	bool ended, replaced;      /* by exec, so none of its memory is left */
	bool exec_pending;
	uint32_t image; /* the library's number for it; 0 until that has announced itself */
	uint32_t unloads;
	uint32_t last_thread; /* the id of the latest to end */
	char *program;        /* the first file that it mapped */
	GQueue threads;
	GHashTable *handles; /* pthread_t -> struct thread_handle, which outlives its thread */

	GHashTable *regions; /* of teams.c, or NULL */
	struct address_space *space;
	uint64_t next_title_at, title_interval;
	uint64_t maps_read_in; /* a round */
	struct process_stacks *stacks;
	struct process_objects *objects;
};

struct thread_handle {
	uint32_t id, tid;
};

struct pending_wait {
	bool is_open, was_examined, has_timeout;
	uint8_t call;
	uint64_t ticks, time; /* of its beginning; they are kept after its end */
	struct thread_handle joined;
	uint32_t object, mutex, stack, better_stack;
};

/* Of looks.c. */
struct look {
	/* The latest that found it blocked. */
	uint64_t time;
	uint32_t stack, object, holder_tid;
	uint8_t call;
	bool has_timeout;

	/* What the kernel has told of the switch that is about to come; or 0. */
	uint32_t exact_stack;
	uint8_t exact_call;

	uint64_t round;      /* of the latest try */
	uint64_t blocked_at; /* outside a wrapper; 0 while it is not */
	uint64_t run_count;  /* at that try, where there are no switch records */
	bool is_denied;
	bool was_paused; /* when it blocked, so that a wrapper may have told nothing */
	uint8_t waits;   /* the call of its open wait, which has the next two */
	uint32_t awaited, awaited_stack;
	uint32_t sampled_stack,
		holding_stack; /* its latest; and where it was when seen with a lock */
	uint64_t seen_holding_at;
};

/* Counted references: the table's while it lives, and its slot's. */
struct tracked_thread {
	uint32_t id, tid;
	uint32_t name; /* a string */
	struct tracked_process *process;
	GList link; /* in process->threads */
	struct slot_source *slot;
	bool ended, on_cpu, has_run_since_poll;
	uint64_t sampled_until, timer_expected_by; /* of samples.c */
	struct pending_wait wait;
	struct look look;
	struct thread_stacks *kept_stacks; /* of stacks.c, or NULL */
	uint32_t own_tid;                  /* in its pid namespace; 0 until asked for */
	int64_t announced_amount;          /* that the call of that wait was taken to send */

	struct {
		uint64_t time;
		uint32_t entry_stack;
		bool is_pending;
	} creating;

	struct {
		uint64_t base[USAGE_VALUE_COUNT], latest[USAGE_VALUE_COUNT];
		uint64_t counter_base[USAGE_READING_LENGTH], counters_enabled_ns;
		uint64_t polled_cpu_ns;
		bool is_final;
		GArray *counter_fds; /* see counter_copies.h */
	} readings;
};
