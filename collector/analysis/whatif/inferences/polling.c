/*
 * Tells sleeps, timeouts and yields that stand in for a wait from those that are meant. A loop is a
 * run of them at one site with next to no work in between.
 *
 *   timeout timeout signalled          the signal is what it waited for
 *   timeout (signalled at once)        no: the signal answers the timeout
 *   sleep sleep sleep work sleep work  polls: it follows the threads that were working
 *   sleep work sleep work              is meant, and keeps its length
 *   one long sleep, and then the end   a deadline: the others' work takes its place
 */
#include "analysis/whatif/inferences/following.h"
#include "analysis/whatif/inferences/inferences.h"

#include "base/numbers.h"

enum {
	/* A turn is empty with less CPU time than this, plus this part of the sleep before it. */
	EMPTY_TURN_NS = 5000,
	EMPTY_TURN_PART = 20,
	/* By chance, a signal comes within this part of a timeout as seldom. */
	REACTION_PART = 20,
	RARELY = 10,
};

struct loop {
	uint32_t first, last, turns; /* the steps of its timers, and their number */
	uint32_t answer;             /* the wait after them that a waker ended, or NO_STEP */
	double timer_ns;
	struct site *site;
};

/* Of one role. */
struct site {
	uint64_t key;
	uint32_t loops, repeats, answers, reactions, turns;
	bool varies;
};

static bool is_timer(const struct step *step)
{
	return step->kind == STEP_WAIT &&
	       (step->wait.cause == CAUSE_TIMER || step->wait.class == WAIT_YIELD);
}

static double length_of(const struct step *step)
{
	return step->wait.blocked_ns + step->wait.overhead_ns;
}

/* The next wait at the same site, if only an empty turn comes before it. */
static uint32_t next_turn(const struct plan *plan, uint32_t index)
{
	const struct step *timer = window_step(plan->window, index);
	double allowed = EMPTY_TURN_NS + length_of(timer) / EMPTY_TURN_PART;

	for (const struct step *step = timer + 1; (allowed -= step->cpu_ns) >= 0; step++) {
		if (step->kind == STEP_WAIT &&
		    graph_site(plan->graph, step) == graph_site(plan->graph, timer) &&
		    step->wait.class == timer->wait.class)
			return index + (uint32_t)(step - timer);
		if (step->kind != STEP_ACQUIRE && step->kind != STEP_RELEASE &&
		    !step_waits(step, WAIT_LOCK))
			break;
	}
	return NO_STEP;
}

static struct loop loop_at(const struct plan *plan, uint32_t first, GHashTable *sites,
			   bool *is_idle_turn)
{
	const struct step *step = window_step(plan->window, first);
	struct loop loop = {first, first, 1, NO_STEP, length_of(step)};
	bool repeats =
		step->wait.loops ||
		(step->node && object_kind_is_lock(graph_node(plan->graph, step->node)->kind));

	for (uint32_t next;
	     loop.answer == NO_STEP && (next = next_turn(plan, loop.last)) != NO_STEP;) {
		for (uint32_t i = loop.last + 1; i <= next; i++)
			is_idle_turn[i] = true;
		if (is_timer(window_step(plan->window, next))) {
			loop.last = next;
			loop.turns++;
			loop.timer_ns += length_of(window_step(plan->window, next));
		} else {
			loop.answer = next;
		}
	}
	struct site *site = loop.site = pair_table_entry(
		sites, pair_key(plan_thread_of(plan, first)->role, graph_site(plan->graph, step)),
		sizeof *site);
	site->varies |= repeats || (site->loops && site->turns != loop.turns);
	site->turns = loop.turns;
	site->loops++;
	site->repeats += repeats || loop.turns > 1;
	if (loop.answer != NO_STEP) {
		site->answers++;
		site->reactions += length_of(window_step(plan->window, loop.answer)) <
				   loop.timer_ns / loop.turns / REACTION_PART;
	}
	return loop;
}

static void gate_timers(struct plan *plan, const struct loop *loop, struct gate gate)
{
	for (uint32_t i = loop->first; i <= loop->last; i++)
		if (is_timer(window_step(plan->window, i)) && plan_set_gate(plan, i, gate))
			plan_note_firing(plan, gate.by, i, loop->timer_ns);
}

/* The GIL's holder lets go when a timeout asks it to, but only an endless one makes that last. */
static bool is_reaction(const struct plan *plan, const struct loop *loop)
{
	const struct step_wait *answer = &window_step(plan->window, loop->answer)->wait;

	if (answer->for_gil && answer->waker != NO_THREAD)
		return graph_thread(plan->graph, answer->waker)->stop.work != WORK_FIXED;
	return loop->site->reactions > MAX(loop->site->answers / 2, 2);
}

static void take_answered(struct plan *plan, const struct loop *loop)
{
	if (!is_reaction(plan, loop)) {
		gate_timers(plan, loop, (struct gate){GATE_OPEN, BY_POLLING});
		return;
	}
	gate_timers(plan, loop, (struct gate){GATE_FIXED, BY_REACTIONS});
	plan_set_gate(plan, loop->answer, (struct gate){GATE_FIXED, BY_REACTIONS});
}

static bool is_deadline(const struct plan *plan, const struct loop *loop)
{
	uint64_t end = window_step(plan->window, loop->last)->end;
	return loop->timer_ns >= plan->window->wall_ns / 2 &&
	       (double)excess(plan->window->end, end) <= loop->timer_ns / RARELY;
}

static void take_unanswered(struct plan *plan, const struct loop *loop, struct follower *follower)
{
	const struct step *last = window_step(plan->window, loop->last);
	const struct site *site = loop->site;
	bool polls = site->repeats > site->loops / RARELY / RARELY;
	struct gate *gate = &follower->gate;

	if (polls && (site->varies || follower->saw_a_stop || last->wait.unfinished)) {
		gate->by = BY_POLLING;
		plan->polls_for_work |= site->loops > RARELY;
	} else if (is_deadline(plan, loop)) {
		/* One that only spans the window may be any idle thread's. */
		gate->by = last->wait.unfinished && !plan_thread_of(plan, loop->last)->is_main
				   ? BY_POLLING
				   : BY_DEADLINE;
		gate->period_ns = 0;
	} else {
		gate->by = polls                            ? BY_TIMERS
			   : last->wait.class == WAIT_YIELD ? BY_UNKNOWN
							    : BY_REQUEST;
	}
	if (!gate->mark_count)
		gate->by = BY_REQUEST;
	plan_set_gate(plan, loop->last, *gate);
	plan_note_firing(plan, gate->by, loop->last, loop->timer_ns);
	gate_timers(plan, loop, (struct gate){GATE_OPEN, gate->by});
}

static struct follower follower_of(const struct plan *plan, const struct loop *loop)
{
	const struct step *last = window_step(plan->window, loop->last);
	bool yields = last->wait.class == WAIT_YIELD,
	     is_long = is_deadline(plan, loop) && loop->turns == 1;
	/* A yield that gave its core away has looked only once since. */
	uint64_t lead = yields && last->wait.loops
				? EMPTY_TURN_NS + excess(last->end - last->begin,
							 (uint64_t)last->wait.overhead_ns)
				: UINT64_MAX;

	return (struct follower){
		.until = last->end,
		.from = MAX(last->begin, excess(last->end, lead)),
		.step = loop->last,
		.period_ns = yields || is_long ? 0 : (float)(loop->timer_ns / loop->turns),
		.follows_background = is_long};
}

void infer_polling(struct plan *plan)
{
	g_autoptr(GHashTable) sites = pair_table_new(g_free);
	g_autoptr(GArray) loops = g_array_new(false, false, sizeof(struct loop));
	g_autoptr(GArray) followers = g_array_new(false, false, sizeof(struct follower));
	g_autofree bool *is_idle_turn = g_new0(bool, plan->window->steps->len + 1);
	g_autofree uint32_t *loop_of_step = g_new(uint32_t, plan->window->steps->len + 1);

	for (uint32_t i = 0; i < plan->window->steps->len; i++) {
		const struct step *step = window_step(plan->window, i);
		if (!is_timer(step) || plan->strands[step->strand].background)
			continue;
		struct loop loop = loop_at(plan, i, sites, is_idle_turn);
		i = loop.last;
		loop_of_step[i] = loops->len;
		g_array_append_val(loops, loop);
	}
	for (guint i = 0; i < loops->len; i++) {
		const struct loop *loop = &g_array_index(loops, struct loop, i);
		struct follower follower = follower_of(plan, loop);
		if (loop->answer != NO_STEP)
			take_answered(plan, loop);
		else
			g_array_append_val(followers, follower);
	}
	following_find(plan, followers, is_idle_turn);
	for (guint i = 0; i < followers->len; i++) {
		struct follower *follower = &g_array_index(followers, struct follower, i);
		take_unanswered(plan,
				&g_array_index(loops, struct loop, loop_of_step[follower->step]),
				follower);
	}
}
