#include "timeline/replay.h"

const char *wait_class_name(enum wait_class class)
{
	static const char *const names[WAIT_CLASS_COUNT] = {
		[WAIT_NONE] = "unexplained",
		[WAIT_LOCK] = "lock",
		[WAIT_CONDITION] = "condition",
		[WAIT_BARRIER] = "barrier",
		[WAIT_SEMAPHORE] = "semaphore",
		[WAIT_ONCE] = "once",
		[WAIT_FUTEX] = "futex",
		[WAIT_JOIN] = "join",
		[WAIT_SLEEP] = "sleep",
		[WAIT_YIELD] = "yield",
		[WAIT_IO] = "io",
		[WAIT_WEFT] = "weft",
	};
	return names[class < WAIT_CLASS_COUNT ? class : WAIT_NONE];
}

enum wait_class wait_class_of_call(enum call call)
{
	switch (call_info(call)->role) {
	case ROLE_LOCK:
	case ROLE_READ_LOCK:
		return WAIT_LOCK;
	case ROLE_CONDITION_WAIT:
		return WAIT_CONDITION;
	case ROLE_BARRIER_WAIT:
		return WAIT_BARRIER;
	case ROLE_SEMAPHORE_WAIT:
		return WAIT_SEMAPHORE;
	case ROLE_ONCE:
		return WAIT_ONCE;
	case ROLE_FUTEX_WAIT:
		return WAIT_FUTEX;
	case ROLE_JOIN:
	case ROLE_CHILD_WAIT:
		return WAIT_JOIN;
	case ROLE_SLEEP:
	case ROLE_SIGNAL_WAIT:
		return WAIT_SLEEP;
	case ROLE_YIELD:
		return WAIT_YIELD;
	case ROLE_IO:
		return WAIT_IO;
	default:
		return WAIT_NONE;
	}
}

bool call_gives_up(enum call call)
{
	switch (call) {
	case CALL_pthread_tryjoin_np:
	case CALL_pthread_timedjoin_np:
	case CALL_pthread_clockjoin_np:
	case CALL_pthread_mutex_timedlock:
	case CALL_pthread_mutex_clocklock:
	case CALL_mtx_timedlock:
	case CALL_pthread_rwlock_timedrdlock:
	case CALL_pthread_rwlock_clockrdlock:
	case CALL_pthread_rwlock_timedwrlock:
	case CALL_pthread_rwlock_clockwrlock:
		return true;
	default:
		return call_info(call)->role == ROLE_TRY_LOCK ||
		       call_info(call)->role == ROLE_TRY_READ_LOCK;
	}
}

static bool stayed_on_cpu(const struct thread *thread)
{
	return thread->has_switches && !thread->guessing && !thread->lossy &&
	       !thread->wait.blocks && !thread->wait.told.carried;
}

static void finish_wait(struct replay *replay, struct thread *thread, uint64_t time,
			uint32_t joined)
{
	struct open_wait *wait = &thread->wait;

	wait->told.end = time;
	if (wait->told.class == WAIT_LOCK)
		blame_leave(replay, wait);
	wakes_leave(replay, wait, joined);
	if (joined && wait->told.waker_index != NO_THREAD)
		states_woken_at(thread, wait->told.wake_time);
	/* A lock call that is refused, as for EDEADLK, has waited for nobody. */
	bool was_refused = wait->told.class == WAIT_LOCK && wait->told.result == RESULT_FAILED;
	if (!was_refused && (wait->told.class != WAIT_IO || !stayed_on_cpu(thread)))
		TELL(replay->waits, &thread->told, wait, &wait->told);
	thread->waiting = false;
	thread->last_operation = time;
	states_wait_changed(thread);
}

void waits_begin(struct replay *replay, struct thread *thread, const struct event *event)
{
	struct open_wait *wait = &thread->wait;
	bool carried = event->flags & FLAG_CARRIED;
	uint64_t timeout = (uint64_t)MAX(event->value, 0);

	states_cut(replay, thread, event->time);
	if (thread->waiting) { /* a signal handler waits inside a wait */
		wait->told.result = RESULT_INTERRUPTED;
		finish_wait(replay, thread, event->time, 0);
	}
	*wait = (struct open_wait){
		.told = {.thread = &thread->told,
			 .begin = event->time,
			 .class = wait_class_of_call(event->call),
			 .call = event->call < CALL_COUNT ? event->call : CALL_none,
			 .object = event->object,
			 .mutex = event->other,
			 .stack = event->stack,
			 .timeout_ns = timeout,
			 .carried = carried,
			 .waker_index = NO_THREAD,
			 .joined_index = NO_THREAD,
			 .releaser_index = NO_THREAD},
		.wake = NO_WAKE,
		.deadline = UINT64_MAX,
		.blocks = !thread->guessing && thread->state == STATE_BLOCKED,
	};
	if (timeout && timeout < UINT64_MAX - event->time)
		wait->deadline = event->time + timeout;
	if (wait->told.class == WAIT_JOIN && event->value_count)
		wait->told.joined_tid = (uint32_t)event->values[0];
	if (wait->told.class >= WAIT_LOCK && wait->told.class <= WAIT_FUTEX)
		wakes_enter(wait, object_state(replay, event->object));
	if (wait->told.class == WAIT_LOCK)
		blame_enter(wait);
	thread->waiting = true;
	states_wait_changed(thread);
}

void waits_end(struct replay *replay, struct thread *thread, const struct event *event)
{
	if (!thread->waiting)
		return;
	struct wait *told = &thread->wait.told;
	told->result = event->result <= RESULT_FAILED ? event->result : RESULT_FAILED;
	states_cut_at_return(replay, thread, event->time);
	if (event->stack && event->stack != told->stack) {
		told->stack = event->stack;
		states_restack_wait(thread);
	}
	finish_wait(replay, thread, event->time, told->class == WAIT_JOIN ? event->other : 0);
}

void waits_abandon(struct replay *replay, struct thread *thread, uint64_t time)
{
	states_cut(replay, thread, time);
	if (!thread->waiting)
		return;
	thread->wait.told.unfinished = true;
	finish_wait(replay, thread, time, 0);
}
