/* One interval of a live recording: the report's own tables, over a snapshot of just that time. */
#pragma once

#include "analysis/analysis.h"

#include <jansson.h>

/* The columns of `weft top`. A wait is for anything else, with work in hand. */
enum use {
	USE_RUNNING,
	USE_PREEMPTED,
	USE_LOCK,
	USE_IO,
	USE_WAIT,
	USE_IDLE,
	USE_COUNT
};

uint64_t activity_use_ns(const struct activity *activity, enum use use);

/*
 * Takes over the trace, and reads it from `from` on. Only the summary and deadlocks are made. The
 * open requests are those of the interval before, and become this one's.
 */
struct analysis *interval_new(struct trace *trace, uint64_t from, GHashTable *open_requests);
void interval_free(struct analysis *interval);

/* A line of `top --json`. */
json_t *interval_json(const struct analysis *interval);
