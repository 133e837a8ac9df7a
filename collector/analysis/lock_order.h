/* Locks that were taken in opposite orders, and so could deadlock in another run. */
#pragma once

#include "timeline/timeline.h"

/* A thread took `wanted` while it held `held`. The next step holds `wanted`. */
struct inversion_step {
	uint32_t thread_index, process, tid;
	const char *name; /* lives as long as the trace */
	uint32_t held, held_stack;
	uint32_t wanted, wanted_stack;
	uint64_t time;
};

struct inversion {
	GArray *steps; /* struct inversion_step, one for each lock of the cycle */
};

struct inversions {
	GArray *cycles;  /* struct inversion, shortest first; one for each set of call sites */
	bool incomplete; /* the order graph was too large to be searched in full */
};

struct lock_order;

struct lock_order *lock_order_new(struct trace *trace);
struct timeline_observer lock_order_observer(struct lock_order *order);
/* Frees `order`. NULL if the trace was recorded without the `order` group. */
struct inversions *lock_order_finish(struct lock_order *order);
/* Takes NULL too. */
void inversions_free(struct inversions *inversions);
