/* How many threads ran at once as time went by. */
#pragma once

#include "timeline/timeline.h"

/* Thread time within one slice. Divided by `recorded_ns`, each is a number of threads. */
struct parallelism_slice {
	uint64_t begin, end;
	uint64_t recorded_ns; /* its length less the pauses */
	uint64_t state_ns[STATE_COUNT];
};

struct parallelism {
	double average;          /* running threads, over the recorded time */
	double average_runnable; /* with those that waited for a core */
	GArray *slices;          /* struct parallelism_slice, tiling the window */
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
