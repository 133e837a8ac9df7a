#include "analysis/analysis.h"

#include <math.h>

struct analysis *analysis_run(struct trace *trace, const struct timeline_filter *filter,
			      const struct timeline_observer *others, size_t other_count)
{
	struct analysis *analysis = g_new0(struct analysis, 1);

	analysis->trace = trace;
	analysis->filter = *filter;
	struct finder *finder = finder_new(trace, filter);
	struct timeline_observer finding = finder_observer(finder);
	g_autoptr(GArray) observers = g_array_new(false, false, sizeof(struct timeline_observer));
	g_array_append_vals(observers, others, (guint)other_count);
	g_array_append_val(observers, finding);
	analysis->summary =
		summary_with(trace, filter, (const void *)observers->data, observers->len);
	analysis->findings = finder_finish(finder, analysis->summary, analysis->critical_path,
					   analysis->deadlocks);
	analysis->warnings = summary_warnings(analysis->summary);
	return analysis;
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	findings_free(analysis->findings);
	summary_free(analysis->summary);
	g_ptr_array_unref(analysis->warnings);
	g_free(analysis);
}

double analysis_overhead_share(const struct analysis *analysis)
{
	const struct summary *summary = analysis->summary;
	uint64_t overhead_ns = trace_run(analysis->trace)->overhead_ns;
	uint64_t running_ns = summary->activity.state_ns[STATE_RUNNING];
	bool whole_run = !analysis->filter.thread &&
			 summary->totals.recorded_ns >= trace_end_time(analysis->trace);

	return whole_run && overhead_ns && running_ns
		       ? fmin((double)overhead_ns / (double)running_ns, 1)
		       : NAN;
}
