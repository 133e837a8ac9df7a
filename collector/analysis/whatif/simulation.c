#include "analysis/whatif/simulation.h"

#include "analysis/whatif/runner.h"
#include "base/numbers.h"

enum {
	DAEMON_PART = 20,
};

/* Another order of arrival can deadlock where the run did not. The recording's own cannot. */
static bool break_stall(struct simulation *sim)
{
	struct runner *earliest = NULL;

	for (struct runner *runner = sim->runners; runner < sim->runners + sim->runner_count;
	     runner++)
		if (runner->queue &&
		    (!earliest ||
		     (runner_waits_on_a_guess(sim, runner) == runner_waits_on_a_guess(sim, earliest)
			      ? step_of(sim, runner)->end < step_of(sim, earliest)->end
			      : runner_waits_on_a_guess(sim, runner))))
			earliest = runner;
	if (!earliest)
		return false;
	sim->outcome.forced += !runner_waits_on_a_guess(sim, earliest);
	earliest->is_forced = true;
	meetings_wake(&sim->meetings, earliest);
	return true;
}

static struct runner *add_runner(struct simulation *sim, uint32_t strand, uint32_t step,
				 enum phase phase, double delay_ns)
{
	struct runner *runner = &sim->runners[sim->runner_count];

	*runner = (struct runner){
		.entity.node.rank = sim->runner_count++, .strand = strand, .reached = step};
	runner_go_to(sim, runner, step, phase);
	scheduler_wake(SCHEDULER(sim), &runner->entity, delay_ns, 0);
	return runner;
}

static void start_strands(struct simulation *sim)
{
	const struct plan *plan = sim->plan;
	const struct window *window = plan->window;
	double most_cpu_ns = 0;

	/* A server is timed by its answers, whichever thread gives them. */
	EACH_STRAND (strand, window)
		most_cpu_ns = plan->last_measured ? 0 : MAX(most_cpu_ns, strand->cpu_ns);
	for (uint32_t i = 0; i < window->strands->len; i++) {
		const struct strand *strand = window_strand(window, i);
		const struct graph_thread *thread = graph_thread(plan->graph, strand->thread);
		const struct step *first = window_step(window, strand->first);
		bool is_created =
			plan->rules[strand->first + 1].edge && first[1].begin == first->begin;
		struct runner *runner =
			add_runner(sim, i, strand->first, PHASE_BURST,
				   is_created ? 0 : (double)excess(first->begin, window->begin));
		runner->loops = plan->strands[i].background &&
				sim->inferences & INFERENCE_BIT(plan->strands[i].background);
		/* One that was cut off in its sleep had nothing to finish. */
		bool is_cut_off = thread->exited
					  ? thread->ended_by_exit && thread->end <= window->end
					  : strand->cpu_ns < most_cpu_ns / DAEMON_PART;
		runner->is_awaited = !runner->loops && !is_cut_off;
		sim->unfinished += runner->is_awaited;
	}
	for (uint32_t i = 0; i < window->strands->len; i++) {
		uint32_t end = window_strand(window, i)->end - 1;
		if (sim->runners[i].loops && plan->rules[end].gate.kind == GATE_FOLLOW)
			add_runner(sim, i, end, PHASE_GATE, 0)->looper = &sim->runners[i];
	}
}

/* Without a queue, what was cut into jobs may be no more than a few locks at the start. */
static bool is_resized(const struct simulation *sim, const struct pool *pool)
{
	const struct strand *first =
		window_strand(sim->plan->window, g_array_index(pool->strands, uint32_t, 0));
	double named_ns = 0;

	if (!sim->change->workers || sim->outcome.resized_pool ||
	    !costs_name_thread(sim->change->pool, first->thread))
		return false;
	EACH_STRAND (strand, sim->plan->window)
		named_ns +=
			costs_name_thread(sim->change->pool, strand->thread) ? strand->cpu_ns : 0;
	return pool->stock || pool->cpu_ns >= named_ns / 2;
}

static void start_pool(struct simulation *sim, uint32_t number)
{
	const struct pool *pool = PLAN_AT(sim->plan, pool, pools, number);
	const struct job *first = PLAN_AT(sim->plan, job, jobs, pool->first_job);
	bool resized = is_resized(sim, pool);
	bool has_input = !pool->stock ||
			 sim->inferences & INFERENCE_BIT(sim->plan->rules[first->step].gate.by);

	sim->pools[number] = (struct pool_sim){
		.is_on = has_input && (resized || sim->inferences & INFERENCE_BIT(pool->by)),
		.order = g_new(uint32_t, pool->job_count),
		.wanted = pool_wants(sim, pool, 0)};
	if (!resized || !has_input)
		return;
	sim->outcome.resized_pool = true;
	for (uint32_t i = sim->change->workers; i < pool->strands->len; i++)
		sim->runners[g_array_index(pool->strands, uint32_t, i)].is_spare = true;
	for (uint32_t i = pool->strands->len; i < sim->change->workers; i++) {
		/* Without a queue, nothing else would keep it from starting before the others. */
		double delay_ns =
			pool->stock
				? 0
				: (double)excess(window_step(sim->plan->window, first->step)->begin,
						 sim->plan->window->begin);
		struct runner *extra = add_runner(sim, 0, first->step, PHASE_JOB, delay_ns);
		extra->is_extra = extra->is_awaited = true;
		sim->unfinished++;
	}
}

struct outcome simulate(const struct plan *plan, struct variant variant,
			const struct change *change, const struct costs *costs,
			struct histogram *latencies)
{
	size_t room = 2 * (size_t)plan->window->strands->len + change->workers + 1;
	g_autofree struct runner *runners = g_new(struct runner, room);
	g_autofree struct pool_sim *pools = g_new0(struct pool_sim, plan->pools->len);
	struct simulation sim = {.plan = plan,
				 .change = change,
				 .costs = costs->of_step,
				 .inferences = variant.inferences,
				 .pools = pools,
				 .runners = runners};

	meetings_init(&sim.meetings, plan);
	traffic_init(&sim.traffic, plan, change->load, latencies);
	scheduler_init(SCHEDULER(&sim), variant.policy,
		       change->cores > 0 ? change->cores : plan->graph->cores, room,
		       plan->window->wall_ns);
	start_strands(&sim);
	for (uint32_t i = 1; i < plan->pools->len; i++)
		start_pool(&sim, i);
	while (sim.unfinished) {
		struct runner *runner = (struct runner *)scheduler_next(SCHEDULER(&sim));
		if (!runner && !break_stall(&sim))
			break;
		/* One that has spun for as long as the whole run is stuck. */
		if (runner && runner->queue) {
			g_queue_unlink(g_steal_pointer(&runner->queue), &runner->link);
			runner->spins = false;
			runner->is_forced = true;
			sim.outcome.forced++;
		}
		if (runner)
			runner_advance(&sim, runner);
	}
	sim.outcome.length_ns =
		traffic_finish(&sim.traffic, MAX(SCHEDULER(&sim)->now, costs->serial_ns));
	sim.outcome.runnable_ns = SCHEDULER(&sim)->runnable_ns;
	sim.outcome.was_crowded = SCHEDULER(&sim)->was_crowded;
	for (uint32_t i = 1; i < plan->pools->len; i++)
		g_free(pools[i].order);
	meetings_clear(&sim.meetings);
	return sim.outcome;
}
