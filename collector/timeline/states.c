/*
 * Follows a thread on and off its core, and cuts its life into segments.
 *
 * Switch records rule. Where there are none, or where a thread acts while they say that it is off
 * its core, its state is guessed from its waits until the next switch record.
 *
 *   10 WAIT_BEGIN   12 SWITCH_OUT   30 another thread's signal   35 SWITCH_IN   36 WAIT_END
 *   running to 12, blocked to 30, preempted to 35, running again
 */
#include "timeline/wakes.h"

enum {
	/* Shorter guesses only bridge the skew between the kernel's clock and the program's. */
	NOTABLE_GUESS_NS = 1000000,
};

static enum thread_state guess_state(const struct thread *thread)
{
	return thread->waiting && !call_spins(thread->wait.info.call) ? STATE_BLOCKED
								      : STATE_RUNNING;
}

void states_begin(struct thread *thread, uint64_t time)
{
	thread->states.since = thread->states.last_active = thread->last_operation = time;
	thread->states.guessing = !thread->has_switches;
	thread->states.now = thread->states.guessing ? STATE_RUNNING : STATE_PREEMPTED;
}

static struct segment open_segment(const struct thread *thread, uint64_t end)
{
	const struct wait *wait = &thread->wait.info;
	struct segment segment = {
		.begin = thread->states.since,
		.cpu = (int16_t)(thread->states.guessing ? -1 : thread->states.cpu),
		.continues = !thread->states.wait_changed,
		.slept = thread->states.now == STATE_BLOCKED};
	segment.ns[thread->states.now] = end - thread->states.since;
	if (thread->waiting) {
		segment.wait_class = (uint8_t)wait->class;
		segment.call = (uint8_t)wait->call;
		segment.object = wait->object;
		segment.stack = wait->stack;
		segment.idle = wait->idle;
	}
	return segment;
}

static void close_segment(struct thread *thread, const struct segment *segment, uint64_t end)
{
	thread->states.since = end;
	if (end == segment->begin)
		return;
	if (thread->states.guessing && end - segment->begin >= NOTABLE_GUESS_NS)
		thread->info.states_estimated = thread->usage.lossy = true;
	if (thread->states.guessing && thread->info.guessed_ns != UNMEASURED)
		thread->info.guessed_ns += end - segment->begin;
	thread->states.wait_changed = false;
	off_cpu_add(&thread->off_cpu, segment, !LIST_EMPTY(&thread->holds));
	usage_add_segment(thread, segment);
}

void states_cut(struct thread *thread, uint64_t time)
{
	if (time <= thread->states.since)
		return;
	struct segment segment = open_segment(thread, time);
	close_segment(thread, &segment, time);
}

/* The kernel records no wake-up, so the end of a blocked stretch was really spent in a queue. */
void states_cut_at_return(struct thread *thread, uint64_t time)
{
	struct segment segment = open_segment(thread, time);
	if (thread->states.now == STATE_BLOCKED) {
		uint64_t runnable = time;
		segment.wake_unknown =
			!thread->waiting || !wakes_runnable_at(&thread->wait, time, &runnable);
		segment.ns[STATE_PREEMPTED] = time - CLAMP(runnable, thread->states.since, time);
		segment.ns[STATE_BLOCKED] -= segment.ns[STATE_PREEMPTED];
	}
	close_segment(thread, &segment, time);
}

void states_wait_changed(struct thread *thread)
{
	thread->states.wait_changed = true;
	if (thread->states.guessing)
		thread->states.now = guess_state(thread);
}

void states_seen_running(struct thread *thread, uint64_t time)
{
	if (thread->states.guessing || thread->paused)
		return;
	states_cut_at_return(thread, time);
	thread->states.before_guess = thread->states.now;
	thread->states.guessing = true;
	thread->states.now = STATE_RUNNING;
}

static void note_core(struct thread *thread, const struct event *event)
{
	int cpu = (int)event->other;
	if (thread->states.cpu >= 0 && thread->states.cpu != cpu && !(event->flags & FLAG_CARRIED))
		thread->readings.latest.migrations++;
	thread->states.cpu = cpu;
}

void states_switch_in(struct thread *thread, const struct event *event)
{
	if (!thread->has_switches)
		return;
	if (thread->states.now == STATE_RUNNING) {
		/* Its SWITCH_OUT is missing: it left some time after it was last seen. */
		states_cut(thread, thread->states.last_active);
		thread->states.now = thread->waiting           ? STATE_BLOCKED
				     : thread->states.guessing ? thread->states.before_guess
							       : STATE_PREEMPTED;
	}
	states_cut_at_return(thread, event->time);
	note_core(thread, event);
	thread->states.guessing = false;
	thread->states.now = STATE_RUNNING;
	thread->states.last_active = event->time;
}

void states_switch_out(struct thread *thread, const struct event *event)
{
	if (!thread->has_switches)
		return;
	note_core(thread, event);
	if (thread->states.guessing) {
		thread->states.guessing = false;
		thread->states.now = STATE_RUNNING;
	}
	states_cut(thread, event->time);
	thread->states.now = event->flags & FLAG_PREEMPTED ? STATE_PREEMPTED : STATE_BLOCKED;
	if (!(event->flags & FLAG_CARRIED))
		thread->readings.latest.switches++;
	if (thread->waiting && thread->states.now == STATE_BLOCKED)
		wakes_blocked(&thread->wait);
}

void states_switches_lost(struct thread *thread, uint64_t time)
{
	thread->usage.lossy = thread->info.states_estimated = true;
	thread->info.guessed_ns = UNMEASURED;
	if (thread->states.guessing || thread->states.now != STATE_RUNNING || !thread->waiting)
		return;
	/* The record of its going to sleep may be among those lost. */
	states_cut(thread, MIN(time, thread->states.last_active));
	thread->states.guessing = true;
	thread->states.now = guess_state(thread);
}

void states_usage(struct thread *thread, const struct event *event)
{
	bool runs = thread->states.guessing || thread->states.now == STATE_RUNNING;
	if (runs && !(event->flags & FLAG_CARRIED))
		states_cut(thread, event->time);
	usage_read(thread, event);
}

void states_woken_at(struct thread *thread, uint64_t time)
{
	enum {
		SEARCHED = 4
	};
	GArray *segments = thread->usage.segments;
	for (guint back = 1; back <= MIN(segments->len, SEARCHED); back++) {
		struct segment *segment =
			&g_array_index(segments, struct segment, segments->len - back);
		if (!segment->wake_unknown || segment->begin < thread->wait.info.begin)
			continue;
		uint64_t blocked = MIN(excess(time, segment->begin), segment->ns[STATE_BLOCKED]);
		segment->ns[STATE_PREEMPTED] += segment->ns[STATE_BLOCKED] - blocked;
		segment->ns[STATE_BLOCKED] = blocked;
		segment->wake_unknown = blocked && !segment->ns[STATE_PREEMPTED];
		return;
	}
}

void states_stall(struct thread *thread, const struct event *event)
{
	uint64_t begin = excess(event->time, (uint64_t)MAX(event->value, 0));
	states_cut(thread, begin);
	states_cut(thread, event->time);
	for (guint i = thread->usage.segments->len; i-- > 0;) {
		struct segment *segment = &g_array_index(thread->usage.segments, struct segment, i);
		if (segment->begin < begin || segment->wait_class != WAIT_NONE)
			break;
		segment->wait_class = WAIT_WEFT;
	}
}

void states_restack_wait(struct thread *thread)
{
	for (guint i = thread->usage.segments->len; i-- > 0;) {
		struct segment *segment = &g_array_index(thread->usage.segments, struct segment, i);
		if (segment->begin < thread->wait.info.begin)
			break;
		segment->stack = thread->wait.info.stack;
		segment->object = thread->wait.info.object;
		segment->idle = thread->wait.info.idle;
	}
}
