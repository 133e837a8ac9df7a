/* All that a report says about one window of a trace. It is valid while the trace is open. */
#pragma once

#include "analysis/summary.h"

struct analysis {
	struct trace *trace;
	struct timeline_filter filter;
	struct summary *summary;
};

/* `others`, which may be NULL, observe the same replay as the tables. */
struct analysis *analysis_run(struct trace *trace, const struct timeline_filter *filter,
			      const struct timeline_observer *others, size_t other_count);
void analysis_free(struct analysis *analysis);
