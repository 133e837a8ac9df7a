/* One run that describes several: hosts and counters of the same name become one. */
#pragma once

#include "base/error.h"
#include "trace/event.h"
#include "trace/run.h"

/* Where an input's hosts and counters are in the union. */
struct run_places {
	uint32_t *hosts, *counters;
};

/* `all` starts as run_new(). Warnings and the start time are left to the caller. */
MUST_CHECK bool run_union_add(struct run *all, const struct run *run, struct run_places *places,
			      GError **error);
void run_places_clear(struct run_places *places);
/* Lays out a COUNTERS event of `run` as the union has it, in `values`, of TRACE_MAX_VALUES. */
void run_union_convert_reading(const struct run *all, const struct run *run,
			       const struct run_places *places, struct event *event,
			       uint64_t *values);
