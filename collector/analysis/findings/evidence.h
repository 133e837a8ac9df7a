/*
 * What the detectors need to know beyond the report's tables. It covers the whole run, in memory
 * that follows the number of stacks, objects and threads.
 */
#pragma once

#include "analysis/findings/details.h"
#include "base/numbers.h"

/* The waits for one lock or barrier, or the others at one stack. None of them was idle. */
struct waiting {
	uint64_t key;
	uint64_t count, ns;
	uint64_t mutual_ns;     /* in waits that a thread ended which also waits there */
	uint64_t unfinished_ns; /* the longest that never ended */
	enum wait_class class;
	enum call call;
	bool is_sampled;
	uint32_t futex; /* if all of them were for this one; else 0 */
	uint32_t held;  /* a lock that the longest was made under, or 0 */
	struct instance worst;
	bool many_threads;
};

/* The CPU samples of one stack that were taken in the same circumstances. */
struct sampled {
	uint32_t stack;
	uint32_t object; /* a lock that was held, or a barrier, at which others waited; or 0 */
	uint32_t active; /* threads in no wait, or in one for a lock; at most the cores */
	bool many_threads;
	uint64_t count, ns;
	struct instance first; /* the first run of them */
};

struct thread_evidence {
	uint64_t handovers; /* waits of others that it ended, other than for locks and joins */
	/* Its latest wait that never ended and had no timeout; `call` is CALL_none without one. */
	struct last_wait {
		struct instance instance;
		enum call call;
		enum wait_class class;
		uint32_t stack;
		bool idle;
	} last_wait;
	uint64_t timer_ns, last_handover;
	uint64_t cpu_ns; /* at its latest reading */
	bool lowered_priority;
	struct last_wake {
		uint32_t stack, waker_stack;
		uint32_t releases; /* of any lock, since */
	} woken;
	uint64_t reads_before; /* of the lock that it waits for */
	uint64_t answers, changes_of_client;
	uint32_t client;
	bool waiting, inactive; /* now */
	uint32_t queued_at;     /* the lock or barrier that it waits for now */
};

struct object_evidence {
	uint32_t waiters; /* now */
	bool was_waited_for;
	uint64_t reads;
};

/* Wakes from one stack after which the waiter only waited again. */
struct futile_wakes {
	uint64_t key, count;
	uint32_t waiter_stack;
	struct instance first;
};

struct nested_wait {
	uint64_t key; /* the lock that was held, and the one waited for */
	uint64_t ns;
};

struct evidence {
	GHashTable *by_object, *by_stack; /* struct waiting */
	/* The same by stack: sleeps and timeouts; waits for a device or found by a look. */
	GHashTable *timers, *blocking;
	GHashTable *futile, *nested;
	uint64_t condition_waits, condition_cpu_ns;
	struct victim starved,
		heir; /* the writer that waited longest, and a child that forked a held lock */
	GHashTable *samples; /* struct sampled */
	GArray *threads;     /* struct thread_evidence, by index */
	/* The state of the replay. */
	GHashTable *waited_at; /* by stack and thread */
	const struct definitions *definitions;
	GHashTable *live, *inherited;
	GArray *objects;  /* struct object_evidence */
	uint32_t barrier; /* the latest that was waited at */
	uint32_t active, cores;
};

struct evidence *evidence_new(const struct trace *trace);
struct timeline_observer evidence_observer(struct evidence *evidence);
void evidence_free(struct evidence *evidence);

const struct thread_evidence *evidence_of_thread(const struct evidence *evidence, uint32_t index);
/* An empty one if nobody waited for it. */
const struct waiting *evidence_of_object(const struct evidence *evidence, uint32_t object);
/* The entries of `by_object` or `by_stack`, the longest first. */
GPtrArray *waiting_by_time(GHashTable *table);
/* For the files that collect it. */
struct thread_evidence *evidence_thread_at(const struct evidence *evidence, uint32_t index);
struct object_evidence *evidence_object_at(const struct evidence *evidence, uint32_t object);
