/* Turns the counters that the user named into what threads open, and what this machine lacks. */
#pragma once

#include "base/error.h"
#include "counter_plan.h"
#include "trace/run.h"

/* Whether every name is some machine's counter. If not, the error suggests the nearest. */
MUST_CHECK bool counter_set_check(const char *list, GError **error);

/*
 * Resolves a checked list and tries each counter on this thread. Those that work go into `plan`;
 * all go into run->counters, the others with a reason. The default set is task-clock and
 * page-faults, with cycles and instructions where they exist.
 */
void counter_set_resolve(const char *list, struct counter_plan *plan, struct run *run);
/* Then, for the default set: see enum usage_reading. Those that the user has named stay perf's. */
void counter_set_prefer_usage(const char *list, struct counter_plan *plan, struct run *run);
