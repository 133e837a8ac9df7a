/* How much of each burst a function took, going by the CPU samples. */
#pragma once

#include "analysis/whatif/model.h"

struct shares {
	float *of_kind;   /* by a thread's `burst_kinds`: from 0 to 1 */
	bool *has_stack;  /* by stack: the function is in it */
	uint32_t stacks;  /* how many there are */
	uint64_t samples; /* that hold the function */
};

/* The first call sorts the model's bursts into kinds. */
void shares_of_function(struct model *model, const char *function, struct shares *shares);
void shares_clear(struct shares *shares);

typedef struct shares Shares;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shares, shares_clear)
