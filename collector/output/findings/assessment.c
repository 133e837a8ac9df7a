/* What stands beside the findings, or in their place. It never says that all is well. */
#include "output/findings/sentences.h"
#include "output/report/caveats.h"

#include <math.h>

static const char *why_none(const struct analysis *analysis)
{
	const struct summary *summary = analysis->summary;

	if (!summary->activity.lifetime_ns)
		return "no thread's time was recorded. A paused recording starts with `weft ctl "
		       "PID "
		       "resume` or weft_resume()";
	if (summary->totals.lost_events)
		return "events were lost, so a problem may have been missed";
	if (!summary_saw(summary, GROUP_LOCK))
		return "locks were not recorded, so little could be found";
	if (analysis->findings->baseline.paced)
		return "a timer or outside input sets the run's length, and the waits that weft "
		       "saw "
		       "hardly delayed threads that had work";
	if (!timeline_has_samples(analysis->trace))
		return "no lock or wait that weft saw holds the run back, and without CPU samples "
		       "no function can be named. `weft doctor` says how to get them";
	return "no one lock, wait or function that weft tried would gain 5%";
}

char *findings_verdict(const struct analysis *analysis)
{
	if (analysis->findings->items->len)
		return NULL;
	return g_strdup_printf("No findings: %s.", why_none(analysis));
}

/* The simulation has the program's own threads only, so what it saves was lost to others. */
static void note_other_load(const struct analysis *analysis, GPtrArray *notes)
{
	const struct critical_path *path = analysis->critical_path;
	const struct baseline *baseline = &analysis->findings->baseline;
	double share = (double)path->activity_ns[PATH_PREEMPTED] / (double)path_recorded_ns(path);

	if (share >= 0.5 && baseline->simulated_ns <= baseline->wall_ns / 2)
		g_ptr_array_add(notes,
				g_strdup_printf("Other programs had the cores: %.0f%% of the "
						"critical path was spent waiting for one.",
						100 * share));
}

static void note_explained(const struct analysis *analysis, GPtrArray *notes)
{
	double share = analysis->findings->explained;

	if (!isnan(share))
		g_ptr_array_add(
			notes,
			g_strdup_printf("The cause of %.0f%% of the %s is known.%s",
					floor(100 * share),
					summary_served(analysis->summary) ? "requests' time"
									  : "critical path",
					share < 0.9 ? " For the rest a thread was blocked, and "
						      "nothing recorded says by what, so the main "
						      "problem may be missing here."
						    : ""));
}

GPtrArray *findings_notes(const struct analysis *analysis)
{
	const struct findings *findings = analysis->findings;
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

	if (!findings->searched || !analysis->summary->activity.lifetime_ns)
		return notes;
	note_explained(analysis, notes);
	note_other_load(analysis, notes);
	if (!findings->ranked_by_delay)
		caveats_add_texts(analysis->trace, findings->baseline.doubts, notes);
	else if (findings->items->len)
		g_ptr_array_add(notes,
				g_strdup("A timer or outside input sets this run's length, so no "
					 "speed-up is predicted. Findings are ranked by "
					 "the delay caused to threads that had work."));
	return notes;
}
