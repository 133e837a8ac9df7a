/*
 * Follows a thread on and off its core, and cuts its life into segments.
 *
 * Switch records rule. Where there are none, or where a thread acts while they say that it is off
 * its core, its state is guessed from its waits until the next switch record.
 */
#include "timeline/replay.h"

enum {
	/* Bounds on what is held back between USAGE readings. */
	MAX_THREAD_SEGMENTS = 1 << 15,
	MAX_SEGMENTS = 1 << 18,
	/* Shorter guesses only bridge the skew between the kernel's clock and the program's. */
	NOTABLE_GUESS_NS = 1000000,
};

static enum thread_state guess_state(const struct thread *thread)
{
	const struct wait *wait = &thread->wait.told;
	bool spins =
		wait->class == WAIT_YIELD || call_info(wait->call)->object_kind == OBJECT_SPINLOCK;
	return thread->waiting && !spins ? STATE_BLOCKED : STATE_RUNNING;
}

void states_begin(struct thread *thread, uint64_t time)
{
	thread->since = thread->last_active = thread->last_operation = time;
	thread->guessing = !thread->has_switches;
	thread->state = thread->guessing ? STATE_RUNNING : STATE_PREEMPTED;
}

static struct segment open_segment(const struct thread *thread, uint64_t end)
{
	const struct wait *wait = &thread->wait.told;
	struct segment segment = {.begin = thread->since,
				  .cpu = (int16_t)(thread->guessing ? -1 : thread->cpu),
				  .continues = !thread->wait_changed,
				  .slept = thread->state == STATE_BLOCKED};
	segment.ns[thread->state] = end - thread->since;
	if (thread->waiting) {
		segment.wait_class = (uint8_t)wait->class;
		segment.call = (uint8_t)wait->call;
		segment.object = wait->object;
		segment.stack = wait->stack;
	}
	return segment;
}

static void close_segment(struct replay *replay, struct thread *thread,
			  const struct segment *segment, uint64_t end)
{
	thread->since = end;
	if (end == segment->begin)
		return;
	if (thread->guessing && end - segment->begin >= NOTABLE_GUESS_NS)
		thread->told.states_estimated = thread->lossy = true;
	if (thread->segments->len >= MAX_THREAD_SEGMENTS || replay->held_segments >= MAX_SEGMENTS)
		usage_flush(replay, thread, false);
	thread->wait_changed = false;
	absence_add(thread, segment);
	g_array_append_vals(thread->segments, segment, 1);
	replay->held_segments++;
}

void states_cut(struct replay *replay, struct thread *thread, uint64_t time)
{
	if (time <= thread->since)
		return;
	struct segment segment = open_segment(thread, time);
	close_segment(replay, thread, &segment, time);
}

/* The kernel records no wake-up, so the end of a blocked stretch was really spent in a queue. */
void states_cut_at_return(struct replay *replay, struct thread *thread, uint64_t time)
{
	struct segment segment = open_segment(thread, time);
	if (thread->state == STATE_BLOCKED) {
		uint64_t runnable = time;
		segment.wake_unknown = !thread->waiting ||
				       !wakes_runnable_at(replay, &thread->wait, time, &runnable);
		segment.ns[STATE_PREEMPTED] = time - CLAMP(runnable, thread->since, time);
		segment.ns[STATE_BLOCKED] -= segment.ns[STATE_PREEMPTED];
	}
	close_segment(replay, thread, &segment, time);
}

void states_wait_changed(struct thread *thread)
{
	thread->wait_changed = true;
	if (thread->guessing)
		thread->state = guess_state(thread);
}

void states_seen_running(struct replay *replay, struct thread *thread, uint64_t time)
{
	if (thread->guessing || thread->paused)
		return;
	states_cut_at_return(replay, thread, time);
	thread->state_before_guess = thread->state;
	thread->guessing = true;
	thread->state = STATE_RUNNING;
}

static void note_core(struct thread *thread, const struct event *event)
{
	int cpu = (int)event->other;
	if (thread->cpu >= 0 && thread->cpu != cpu && !(event->flags & FLAG_CARRIED))
		thread->latest.migrations++;
	thread->cpu = cpu;
}

void states_switch_in(struct replay *replay, struct thread *thread, const struct event *event)
{
	if (!thread->has_switches)
		return;
	if (thread->state == STATE_RUNNING) {
		/* Its SWITCH_OUT is missing: it left some time after it was last seen. */
		states_cut(replay, thread, thread->last_active);
		thread->state = thread->waiting    ? STATE_BLOCKED
				: thread->guessing ? thread->state_before_guess
						   : STATE_PREEMPTED;
	}
	states_cut_at_return(replay, thread, event->time);
	note_core(thread, event);
	thread->guessing = false;
	thread->state = STATE_RUNNING;
	thread->last_active = event->time;
}

void states_switch_out(struct replay *replay, struct thread *thread, const struct event *event)
{
	if (!thread->has_switches)
		return;
	note_core(thread, event);
	if (thread->guessing) {
		thread->guessing = false;
		thread->state = STATE_RUNNING;
	}
	states_cut(replay, thread, event->time);
	thread->state = event->flags & FLAG_PREEMPTED ? STATE_PREEMPTED : STATE_BLOCKED;
	if (!(event->flags & FLAG_CARRIED))
		thread->latest.switches++;
	if (thread->waiting && thread->state == STATE_BLOCKED)
		wakes_blocked(&thread->wait);
}

void states_switches_lost(struct replay *replay, struct thread *thread, uint64_t time)
{
	thread->lossy = thread->told.states_estimated = true;
	if (thread->guessing || thread->state != STATE_RUNNING || !thread->waiting)
		return;
	/* The record of its going to sleep may be among those lost. */
	states_cut(replay, thread, MIN(time, thread->last_active));
	thread->guessing = true;
	thread->state = guess_state(thread);
}

void states_woken_at(struct thread *thread, uint64_t time)
{
	enum {
		SEARCHED = 4
	};
	GArray *segments = thread->segments;
	for (guint back = 1; back <= MIN(segments->len, SEARCHED); back++) {
		struct segment *segment =
			&g_array_index(segments, struct segment, segments->len - back);
		if (!segment->wake_unknown || segment->begin < thread->wait.told.begin)
			continue;
		uint64_t blocked = MIN(excess(time, segment->begin), segment->ns[STATE_BLOCKED]);
		segment->ns[STATE_PREEMPTED] += segment->ns[STATE_BLOCKED] - blocked;
		segment->ns[STATE_BLOCKED] = blocked;
		segment->wake_unknown = blocked && !segment->ns[STATE_PREEMPTED];
		return;
	}
}

void states_stall(struct replay *replay, struct thread *thread, const struct event *event)
{
	uint64_t begin = excess(event->time, (uint64_t)MAX(event->value, 0));
	states_cut(replay, thread, begin);
	states_cut(replay, thread, event->time);
	for (guint i = thread->segments->len; i-- > 0;) {
		struct segment *segment = &g_array_index(thread->segments, struct segment, i);
		if (segment->begin < begin || segment->wait_class != WAIT_NONE)
			break;
		segment->wait_class = WAIT_WEFT;
	}
}

void states_restack_wait(struct thread *thread)
{
	for (guint i = thread->segments->len; i-- > 0;) {
		struct segment *segment = &g_array_index(thread->segments, struct segment, i);
		if (segment->begin < thread->wait.told.begin)
			break;
		segment->stack = thread->wait.told.stack;
	}
}
