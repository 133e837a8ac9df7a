#include "analysis/findings.h"

#include "analysis/findings/detector.h"
#include "analysis/findings/ranker.h"

#include <math.h>

/* Those that ask why the run is slow. */
static void (*const detectors[])(struct search *) = {
	detect_locks,         detect_barriers,  detect_turns,      detect_functions,
	detect_core_shortage, detect_timers,    detect_herds,      detect_locking_cost,
	detect_starvation,    detect_imbalance, detect_libc_locks, detect_blocking,
	detect_in_requests,
};

struct finder {
	struct evidence *evidence;
	struct predictor *predictor;
};

const char *finding_kind_name(enum finding_kind kind)
{
	static const char *const names[] = {
#define X(id, name) name,
		FINDING_KINDS(X)
#undef X
	};
	return names[kind];
}

struct finder *finder_new(struct trace *trace, const struct timeline_filter *filter)
{
	struct finder *finder = g_new(struct finder, 1);

	*finder = (struct finder){evidence_new(trace),
				  predictor_new(trace, filter, (struct predictor_options){0})};
	return finder;
}

void finder_observers(struct finder *finder, struct timeline_observer observers[FINDER_OBSERVERS])
{
	observers[0] = evidence_observer(finder->evidence);
	observers[1] = predictor_observer(finder->predictor);
}

static void finding_clear(void *data)
{
	struct finding *finding = data;

	g_free(finding->subject);
	for (size_t i = 0; i < MOST_FIXES; i++)
		fix_clear(&finding->fixes[i]);
}

/* A server's critical path is that of its requests. */
static double explained_share(const struct analysis *analysis)
{
	const struct critical_path *path = analysis->critical_path;
	const struct request_row *served = summary_served(analysis->summary);
	uint64_t unknown_ns = 0;

	if (!served)
		return 1 - (double)path->activity_ns[PATH_UNKNOWN] / (double)path_recorded_ns(path);
	for (guint i = 0; i < served->parts->len; i++) {
		const struct request_part *part =
			&g_array_index(served->parts, struct request_part, i);
		unknown_ns += part->activity == REQUEST_WAITING && part->class == WAIT_NONE
				      ? part->ns
				      : 0;
	}
	return 1 - (double)unknown_ns / (double)served->total_ns;
}

struct findings *finder_finish(struct finder *finder, const struct analysis *analysis)
{
	const struct summary *summary = analysis->summary;
	struct findings *findings = g_new0(struct findings, 1);

	predictor_finish(finder->predictor, &summary->totals);
	findings->explained = explained_share(analysis);
	findings->baseline = *predictor_baseline(finder->predictor);
	g_array_ref(findings->baseline.doubts);
	findings->items = g_array_new(false, false, sizeof(struct finding));
	g_array_set_clear_func(findings->items, finding_clear);

	struct search search = {.analysis = analysis,
				.definitions = trace_definitions(analysis->trace),
				.summary = summary,
				.path = analysis->critical_path,
				.evidence = finder->evidence,
				.baseline = &findings->baseline,
				.suspects = findings->items};
	/* How fast a run is that never ends is beside the point. */
	detect_deadlocks(&search);
	detect_inherited_locks(&search);
	findings->searched =
		!findings->items->len && detect_hangs(&search) <= summary->totals.recorded_ns / 2;
	for (size_t i = 0; findings->searched && i < G_N_ELEMENTS(detectors); i++)
		detectors[i](&search);
	detect_inversions(&search);
	rank_findings(findings, summary, finder->predictor);

	findings->predictor = finder->predictor;
	evidence_free(finder->evidence);
	g_free(finder);
	return findings;
}

double findings_gain_at(const struct analysis *analysis, const struct fix *fix, double saving)
{
	g_auto(Change) change = {0};

	if (!fix_to_change(fix, analysis->summary, &change) || change.saving == 0)
		return NAN;
	change.saving = saving;
	return predictor_estimate(analysis->findings->predictor, &change);
}

void findings_free(struct findings *findings)
{
	if (!findings)
		return;
	g_array_unref(findings->items);
	g_array_unref(findings->baseline.doubts);
	predictor_free(findings->predictor);
	g_free(findings);
}
