/* What each kind of finding knows. Pointers lead into the trace or the analysis. */
#pragma once

#include "analysis/summary.h"

struct deadlock;
struct inversion;

/* A stretch of one thread's time. */
struct instance {
	uint64_t begin, end;
	uint32_t thread_index; /* or NO_THREAD */
};

enum {
	HANG_PLACES = 3,
	LOCK_LINKS = 3,
};

struct hang_details {
	uint64_t ns;
	uint64_t unseen_ns; /* the pause that followed, in which it was stopped */
	uint32_t thread_count;
	bool beside_tickers;
	struct hang_place {
		enum call call;
		uint32_t stack;
		uint32_t thread_count; /* 0 ends them */
	} places[HANG_PLACES];
};

struct lock_details {
	const struct lock_row *row;
	const struct site_row *holder; /* that caused most of the waiting; or NULL */
	const struct frame *inside;    /* where most of the holders' CPU time goes; or NULL */
	double path_share;             /* of the critical path, on which it is held */
	/* The locks that its holders wait for in turn, each with where it is held. */
	struct lock_link {
		const struct lock_row *row; /* NULL ends them */
		const struct frame *holder; /* or NULL */
	} chain[LOCK_LINKS];
	bool lowered_priority; /* of `holder`'s thread */
	bool one_holder;       /* nearly all of that, and of the waiting, is `holder`'s */
	bool polled;           /* threads try it again and again instead of waiting */
	bool stuck;            /* a wait for it took half the run and never ended */
};

struct work_details {
	double share;    /* of the run; for a hotspot, of the CPU time */
	bool one_thread; /* that of `worst` */
	bool sampled;    /* else only the thread is known, and `share` is of the critical path */
};

struct barrier_details {
	bool is_openmp;
	uint32_t late_index;      /* the thread that the others mostly waited for, or NO_THREAD */
	const struct frame *late; /* what ran meanwhile; or NULL */
};

/* A lock or a queue that the program built itself. */
struct queue_details {
	uint32_t stack;
	uint64_t yield_ns, sleep_ns, sleeps;
	bool is_lock;
};

struct core_details {
	double cores; /* that the run could use */
	double runnable;
};

struct timer_details {
	uint32_t stack;
	uint64_t count;
};

struct herd_details {
	uint32_t waiter_stack;
	uint64_t count;
};

/* One wait for a lock. */
struct victim {
	struct instance wait;
	uint32_t lock, stack;
	uint32_t holder_index, holder_stack;
	uint64_t overtakers; /* readers */
};

struct imbalance_details {
	const struct pool_row *pool;
	uint64_t most_ns, mean_ns;
};

enum libc_lock {
	LIBC_ALLOCATOR,
	LIBC_TIME_ZONE,
	LIBC_STREAM,
	LIBC_LOADER,
	LIBC_UNWINDER,
	LIBC_RANDOM,
	LIBC_OTHER,
};

struct libc_details {
	enum libc_lock lock;
	uint32_t stack;
	uint64_t wait_ns, cpu_ns;
};

struct blocking_details {
	enum call call;
	uint32_t stack;
	uint64_t count;
	const struct site_row *waker; /* or NULL */
	bool is_sampled;
};

struct request_details {
	const struct request_row *row;
	const struct request_part *part;
	double share, tail_share;
	double held_up_share; /* with the waits for a thread that was in that call */
};

/* Of the pool's busiest thread, in the time under load; and of the requests' time. */
struct saturation_details {
	const struct pool_row *pool;
	double busy_share, running_share, queued_share;
	uint32_t workers;
};
