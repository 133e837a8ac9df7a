/* What a prediction supposes to be different. A zeroed change is the run as it was. */
#pragma once

#include "analysis/whatif/model.h"

struct change {
	/* The share of their time that the locks' sections, the function and the region save. */
	double saving;
	bool *faster_locks, *removed_locks; /* by object; or NULL */
	bool *balanced_barriers; /* likewise: their threads do equal work in each round */
	char *function;
	const struct model_thread *faster_thread; /* all of its work */
	bool faster_region;                       /* the one that the model was built for */
	bool *skipped_stacks;                     /* nobody waits or yields at these */
	uint32_t stack_count;
	double cores; /* 0: those that the run had */
	/* All work takes no time, which leaves the sleeps and the I/O outside of locks. */
	bool only_pauses;
};

void change_clear(struct change *change);
/* Whether the change does away with this step's operation. */
bool change_skips(const struct change *change, const struct model *model, const struct step *step);

typedef struct change Change;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)
