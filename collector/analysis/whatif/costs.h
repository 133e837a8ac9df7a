/* What each step costs once a change is made. */
#pragma once

#include "analysis/whatif/change.h"

struct cost {
	float cpu, blocked;
};

struct costs {
	struct cost *all;
	struct cost **of_thread;
	uint64_t function_samples; /* that the faster function was in */
	double saved_ns;
};

void costs_compute(struct model *model, const struct change *change, struct costs *costs);
void costs_clear(struct costs *costs);
