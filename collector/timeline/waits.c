/*
 * Each kind of wake edge has a file that follows the calls which can end a wait. find_edge() asks
 * them as the wait ends, and what none of them explains is told apart by its call.
 *
 *   B: WAIT_BEGIN cond_wait   A: CALL cond_signal   B: WAIT_END        observed, waker A
 *   B: WAIT_BEGIN cond_timedwait                    B: WAIT_END late   timer
 *   B: WAIT_BEGIN fsync                             B: WAIT_END        device
 */
#include "timeline/waits.h"

#include "base/numbers.h"
#include "timeline/blame.h"
#include "timeline/wakes.h"

#include <signal.h>

enum {
	JOIN_DELAY_NS = 1000000
};

static bool stayed_on_cpu(const struct thread *thread)
{
	return thread->has_switches && !thread->states.guessing && !thread->usage.lossy &&
	       !thread->wait.blocks && !thread->wait.info.carried;
}

/* For a wait that succeeded. */
static struct wake_edge find_edge(struct wait_tracker *tracker, struct thread *thread,
				  uint32_t joined)
{
	if (joined)
		return exits_edge(tracker->exits, &thread->wait, joined);
	if (thread->wait.object)
		return wakes_edge(thread);
	return NO_EDGE;
}

static enum wait_cause cause_without_edge(const struct wait *wait)
{
	bool slept = call_info(wait->call)->role == ROLE_SLEEP && wait->result == RESULT_OK;
	if (slept || wait->result == RESULT_TIMED_OUT)
		return CAUSE_TIMER;
	if (wait->joined_index != NO_THREAD)
		return CAUSE_OBSERVED;
	return call_waits_for_device(wait->call) ? CAUSE_DEVICE : CAUSE_UNKNOWN;
}

static bool was_ended_by_signal(const struct wait_tracker *tracker, const struct wait *wait)
{
	return wait->result == RESULT_INTERRUPTED || wait->call == CALL_system ||
	       wait->call == CALL_pclose || call_info(wait->call)->role == ROLE_SIGNAL_WAIT ||
	       definitions_object(tracker->channels->definitions, wait->object)->kind ==
		       OBJECT_SIGNALFD;
}

/* For the waits that channels and signals explain; else CAUSE_UNKNOWN. */
static enum wait_cause find_message(struct wait_tracker *tracker, const struct thread *thread,
				    const struct event *end, struct wake_edge *edge)
{
	const struct wait *info = &thread->wait.info;
	bool is_io = info->class == WAIT_IO;
	bool ran_child = info->class == WAIT_JOIN && info->result == RESULT_OK;

	if (info->result == RESULT_TIMED_OUT || info->result == RESULT_CANCELLED)
		return CAUSE_UNKNOWN;
	if (was_ended_by_signal(tracker, info))
		return signals_cause(tracker->signals, thread,
				     ran_child ? SIGCHLD
				     : is_io   ? 0
					       : end->value,
				     edge);
	return is_io ? channels_cause(tracker->channels, thread, (enum readiness)end->value, edge)
		     : CAUSE_UNKNOWN;
}

/* No message is looked at, so the last other rank to enter MPI meanwhile is taken for its sender.
 */
static enum wait_cause find_rank(const struct wait_tracker *tracker, const struct wait *wait,
				 struct wake_edge *edge)
{
	const struct rank_entry *entry =
		&tracker->rank_entries[tracker->rank_entries[0].process == wait->thread->process];

	if (!entry->process || entry->edge.time < wait->begin)
		return CAUSE_UNKNOWN;
	*edge = entry->edge;
	return CAUSE_INFERRED;
}

static void note_rank(struct wait_tracker *tracker, const struct wait *wait)
{
	if (tracker->rank_entries[0].process != wait->thread->process)
		tracker->rank_entries[1] = tracker->rank_entries[0];
	tracker->rank_entries[0] = (struct rank_entry){
		wait->thread->process, {wait->begin, wait->thread->index, wait->stack}};
}

/* The kernel's word is last where nothing else explains the wait, and judges it where something
 * does. */
static void weigh_kernel_wake(struct wait_tracker *tracker, struct thread *thread,
			      struct wake_edge *edge)
{
	struct wait *info = &thread->wait.info;
	struct wake_edge exact = thread->kernel_wake;

	if (!edge_is_known(exact) || exact.time <= info->begin || info->cause == CAUSE_TIMER ||
	    info->cause == CAUSE_DEVICE)
		return;
	tracker->totals->judged_ns += info->end - info->begin;
	if (edge->thread_index == exact.thread_index ||
	    thread->first_kernel_waker == edge->thread_index) {
		tracker->totals->agreeing_ns += info->end - info->begin;
		return;
	}
	*edge = exact;
	info->cause = CAUSE_OBSERVED;
}

/* `end` is NULL where the wait is cut short. */
static void find_cause(struct wait_tracker *tracker, struct thread *thread, const struct event *end)
{
	struct wait *info = &thread->wait.info;
	uint32_t joined = end && info->class == WAIT_JOIN ? end->other : 0;
	bool succeeded = info->result == RESULT_OK && !info->unfinished;
	struct wake_edge edge = succeeded ? find_edge(tracker, thread, joined) : NO_EDGE;

	info->cause = edge_is_known(edge) ? CAUSE_OBSERVED : cause_without_edge(info);
	if (info->cause == CAUSE_UNKNOWN && end)
		info->cause = find_message(tracker, thread, end, &edge);
	if (info->class == WAIT_MPI && succeeded)
		info->cause = find_rank(tracker, info, &edge);
	/* A look cannot tell a join from another wait for a futex. */
	if (info->sampled && succeeded && info->cause == CAUSE_UNKNOWN &&
	    info->class == WAIT_FUTEX &&
	    tracker->last_exit.time > MAX(info->begin, excess(info->end, JOIN_DELAY_NS))) {
		edge = tracker->last_exit;
		info->cause = CAUSE_INFERRED;
	}
	if (end)
		weigh_kernel_wake(tracker, thread, &edge);
	if (!edge_is_known(edge))
		return;
	if (edge.thread_index == thread->info.index) {
		/* The last to arrive at a barrier is its own cause, and was woken by nobody. */
		info->cause = info->class == WAIT_BARRIER ? CAUSE_OBSERVED : CAUSE_UNKNOWN;
		return;
	}
	info->waker_index = edge.thread_index;
	info->wake_time = CLAMP(edge.time, info->begin, info->end);
	info->waker_stack = edge.stack;
	/* A send from before the wait was held up on its way, for nobody knows how long. */
	if (!thread->wait.object && (joined || edge.time >= info->begin))
		states_woken_at(thread, info->wake_time);
}

static struct thread *live_thread(const struct wait_tracker *tracker, uint32_t index)
{
	return index < tracker->threads->len ? tracker->threads->pdata[index] : NULL;
}

static void judge_wait(struct wait_tracker *tracker, struct thread *thread)
{
	struct wait *info = &thread->wait.info;
	struct thread *waker = live_thread(tracker, info->waker_index), *cause = waker;
	bool seemed_idle = info->idle;
	uint64_t longest = 0;

	for (size_t i = 0; i < info->share_count; i++) {
		if (info->shares[i].ns > longest &&
		    live_thread(tracker, info->shares[i].thread_index)) {
			longest = info->shares[i].ns;
			cause = live_thread(tracker, info->shares[i].thread_index);
		}
	}
	idle_end_wait(tracker->idle, thread, waker,
		      requests_arrive_by(tracker->requests, thread, waker));
	if (info->idle != seemed_idle)
		states_restack_wait(thread);
	requests_end_wait(tracker->requests, thread, waker, cause);
}

static void finish_wait(struct wait_tracker *tracker, struct thread *thread, uint64_t time,
			const struct event *end)
{
	struct open_wait *wait = &thread->wait;

	wait->info.end = time;
	if (wait->info.class == WAIT_LOCK)
		blame_leave(wait, tracker->holder_stacks, tracker->shares);
	find_cause(tracker, thread, end);
	if (wait->info.class == WAIT_IO)
		channels_leave(tracker->channels, thread);
	wakes_leave(wait);
	/* A lock call that is refused, as for EDEADLK, has waited for nobody. */
	bool was_refused = wait->info.class == WAIT_LOCK && wait->info.result == RESULT_FAILED;
	if (!was_refused && (wait->info.class != WAIT_IO || !stayed_on_cpu(thread))) {
		judge_wait(tracker, thread);
		PUBLISH(thread, wait, &wait->info);
	}
	if (wait->info.for_room && !wait->info.unfinished)
		requests_end_send(thread);
	thread->waiting = false;
	thread->last_operation = time;
	states_wait_changed(thread);
}

void waits_begin(struct wait_tracker *tracker, struct thread *thread, const struct event *event)
{
	struct open_wait *wait = &thread->wait;
	bool carried = event->flags & FLAG_CARRIED;
	uint64_t timeout = (uint64_t)MAX(event->value, 0);

	states_cut(thread, event->time);
	if (thread->waiting) { /* a signal handler waits inside a wait */
		wait->info.result = RESULT_INTERRUPTED;
		finish_wait(tracker, thread, event->time, NULL);
	}
	*wait = (struct open_wait){
		.info = {.thread = &thread->info,
			 .begin = event->time,
			 .class = wait_class_of_call(event->call),
			 .call = event->call < CALL_COUNT ? event->call : CALL_none,
			 .object = event->object,
			 .mutex = event->other,
			 .stack = event->stack,
			 .timeout_ns = timeout,
			 .calls = 1,
			 .carried = carried,
			 .sampled = event->flags & FLAG_SAMPLED,
			 .for_room = event->flags & FLAG_FOR_ROOM,
			 .waker_index = NO_THREAD,
			 .joined_index = NO_THREAD,
			 .releaser_index = NO_THREAD},
		.wake = NO_EDGE,
		.deadline = UINT64_MAX,
		.blocks = !thread->states.guessing && thread->states.now == STATE_BLOCKED,
	};
	if (timeout && timeout < UINT64_MAX - event->time)
		wait->deadline = event->time + timeout;
	if (wait->info.class == WAIT_JOIN && event->value_count)
		wait->info.joined_tid = (uint32_t)event->values[0];
	if (wait->info.class >= WAIT_LOCK && wait->info.class <= WAIT_FUTEX)
		wait->object = object_table_at(tracker->objects, event->object);
	if (wait->info.class == WAIT_CONDITION && event->other)
		wait->mutex = object_table_at(tracker->objects, event->other);
	if (timeout && (wait->info.class == WAIT_CONDITION || wait->info.sampled))
		wait->info.for_gil = object_is_gil(
			definitions_object(tracker->channels->definitions, event->object));
	if (wait->info.class == WAIT_BARRIER)
		wait->info.round = wait->object->wakes.rounds + 1;
	idle_begin_wait(tracker->idle, thread);
	PUBLISH(thread, wait_begin, &wait->info);
	if (wait->object)
		wakes_enter(thread);
	if (wait->info.class == WAIT_LOCK)
		blame_enter(wait);
	if (wait->info.class == WAIT_IO)
		channels_enter(tracker->channels, thread);
	if (wait->info.class == WAIT_MPI)
		note_rank(tracker, &wait->info);
	thread->kernel_wake = NO_EDGE;
	thread->waiting = true;
	states_wait_changed(thread);
}

void waits_end(struct wait_tracker *tracker, struct thread *thread, const struct event *event)
{
	if (!thread->waiting)
		return;
	struct wait *info = &thread->wait.info;
	info->result = event->result <= RESULT_FAILED ? event->result : RESULT_FAILED;
	if (info->sampled && event->value_count)
		info->calls = CLAMP(event->values[0], 1, UINT32_MAX);
	states_cut_at_return(thread, event->time);
	if (event->stack && event->stack != info->stack) {
		info->stack = event->stack;
		states_restack_wait(thread);
	}
	/* Only now does a poll say what it waited for. */
	if (info->class == WAIT_IO && !info->object && event->object) {
		info->object = event->object;
		info->for_room = event->flags & FLAG_FOR_ROOM;
		states_restack_wait(thread);
	}
	finish_wait(tracker, thread, event->time, event);
}

void waits_abandon(struct wait_tracker *tracker, struct thread *thread, uint64_t time)
{
	states_cut(thread, time);
	if (!thread->waiting)
		return;
	thread->wait.info.unfinished = true;
	finish_wait(tracker, thread, time, NULL);
}

void waits_note_kernel_wake(struct thread *thread, const struct thread *waker, uint64_t time)
{
	if (!edge_is_known(thread->kernel_wake))
		thread->first_kernel_waker = waker->info.index;
	thread->kernel_wake = (struct wake_edge){time, waker->info.index,
						 waker->waiting ? waker->wait.info.stack : 0};
}
