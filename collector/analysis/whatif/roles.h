/* Which threads are of one kind. */
#pragma once

#include "analysis/whatif/graph.h"

/* Sets each thread's `role`, and names an unnamed one after its entry function. */
void roles_assign(struct graph *graph);
