/*
 * A runner takes each step in phases: its burst, what it gives, its gate, and the lock that it
 * takes. It stops wherever time must pass, and goes on from the same phase.
 */
#include "analysis/whatif/runner.h"

#include "base/numbers.h"

#include <math.h>

enum {
	/* Background threads stop repeating after this many times the recorded length. */
	LONGEST_REPEAT = 16,
};

void runner_go_to(const struct simulation *sim, struct runner *runner, uint32_t step,
		  enum phase phase)
{
	runner->step = step;
	runner->phase = phase;
	runner->done = 0;
	runner->mark = runner->repeats ? 0 : sim->plan->rules[step].mark;
	runner->is_at_gate = runner->is_forced = false;
}

static bool sleep_for(struct simulation *sim, struct runner *runner, double ns, double cpu_ns)
{
	if (ns + cpu_ns <= 0)
		return true;
	scheduler_leave(SCHEDULER(sim));
	scheduler_wake(SCHEDULER(sim), &runner->entity, ns, cpu_ns);
	return false;
}

static void ready_jobs(struct simulation *sim, uint32_t number)
{
	for (const struct job *job; number; number = job->next_readied) {
		job = PLAN_AT(sim->plan, job, jobs, number);
		struct pool_sim *pool = &sim->pools[job->pool];
		pool->order[pool->readied++] = number;
		meetings_give(&sim->meetings, sim->plan->stocks->len + job->pool, 1);
	}
}

static void give(struct simulation *sim, uint32_t step)
{
	const struct rule *rule = &sim->plan->rules[step];

	if (rule->gives_to)
		meetings_give(&sim->meetings, rule->gives_to, rule->amount);
	if (rule->counts_in)
		meetings_give(&sim->meetings, rule->counts_in, 1);
	ready_jobs(sim, rule->readies);
	if (rule->answers)
		traffic_note_answer(&sim->traffic, rule->answers, SCHEDULER(sim)->now);
}

/* These return false if the runner has to stop for now. */
static bool run_burst(struct simulation *sim, struct runner *runner)
{
	for (bool is_end = step_of(sim, runner)->kind == STEP_END;;) {
		const struct mark *mark = PLAN_AT(sim->plan, mark, marks, runner->mark);
		float target = runner->mark ? mark->point.fraction : 1;
		double ns = (double)(target - runner->done) * sim->costs[runner->step].cpu_ns;
		runner->done = target;
		if (ns > 0) {
			scheduler_work(SCHEDULER(sim), &runner->entity, ns);
			return false;
		}
		if (!runner->mark || (runner->loops && is_end && target == 1))
			return true;
		meetings_reach(&sim->meetings, runner->mark);
		runner->mark = mark->next;
	}
}

static bool contends(const struct simulation *sim, const struct step *step)
{
	return plan_arbitrates(sim->plan, step->node) &&
	       !(sim->change->removed_locks &&
		 sim->change->removed_locks[graph_node(sim->plan->graph, step->node)->object]);
}

static void end_burst(struct simulation *sim, struct runner *runner)
{
	const struct step *step = step_of(sim, runner);

	if (step->kind == STEP_RELEASE && contends(sim, step)) {
		runner->held--;
		meetings_unlock(&sim->meetings, step);
	}
	if (!runner->repeats) {
		give(sim, runner->step);
		runner->reached = runner->step + 1;
	}
}

uint64_t pool_wants(const struct simulation *sim, const struct pool *pool, uint32_t claimed)
{
	if (!pool->stock || pool->by_arrival)
		return pool->by_arrival;
	return sim->plan->rules[PLAN_AT(sim->plan, job, jobs, pool->first_job + claimed)->step]
		.gate.amount;
}

static bool finish(struct simulation *sim, struct runner *runner)
{
	sim->unfinished -= runner->is_awaited;
	scheduler_leave(SCHEDULER(sim));
	return false;
}

static bool claim_job(struct simulation *sim, struct runner *runner, uint32_t number)
{
	const struct pool *pool = PLAN_AT(sim->plan, pool, pools, number);
	struct pool_sim *state = &sim->pools[number];
	uint32_t stock = pool->by_arrival ? sim->plan->stocks->len + number : pool->stock;

	if (state->claimed == pool->job_count ||
	    (runner->is_forced && pool->by_arrival && state->claimed == state->readied)) {
		if (runner->is_extra)
			return finish(sim, runner);
		runner_go_to(
			sim, runner,
			PLAN_AT(sim->plan, job, jobs, sim->plan->strands[runner->strand].last_job)
				->step,
			PHASE_EDGE);
		return true;
	}
	if (runner->is_spare && !runner->is_forced) {
		runner->need = 1;
		return meetings_await_given(&sim->meetings, runner, 0);
	}
	if (stock && !meetings_take(&sim->meetings, runner, stock, &state->wanted))
		return false;
	uint32_t job =
		pool->by_arrival ? state->order[state->claimed] : pool->first_job + state->claimed;
	runner_go_to(sim, runner, PLAN_AT(sim->plan, job, jobs, job)->step,
		     pool->stock && !pool->by_arrival ? PHASE_LOCK : PHASE_EDGE);
	state->wanted = pool_wants(sim, pool, ++state->claimed);
	if (state->claimed == pool->job_count) {
		meetings_wake_all(&sim->meetings, &sim->meetings.stocks[stock].takers);
		meetings_wake_all(&sim->meetings, &sim->meetings.stocks[0].counting);
	}
	return true;
}

static bool is_prompt(const struct simulation *sim, const struct step *step)
{
	return sim->change->prompt_stacks && step->stack < sim->change->stack_count &&
	       sim->change->prompt_stacks[step->stack];
}

static enum gate_kind gate_kind_of(const struct simulation *sim, const struct runner *runner)
{
	const struct step *step = step_of(sim, runner);
	const struct gate *gate = &sim->plan->rules[runner->step].gate;
	bool is_on = sim->inferences & INFERENCE_BIT(gate->by);

	if (step->kind == STEP_END)
		return runner->looper ? GATE_FOLLOW : GATE_OPEN;
	/* A gate on a mutex stands for the program's data, so it stays where the lock is removed.
	 */
	if ((step->kind == STEP_WAIT || step->kind == STEP_RECEIVE) &&
	    costs_skip_wait(sim->plan->graph, sim->change, step))
		return GATE_OPEN;
	if (step->kind == STEP_WAIT && is_prompt(sim, step))
		return gate->kind == GATE_FIXED ? GATE_OPEN : gate->kind;
	if (runner->repeats)
		return step->kind == STEP_WAIT && step->wait.cause == CAUSE_TIMER ? GATE_FIXED
										  : GATE_OPEN;
	return is_on ? gate->kind : GATE_RECORDED;
}

static bool pass_edge(struct simulation *sim, struct runner *runner)
{
	const struct rule *rule = &sim->plan->rules[runner->step];

	if (!rule->edge)
		return true;
	enum gate_kind kind = gate_kind_of(sim, runner);
	return (kind != GATE_RECORDED && (kind == GATE_OPEN || !rule->gate.keeps_edge)) ||
	       meetings_await_mark(&sim->meetings, runner, rule->edge);
}

static bool follow(struct simulation *sim, struct runner *runner, const struct gate *gate)
{
	for (; runner->marks_passed < gate->mark_count; runner->marks_passed++)
		if (!meetings_await_mark(&sim->meetings, runner,
					 gate->first_mark + runner->marks_passed))
			return false;
	double waited = SCHEDULER(sim)->now - runner->gate_since, period = gate->period_ns;
	runner->phase = PHASE_LOCK;
	if (runner->looper)
		return sleep_for(sim, runner, period, 0);
	return period <= 0 || is_prompt(sim, step_of(sim, runner)) ||
	       sleep_for(sim, runner, ceil(waited / period) * period - waited, 0);
}

static bool await_request(struct simulation *sim, struct runner *runner, const struct gate *gate)
{
	if (gate->first_mark && !meetings_await_mark(&sim->meetings, runner, gate->first_mark))
		return false;
	double time = traffic_arrival_time(&sim->traffic, &sim->meetings, runner->step);
	traffic_note_request(&sim->traffic, sim->plan->rules[runner->step].arrival, time,
			     SCHEDULER(sim)->now);
	runner->phase = PHASE_LOCK;
	return time <= SCHEDULER(sim)->now || sleep_for(sim, runner, time - SCHEDULER(sim)->now, 0);
}

static bool keeps_length(const struct step *step)
{
	return step->kind == STEP_WAIT && step->wait.cause != CAUSE_OBSERVED &&
	       (!step->wait.unfinished || step->wait.cause == CAUSE_TIMER);
}

static void arrive_at_gate(struct simulation *sim, struct runner *runner, const struct gate *gate,
			   enum gate_kind kind)
{
	runner->is_at_gate = true;
	runner->gate_since = SCHEDULER(sim)->now;
	runner->marks_passed = 0;
	runner->need = gate->amount;
	if (kind == GATE_ROOM) {
		const struct stock *stock = PLAN_AT(sim->plan, stock, stocks, gate->stock);
		runner->need = MIN(excess(sim->meetings.stocks[gate->stock].given, stock->capacity),
				   stock->taken);
	}
}

static bool pass_gate(struct simulation *sim, struct runner *runner)
{
	const struct gate *gate = &sim->plan->rules[runner->step].gate;
	const struct step *step = step_of(sim, runner);
	enum gate_kind kind = gate_kind_of(sim, runner);

	if (kind == GATE_OPEN || (kind == GATE_RECORDED && !keeps_length(step)))
		return true;
	if (!runner->is_at_gate)
		arrive_at_gate(sim, runner, gate, kind);
	switch (kind) {
	case GATE_TAKE:
		return meetings_take(&sim->meetings, runner, gate->stock, &runner->need);
	case GATE_ROOM:
		return meetings_await_taken(&sim->meetings, runner, gate->stock);
	case GATE_COUNT:
		return meetings_await_given(&sim->meetings, runner, gate->stock);
	case GATE_FOLLOW:
		return follow(sim, runner, gate);
	case GATE_ARRIVAL:
		return await_request(sim, runner, gate);
	default:
		runner->phase = PHASE_LOCK;
		return sleep_for(sim, runner, sim->costs[runner->step].blocked_ns, 0);
	}
}

/* Whoever depends on the steps that it has not come to must not wait for them. */
static void stop_looper(struct simulation *sim, struct runner *looper)
{
	const struct strand *strand = window_strand(sim->plan->window, looper->strand);

	for (uint32_t i = MIN(looper->reached, strand->end - 1); i < strand->end; i++) {
		for (uint32_t mark = sim->plan->rules[i].mark; mark;
		     mark = PLAN_AT(sim->plan, mark, marks, mark)->next)
			meetings_reach(&sim->meetings, mark);
		give(sim, i);
	}
	looper->is_stopped = looper->repeats = true;
	if (!looper->held && !looper->queue)
		scheduler_hurry(SCHEDULER(sim), &looper->entity);
}

static bool repeat(struct simulation *sim, struct runner *runner)
{
	const struct window *window = sim->plan->window;
	double turn_ns = SCHEDULER(sim)->now - runner->looped_at;

	runner->reached = runner->step;
	if (turn_ns < window->wall_ns / LONGEST_REPEAT || turn_ns <= 0 ||
	    SCHEDULER(sim)->now > LONGEST_REPEAT * window->wall_ns)
		return finish(sim, runner);
	runner->repeats = true;
	runner->looped_at = SCHEDULER(sim)->now;
	runner_go_to(sim, runner, window_strand(window, runner->strand)->first, PHASE_BURST);
	return true;
}

static bool end_step(struct simulation *sim, struct runner *runner)
{
	const struct step *step = step_of(sim, runner);

	if (step->kind == STEP_ACQUIRE && contends(sim, step)) {
		if (!meetings_lock(&sim->meetings, runner, step))
			return false;
		runner->held++;
	}
	double *arrived_at = &sim->traffic.arrived_at[sim->plan->rules[runner->step].arrival];
	if (*arrived_at == 0)
		*arrived_at = SCHEDULER(sim)->now;
	if (step->kind != STEP_END) {
		runner_go_to(sim, runner, runner->step + 1, PHASE_BURST);
		return true;
	}
	if (runner->looper)
		stop_looper(sim, runner->looper);
	return finish(sim, runner);
}

static bool take_phase(struct simulation *sim, struct runner *runner)
{
	uint32_t job = sim->plan->rules[runner->step].job;
	uint32_t pool = PLAN_AT(sim->plan, job, jobs, job)->pool;

	if (runner->is_stopped && !runner->held && !runner->is_woken)
		return finish(sim, runner);
	switch (runner->phase) {
	case PHASE_BURST:
		if (!run_burst(sim, runner))
			return false;
		if (runner->loops && step_of(sim, runner)->kind == STEP_END)
			return repeat(sim, runner);
		end_burst(sim, runner);
		runner->phase = sim->pools[pool].is_on ? PHASE_JOB : PHASE_EDGE;
		return true;
	case PHASE_JOB:
		return claim_job(sim, runner, pool);
	case PHASE_EDGE:
		if (!pass_edge(sim, runner))
			return false;
		runner->phase = PHASE_GATE;
		return true;
	case PHASE_GATE:
		if (!pass_gate(sim, runner))
			return false;
		runner->phase = PHASE_LOCK;
		return true;
	default:
		return end_step(sim, runner);
	}
}

void runner_advance(struct simulation *sim, struct runner *runner)
{
	while (take_phase(sim, runner))
		continue;
}

bool runner_waits_on_a_guess(const struct simulation *sim, const struct runner *runner)
{
	return runner->phase == PHASE_GATE && !runner->looper &&
	       gate_kind_of(sim, runner) == GATE_FOLLOW;
}
