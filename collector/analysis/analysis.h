/* All that a report says about one window of a trace. It is valid while the trace is open. */
#pragma once

#include "analysis/critical_path.h"
#include "analysis/deadlocks.h"
#include "analysis/findings.h"
#include "analysis/lock_order.h"
#include "analysis/parallelism.h"
#include "analysis/summary.h"
#include "analysis/work_units.h"

struct analysis {
	struct trace *trace;
	struct timeline_filter filter;
	struct summary *summary;
	GPtrArray *warnings; /* the recording's own, and what the replay came across */
	struct critical_path *critical_path;
	struct parallelism *parallelism;
	struct work_summary *work;
	struct deadlocks *deadlocks;   /* NULL if locks were not recorded */
	struct inversions *inversions; /* NULL without the `order` group */
	struct findings *findings;
};

/* `others`, which may be NULL, observe the same replay as the tables. */
struct analysis *analysis_run(struct trace *trace, const struct timeline_filter *filter,
			      const struct timeline_observer *others, size_t other_count);
void analysis_free(struct analysis *analysis);

/* libweft's estimated share of the program's CPU time. NAN if unknown, as for part of a run. */
double analysis_overhead_share(const struct analysis *analysis);
