/* A background thread repeats its steps, or leaves some out, until it is told to stop. */
#include "analysis/whatif/inferences/inferences.h"

#include "base/numbers.h"

enum {
	/* Where the others do less than this part of the work, busy loops are what the run is for.
	 */
	FOREGROUND_PART = 10
};

static double time_with_work(const struct plan *plan, const struct strand *strand)
{
	double ns = strand->cpu_ns;

	EACH_STEP (i, strand) {
		const struct step *step = window_step(plan->window, i);
		if (step_waits(step, WAIT_LOCK) || (step->kind == STEP_WAIT && step->wait.for_gil))
			ns += step->wait.blocked_ns;
	}
	return ns;
}

static bool busy_loops_are_the_work(const struct plan *plan)
{
	double busy = 0, fixed = 0;

	EACH_STRAND (strand, plan->window) {
		enum thread_work work = graph_thread(plan->graph, strand->thread)->stop.work;
		busy += work == WORK_BUSY ? strand->cpu_ns : 0;
		fixed += work == WORK_FIXED ? time_with_work(plan, strand) : 0;
	}
	return fixed < busy / FOREGROUND_PART;
}

/* A ticker stops the others at times of its own, not when they have come to some point. */
static void fix_interruptions(struct plan *plan)
{
	const struct window *window = plan->window;

	for (uint32_t i = 0; i < window->steps->len; i++) {
		const struct step *step = window_step(window, i);
		if (!plan->rules[i].edge || step->wait.idle || step->wait.class == WAIT_JOIN ||
		    !step->wait.call)
			continue;
		uint32_t waker = plan_waker_strand(plan, i);
		uint64_t stopped_at =
			graph_thread(plan->graph, window_strand(window, waker)->thread)->stop.time;
		if (plan->strands[waker].background == BY_TICKERS &&
		    (!stopped_at || step->end < stopped_at))
			plan_set_gate(plan, i, (struct gate){GATE_FIXED, BY_TICKERS});
	}
}

void infer_background(struct plan *plan)
{
	const struct window *window = plan->window;
	bool keeps_busy_loops = busy_loops_are_the_work(plan);

	EACH_STRAND (strand, window) {
		const struct graph_thread *thread = graph_thread(plan->graph, strand->thread);
		const struct timeline_stop *stop = &thread->stop;
		uint32_t end = strand->end - 1;
		if (stop->work == WORK_FIXED || (stop->work == WORK_BUSY && keeps_busy_loops))
			continue;
		enum inference by = stop->work == WORK_TICKS ? BY_TICKERS : BY_BUSY_LOOPS;
		plan->strands[window_step(window, end)->strand].background = by;
		plan_note_firing(plan, by, end, strand->cpu_ns);
		if (stop->stopper_index == NO_THREAD || thread->end > window->end)
			continue;
		uint32_t mark =
			plan_add_mark(plan, window_point(window, stop->stopper_index, stop->time));
		plan_set_gate(plan, end,
			      (struct gate){GATE_FOLLOW, (uint8_t)by, .first_mark = mark,
					    .mark_count = mark != 0,
					    .period_ns = (float)excess(thread->end, stop->time)});
	}
	fix_interruptions(plan);
}
