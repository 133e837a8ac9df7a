/* Simulates a model under a change. */
#pragma once

#include "analysis/whatif/change.h"

struct replay {
	double length_ns;
	double runnable;           /* the mean number of threads that had work for a core */
	double saved_ns;           /* of all threads' time, by what was made faster */
	uint64_t function_samples; /* that the faster function was in */
	uint64_t stalls;           /* operations that were let through to keep it going */
};

struct replay replay_run(struct model *model, const struct change *change);
