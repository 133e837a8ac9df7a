/* What a reader must know before trusting the tables. */
#include "analysis/summary.h"
#include "base/text.h"

/* The sentences start with the count's meaning, so that they need no singular form. */
static void warn_of(GPtrArray *warnings, uint64_t count, const char *what, const char *advice)
{
	if (!count)
		return;
	g_autofree char *number = format_count(count);
	g_ptr_array_add(warnings, g_strdup_printf("%s: %s. %s", what, number, advice));
}

static uint64_t count_requests(const struct summary *summary)
{
	uint64_t count = 0;

	for (guint i = 0; summary->requests && i < summary->requests->len; i++)
		count += ((const struct request_row *)summary->requests->pdata[i])->lengths.count;
	return count;
}

GPtrArray *summary_warnings(const struct summary *summary)
{
	const struct timeline_totals *totals = &summary->totals;
	const GPtrArray *recorded = trace_run(summary->trace)->warnings;
	GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

	warn_of(warnings, totals->lost_events, "Events lost",
		"Counts and times are too low. If a buffer was full, record with a larger "
		"--buffer, or --on-full wait. Calls from a signal handler that interrupts weft "
		"are lost with any setting.");
	warn_of(warnings, totals->lost_kernel_events, "Kernel records lost",
		"Thread states, cores and CPU samples are approximate.");
	for (guint i = 0; i < recorded->len; i++)
		g_ptr_array_add(warnings, g_strdup(recorded->pdata[i]));
	warn_of(warnings, totals->unclosed_regions, "Regions left unclosed",
		"A weft_begin() without its weft_end() is counted up to the end of its thread.");
	warn_of(warnings, totals->surplus_region_ends, "Surplus region ends",
		"A weft_end() without a weft_begin() is ignored.");
	if (totals->stall_ns > summary->activity.state_ns[STATE_RUNNING] / 100) {
		g_autofree char *time = format_duration(totals->stall_ns);
		g_ptr_array_add(
			warnings,
			g_strdup_printf("Threads waited %s for room in weft's buffers, which "
					"slowed the run. Record with a larger --buffer.",
					time));
	}
	warn_of(warnings, totals->unanswered, "Requests with no answer",
		"They were open for over half of this time, up to its end, and are in no figure.");
	/* Fewer could not move the p99. */
	if (totals->cut_requests * 100 >= count_requests(summary))
		warn_of(warnings, totals->cut_requests, "Requests cut by a pause",
			"They are in no figure, and the slowest are the likeliest to be cut, so "
			"rates and times may be too low. Record for longer at a time.");
	return warnings;
}
