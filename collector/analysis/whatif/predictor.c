/*
 * A speed-up is the length of the unchanged simulation over that of the changed one. Its range
 * covers the other ways in which the recording can be read: each doubtful inference switched off,
 * the other scheduling policy, the error of the samples, and time that the simulation leaves
 * unexplained.
 */
#include "analysis/whatif/predictor.h"

#include "analysis/whatif/builder.h"
#include "analysis/whatif/doubts.h"
#include "analysis/whatif/inferences/inferences.h"
#include "analysis/whatif/simulation.h"

#include <math.h>

/* What no variant covers, such as caches and noise: a part of the speed-up, and of its logarithm.
 */
#define LEAST_ERROR 0.03
#define ERROR_OF_GAIN 0.06
/* The part of a run that weft's collector and the machine's other work take. */
#define USUAL_MISS 0.05
#define REFUTED 1.2
#define POLL_DOUBT 2
/* A difference in the answer that is worth telling. */
#define NOTABLE 1.02
/* With work free of cost, a run that keeps this much of its length is paced by something else. */
#define PACED_SHARE 0.7

static const bool is_doubtful[INFERENCE_COUNT] = {
#define X(id, caveat, doubtful) [BY_##id] = doubtful,
	INFERENCES(X)
#undef X
};

/* Variants are numbered by the inference that is off. */
enum {
	USUAL = BY_FACT,
	OTHER_POLICY = BY_REQUEST,
};

struct predictor {
	struct builder *builder;
	struct graph *graph;
	GPtrArray *plans;
	struct burst_kinds *kinds; /* NULL until a function is asked for */
	struct firing firings[INFERENCE_COUNT];
	unsigned inferences;
	double unchanged_ns[INFERENCE_COUNT]; /* by variant; 0 until simulated */
	bool was_crowded, forced;
	struct baseline baseline;
};

/* A change, with what is worked out once for it. */
struct trial {
	struct predictor *predictor;
	const struct change *change;
	struct shares *shares;
	struct histogram *latencies; /* or NULL */
	bool others_give_way;        /* other programs on the machine are no clients */
};

struct predictor *predictor_new(struct trace *trace, const struct timeline_filter *filter,
				struct predictor_options options)
{
	struct predictor *predictor = g_new0(struct predictor, 1);

	predictor->builder = builder_new(trace, filter, options.step_limit ?: PREDICTOR_STEP_LIMIT);
	predictor->inferences = ALL_INFERENCES & ~options.without;
	return predictor;
}

struct timeline_observer predictor_observer(struct predictor *predictor)
{
	return builder_observer(predictor->builder);
}

static struct variant variant_of(const struct predictor *predictor, unsigned number)
{
	return (struct variant){number == OTHER_POLICY ? POLICY_SHARING : POLICY_TURNS,
				predictor->inferences &
					~(number == USUAL ? 0 : INFERENCE_BIT(number))};
}

/*
 * Other programs on a server's machine are mostly its clients, so their work goes with its own. But
 * a client works only between an answer and its next request.
 */
static double time_on_cores(const struct plan *plan, const struct change *change,
			    const struct costs *costs, double others_cores)
{
	double own_ns = 0, share = (double)(plan->last_measured - plan->first_measured) /
				   (plan->last_measured + plan->first_measured);
	double cores = change->cores > 0 ? change->cores : plan->graph->cores;

	for (guint i = 0; i < plan->window->steps->len; i++)
		own_ns += window_step(plan->window, i)->begin >=
					  PLAN_AT(plan, arrival, arrivals, 1)->time
				  ? costs->of_step[i].cpu_ns
				  : 0;
	return (own_ns * share + MIN(others_cores * plan->wall_ns, plan->between_ns * share)) /
	       cores;
}

static struct outcome run(const struct trial *trial, unsigned variant, bool work_is_free)
{
	const GPtrArray *plans = trial->predictor->plans;
	struct outcome sum = {0};

	for (guint i = 0; i < plans->len; i++) {
		const struct plan *plan = plans->pdata[i];
		struct costs costs = costs_of(plan, trial->change, trial->shares);
		if (work_is_free)
			costs_free_work(plan, &costs);
		struct outcome one = simulate(plan, variant_of(trial->predictor, variant),
					      trial->change, &costs, trial->latencies);
		if (trial->predictor->baseline.serves && !trial->others_give_way)
			one.length_ns =
				plan->last_measured
					? MAX(one.length_ns,
					      time_on_cores(
						      plan, trial->change, &costs,
						      plan->graph->others_ns /
							      trial->predictor->baseline.wall_ns))
					: 0;
		g_free(costs.of_step);
		sum.length_ns += one.length_ns * plan->window->weight;
		sum.runnable_ns += one.runnable_ns * plan->window->weight;
		sum.forced += one.forced;
		sum.was_crowded |= one.was_crowded;
		sum.resized_pool |= one.resized_pool;
	}
	sum.length_ns = MAX(sum.length_ns, 1);
	return sum;
}

static struct outcome run_unchanged(struct predictor *predictor, unsigned variant,
				    bool work_is_free)
{
	return run(&(struct trial){predictor, &(struct change){0}}, variant, work_is_free);
}

static double speedup_in(const struct trial *trial, unsigned variant)
{
	double *unchanged_ns = &trial->predictor->unchanged_ns[variant];

	if (*unchanged_ns == 0)
		*unchanged_ns = run_unchanged(trial->predictor, variant, false).length_ns;
	return *unchanged_ns / run(trial, variant, false).length_ns;
}

static struct plan *make_plan(struct predictor *predictor, const struct window *window)
{
	static void (*const inferences[])(struct plan *) = {
		infer_background, infer_arrivals, infer_polling, infer_channels,
		infer_monitors,   infer_children, infer_unknown, infer_pools};
	struct plan *plan = plan_new(predictor->graph, window, predictor->firings);

	for (size_t i = 0; i < G_N_ELEMENTS(inferences); i++)
		inferences[i](plan);
	plan_seal(plan);
	return plan;
}

/*
 * An inference under which the unchanged run takes far longer than it did is wrong here. The worst
 * goes first, since another may only have made its fault last longer.
 */
static struct outcome drop_refuted(struct predictor *predictor)
{
	struct outcome kept = run_unchanged(predictor, USUAL, false);

	while (kept.length_ns > REFUTED * predictor->baseline.wall_ns) {
		struct outcome shortest = kept;
		unsigned worst = BY_FACT;
		for (unsigned i = BY_FACT + 1; i < BY_REQUEST; i++) {
			if (predictor->firings[i].weight == 0 || i == BY_ARRIVALS)
				continue;
			struct outcome without = run_unchanged(predictor, i, false);
			if (without.length_ns < shortest.length_ns) {
				shortest = without;
				worst = i;
			}
		}
		if (shortest.length_ns * REFUTED >= kept.length_ns)
			break;
		predictor->inferences &= ~INFERENCE_BIT(worst);
		kept = shortest;
	}
	return kept;
}

/* A program is a server if clients outside the recording set its pace. */
static void measure_wall(const GPtrArray *plans, struct baseline *baseline)
{
	double serving_ns = 0;
	bool has_outside_clients = false;

	for (guint i = 0; i < plans->len; i++) {
		const struct plan *plan = plans->pdata[i];
		baseline->wall_ns += plan->window->wall_ns * plan->window->weight;
		serving_ns += plan->last_measured ? plan->wall_ns * plan->window->weight : 0;
		has_outside_clients |= plan->firings[BY_ARRIVALS].weight > 0;
	}
	baseline->serves = has_outside_clients;
	baseline->wall_ns = baseline->serves ? serving_ns : baseline->wall_ns;
}

void predictor_finish(struct predictor *predictor, const struct timeline_totals *totals)
{
	struct graph *graph = predictor->graph = builder_finish(predictor->builder, totals);
	struct baseline *baseline = &predictor->baseline;

	predictor->plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free);
	*baseline = (struct baseline){.cores = graph->cores, .doubts = caveats_new()};
	for (guint i = 0; i < graph->windows->len; i++)
		g_ptr_array_add(predictor->plans, make_plan(predictor, graph->windows->pdata[i]));
	measure_wall(predictor->plans, baseline);
	struct outcome outcome = drop_refuted(predictor);
	predictor->was_crowded = outcome.was_crowded;
	predictor->forced = outcome.forced;
	predictor->unchanged_ns[USUAL] = outcome.length_ns;
	baseline->simulated_ns = baseline->wall_ns > 0 ? outcome.length_ns : 0;
	baseline->runnable = outcome.runnable_ns / outcome.length_ns;
	struct caveat pace = doubts_pace(predictor->plans);
	baseline->paced =
		!baseline->serves && (double)pace.count >= PACED_SHARE * outcome.length_ns &&
		run_unchanged(predictor, USUAL, true).length_ns >= PACED_SHARE * outcome.length_ns;
	if (baseline->paced)
		baseline->pace = pace;
	doubts_of_recording(graph, baseline, outcome.forced);
}

void predictor_free(struct predictor *predictor)
{
	g_clear_pointer(&predictor->kinds, burst_kinds_free);
	g_ptr_array_unref(predictor->plans);
	graph_free(predictor->graph);
	g_array_unref(predictor->baseline.doubts);
	g_free(predictor);
}

const struct baseline *predictor_baseline(const struct predictor *predictor)
{
	return &predictor->baseline;
}

GHashTable *predictor_regions(const struct predictor *predictor)
{
	return predictor->graph->regions;
}

static struct trial trial_of(struct predictor *predictor, const struct change *change)
{
	if (change->function && !predictor->kinds)
		predictor->kinds = burst_kinds_new(predictor->graph);
	return (struct trial){predictor, change,
			      change->function ? shares_new(predictor->kinds, change->function)
					       : NULL};
}

static void trial_clear(struct trial *trial)
{
	g_clear_pointer(&trial->shares, shares_free);
}

double predictor_estimate(struct predictor *predictor, const struct change *change)
{
	__attribute__((cleanup(trial_clear))) struct trial trial = trial_of(predictor, change);
	struct outcome outcome = run(&trial, USUAL, false);

	return change->workers && !outcome.resized_pool
		       ? NAN
		       : predictor->unchanged_ns[USUAL] / outcome.length_ns;
}

/* Returns whether it is notably different. */
static bool compare(struct prediction *prediction, double other, bool widens)
{
	if (widens) {
		prediction->low = fmin(prediction->low, other);
		prediction->high = fmax(prediction->high, other);
	}
	return fmax(other / prediction->speedup, prediction->speedup / other) >= NOTABLE;
}

/* Both the store that ends a poll and the turn that would see it after a change are guesses. */
static bool polls_for_work(const struct predictor *predictor)
{
	for (guint i = 0; i < predictor->plans->len; i++)
		if (((const struct plan *)predictor->plans->pdata[i])->polls_for_work)
			return true;
	return false;
}

static void vary_inferences(const struct trial *trial, struct prediction *prediction)
{
	const struct predictor *predictor = trial->predictor;

	for (unsigned i = BY_FACT + 1; i < BY_REQUEST; i++) {
		if (predictor->firings[i].weight == 0 ||
		    !(predictor->inferences & INFERENCE_BIT(i)) ||
		    (trial->change->workers && !is_doubtful[i]))
			continue;
		double other = speedup_in(trial, i);
		if (compare(prediction, other,
			    is_doubtful[i] || (i == BY_POLLING && polls_for_work(predictor))))
			g_array_append_val(prediction->assumptions, predictor->firings[i].caveat);
		if (is_doubtful[i] && other >= prediction->high)
			prediction->obstacle = predictor->firings[i].caveat;
	}
}

static double speedup_alone(const struct trial *trial)
{
	struct trial unchanged = {trial->predictor, &(struct change){0}, .others_give_way = true};
	struct trial changed = {trial->predictor, trial->change, trial->shares,
				.others_give_way = true};

	return run(&unchanged, USUAL, false).length_ns / run(&changed, USUAL, false).length_ns;
}

static void vary_shares(const struct trial *trial, struct prediction *prediction)
{
	struct change change = *trial->change;
	bool matters = false;

	for (int sign = -1; sign <= 1 && trial->shares->error * change.saving > LEAST_ERROR / 4;
	     sign += 2) {
		change.saving =
			CLAMP(trial->change->saving * (1 + sign * trial->shares->error), 0, 1);
		matters |= compare(
			prediction,
			speedup_in(&(struct trial){trial->predictor, &change, trial->shares},
				   USUAL),
			true);
	}
	if (matters)
		caveats_add(prediction->assumptions,
			    (struct caveat){CAVEAT_SAMPLES, .count = trial->shares->samples});
}

static void widen(const struct predictor *predictor, struct prediction *prediction,
		  double changed_ns, double doubt)
{
	const struct baseline *baseline = &predictor->baseline;
	double unexplained_ns = baseline->wall_ns - baseline->simulated_ns;

	/* What the simulation lacks may stay as it is, or go with the change. */
	compare(prediction, baseline->wall_ns / fmax(changed_ns + unexplained_ns, changed_ns / 2),
		true);
	if (unexplained_ns > USUAL_MISS * baseline->wall_ns && prediction->speedup >= NOTABLE)
		compare(prediction, (1 - USUAL_MISS) * baseline->wall_ns / changed_ns, true);
	double error = 1 + doubt * (LEAST_ERROR + ERROR_OF_GAIN * fabs(log(prediction->speedup)));
	prediction->low /= error;
	prediction->high *= error;
}

/* 0 if there are no requests. */
static double latency_factor(const struct trial *trial, unsigned variant, double rank)
{
	struct histogram before = {0}, after = {0};

	run(&(struct trial){trial->predictor, &(struct change){0}, NULL, &before}, variant, false);
	run(&(struct trial){trial->predictor, trial->change, trial->shares, &after}, variant,
	    false);
	double factor = before.count && after.count
				? (double)histogram_percentile(&after, rank) /
					  (double)histogram_percentile(&before, rank)
				: 0;
	histogram_clear(&before);
	histogram_clear(&after);
	return factor;
}

/* Where threads take turns on a core, the tail is the simulated turn, which no change moves. */
static void predict_latency(const struct trial *trial, struct prediction *prediction)
{
	prediction->p50_factor = latency_factor(trial, USUAL, 0.5);
	prediction->p99_factor = latency_factor(trial, OTHER_POLICY, 0.99);
}

/* "No gain" is only an answer where weft would have seen one. */
static bool find_obstacle(const struct trial *trial, const struct outcome *outcome,
			  bool gain_is_open, struct prediction *prediction)
{
	const struct baseline *baseline = &trial->predictor->baseline;
	const struct graph *graph = trial->predictor->graph;
	bool is_notable = prediction->speedup >= NOTABLE || 1 / prediction->speedup >= NOTABLE;

	if (trial->change->workers && !outcome->resized_pool)
		prediction->obstacle = (struct caveat){CAVEAT_NO_JOBS};
	else if (trial->change->load > 0 && !baseline->serves)
		prediction->obstacle = (struct caveat){CAVEAT_NO_CLIENTS};
	else if (trial->change->load > 1 && graph->parked_ns > graph->request_ns / 4)
		prediction->obstacle = (struct caveat){CAVEAT_PARKED};
	else if (!is_notable && trial->shares && !timeline_has_samples(graph->trace))
		prediction->obstacle = (struct caveat){CAVEAT_NO_SAMPLES};
	else if (!is_notable && baseline->paced && baseline->pace.kind == CAVEAT_OUTSIDE)
		prediction->obstacle = baseline->pace;
	else
		return !is_notable && gain_is_open;
	return true;
}

struct prediction predictor_predict(struct predictor *predictor, const struct change *change)
{
	__attribute__((cleanup(trial_clear))) struct trial trial = trial_of(predictor, change);
	struct outcome outcome = run(&trial, USUAL, false);
	double speedup = predictor->unchanged_ns[USUAL] / outcome.length_ns;
	struct prediction prediction = {speedup, speedup, speedup, .assumptions = caveats_new(),
					.doubts = caveats_new()};

	if (predictor->graph->has_requests)
		predict_latency(&trial, &prediction);
	vary_inferences(&trial, &prediction);
	bool gain_is_open = prediction.speedup < NOTABLE && prediction.high >= 1.1;
	if (predictor->was_crowded || outcome.was_crowded)
		compare(&prediction, speedup_in(&trial, OTHER_POLICY), true);
	if (predictor->baseline.serves)
		compare(&prediction, speedup_alone(&trial), true);
	if (trial.shares)
		vary_shares(&trial, &prediction);
	double doubt = doubts_of_change(predictor->graph, change, trial.shares,
					predictor->forced ? 0 : outcome.forced, &prediction);
	widen(predictor, &prediction, outcome.length_ns,
	      doubt + predictor->baseline.serves + POLL_DOUBT * polls_for_work(predictor));

	if (find_obstacle(&trial, &outcome, gain_is_open, &prediction))
		prediction.speedup = NAN;
	return prediction;
}
