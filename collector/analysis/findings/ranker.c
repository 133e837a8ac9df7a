#include "analysis/findings/ranker.h"

#include "base/numbers.h"

#include <math.h>

/* Busy code is no fault, and is harder to halve than a wait is to remove. */
#define HOTSPOT_WEIGHT 0.25
#define IMBALANCE_WEIGHT 1.25

const struct fix *finding_fix(const struct finding *finding)
{
	for (const struct fix *fix = finding->fixes; fix < finding->fixes + MOST_FIXES; fix++)
		if (fix->prediction.speedup >= LEAST_GAIN)
			return fix;
	return NULL;
}

/* With `whole`, also its range and its caveats, which take several simulations. */
static void predict_fix(struct fix *fix, const struct summary *summary, struct predictor *predictor,
			bool whole)
{
	g_auto(Change) change = {0};

	if (!fix_to_change(fix, summary, &change))
		fix->kind = FIX_NONE;
	else if (whole)
		fix->prediction = predictor_predict(predictor, &change);
	else
		fix->prediction.speedup = predictor_estimate(predictor, &change);
}

static bool is_proven(const struct finding *suspect, const struct baseline *baseline)
{
	bool in_doubt = baseline->paced;

	for (const struct fix *fix = suspect->fixes; fix < suspect->fixes + MOST_FIXES; fix++) {
		if (fix->kind != FIX_NONE && fix->prediction.speedup >= fix->least_gain)
			return true;
		in_doubt |= isnan(fix->prediction.speedup) != 0;
	}
	return suspect->burden == NEEDS_NOTHING || (suspect->burden == NEEDS_DOUBT && in_doubt);
}

static int tier(const struct finding *finding)
{
	switch (finding->kind) {
	case FINDING_DEADLOCK:
	case FINDING_HANG:
	case FINDING_INHERITED:
		return 0;
	case FINDING_INVERSION:
		return 2;
	default:
		return 1;
	}
}

/* The share of the run that its fix saves. */
static double importance(const struct finding *finding)
{
	const struct fix *fix = finding_fix(finding);
	double saved = fix ? 1 - 1 / fix->prediction.speedup : 0;

	/* Where work is uneven, to halve the longest is always worth more than to share it out. */
	return finding->kind == FINDING_IMBALANCE ? MIN(IMBALANCE_WEIGHT * saved, 1)
	       : finding->kind == FINDING_HOTSPOT ? HOTSPOT_WEIGHT * saved
						  : MAX(saved, finding->cost_share);
}

static uint64_t known_delay(const struct finding *finding)
{
	return finding->delay_ns == UNMEASURED ? 0 : finding->delay_ns;
}

static int most_important_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return tier(a) - tier(b)
		       ?: (importance(a) < importance(b)) - (importance(a) > importance(b))
		       ?: compare_numbers(known_delay(b), known_delay(a));
}

static bool is_about_work(const struct finding *finding)
{
	return finding->kind == FINDING_FUNCTION || finding->kind == FINDING_STAGE ||
	       finding->kind == FINDING_HOTSPOT;
}

/* Work that others wait for at a lock or a barrier is told there, and one hotspot is enough. */
static bool repeats(const struct finding *finding, const struct finding *other)
{
	if (other == finding)
		return false;
	if (finding->kind == FINDING_SLEEP || finding->kind == FINDING_TIMEOUT)
		return other->kind == FINDING_LOCK
			       ? finding->object == other->object
			       : other->kind == finding->kind && other < finding &&
					 g_str_equal(other->fixes->name, finding->fixes->name);
	if (finding->kind == FINDING_WAIT)
		return other->kind == FINDING_REQUEST_WAIT &&
		       g_str_equal(other->subject, finding->subject);
	if (finding->kind == FINDING_BLOCKING)
		return other->kind == FINDING_WAIT
			       ? other->queue.stack == finding->blocking.stack
			       : other->kind == FINDING_BLOCKING && other < finding &&
					 other->blocking.call == finding->blocking.call &&
					 g_str_equal(other->subject, finding->subject);
	if (!is_about_work(finding))
		return false;
	if (!is_about_work(other))
		return other->kind == FINDING_GIL ||
		       (finding->object && finding->object == other->object);
	if (finding->kind != FINDING_HOTSPOT)
		return false;
	return other < finding || g_str_equal(finding->subject, other->subject);
}

static bool repeats_any(const GArray *items, const struct finding *finding)
{
	for (guint i = 0; i < items->len; i++)
		if (repeats(finding, &g_array_index(items, struct finding, i)))
			return true;
	return false;
}

void rank_findings(struct findings *findings, const struct summary *summary,
		   struct predictor *predictor)
{
	GArray *items = findings->items;

	for (guint i = items->len; i-- > 0;) {
		struct finding *suspect = &g_array_index(items, struct finding, i);
		for (size_t j = 0; j < MOST_FIXES; j++)
			predict_fix(&suspect->fixes[j], summary, predictor, false);
		if (!is_proven(suspect, &findings->baseline))
			g_array_remove_index(items, i);
	}
	g_array_sort(items, most_important_first);
	for (guint i = items->len; i-- > 0;)
		if (repeats_any(items, &g_array_index(items, struct finding, i)))
			g_array_remove_index(items, i);

	findings->ranked_by_delay = findings->baseline.paced;
	for (guint i = 0; i < items->len; i++) {
		struct finding *finding = &g_array_index(items, struct finding, i);
		struct fix *fix = (struct fix *)finding_fix(finding);
		if (fix || isnan(finding->fixes->prediction.speedup))
			predict_fix(fix ?: finding->fixes, summary, predictor, true);
		findings->ranked_by_delay &= !fix;
	}
}
