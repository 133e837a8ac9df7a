/* How many threads ran at once as time went by, and how evenly each pool shared its work. */
#pragma once

#include "timeline/timeline.h"

/* Thread time within one slice. Divided by the slice's length, each is a number of threads. */
struct parallelism_slice {
	uint64_t begin, end;
	uint64_t state_ns[STATE_COUNT];
	uint64_t lock_wait_ns; /* of the blocked time */
};

/* Two or more threads that a process started in the same function. */
struct load_balance {
	const char *name; /* of its busiest thread */
	uint32_t process, entry_stack;
	uint32_t thread_count, busiest_index;
	uint64_t min_ns, mean_ns, max_ns; /* running time */
	double balance;                   /* mean over maximum: 1 is even */
};

struct parallelism {
	double average;          /* running threads, over the recorded time */
	double average_runnable; /* with those that waited for a core */
	GArray *slices;          /* struct parallelism_slice, tiling the window */
	GArray *pools;           /* struct load_balance, most running time first */
};

struct parallelism_meter;

struct parallelism_meter *parallelism_meter_new(struct trace *trace,
						const struct timeline_filter *filter,
						unsigned slice_count);
struct timeline_observer parallelism_meter_observer(struct parallelism_meter *meter);
/* Frees the meter. */
struct parallelism *parallelism_meter_finish(struct parallelism_meter *meter,
					     const struct timeline_totals *totals);
void parallelism_free(struct parallelism *parallelism);
