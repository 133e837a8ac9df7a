/* Checks all of a trace as it is stored, where a cursor would mend or skip what is wrong. */
#pragma once

#include "trace/trace.h"

struct verdict {
	uint64_t problem_count; /* 0 for a whole, consistent trace */
	GPtrArray *problems;    /* the first few, as sentences */
	uint64_t events, threads;
	/* None of these is a fault of the file. */
	uint64_t lost_events, lost_kernel_events, unfinished_waits, unknown_events;
};

void trace_verify(struct trace *trace, struct verdict *verdict);
void verdict_clear(struct verdict *verdict);
