/*
 * Matches each wait with what ended it.
 *
 * A signal, post or futex wake does not say whom it woke. It is given to the oldest waiter, and
 * handed on if that turns out wrong:
 *
 *   A waits, B waits, signal   the signal is A's
 *   B runs first               B takes it, and A is waiting again
 */
#include "timeline/replay.h"

enum {
	/* A wake is stamped before it takes effect, so it can end a wait that began just after. */
	WAKE_RACE_NS = 200000,
};

static bool is_known(struct wake wake)
{
	return wake.thread_index != NO_THREAD;
}

static void dequeue(struct open_wait *wait)
{
	if (!wait->queue)
		return;
	if (wait->queue == &wait->object->waiting)
		wait->object->waiter_count--;
	TAILQ_REMOVE(wait->queue, wait, link);
	wait->queue = NULL;
}

static void wait_again(struct open_wait *wait, bool first)
{
	dequeue(wait);
	wait->wake = NO_WAKE;
	wait->queue = &wait->object->waiting;
	wait->object->waiter_count++;
	if (first)
		TAILQ_INSERT_HEAD(wait->queue, wait, link);
	else
		TAILQ_INSERT_TAIL(wait->queue, wait, link);
}

static void wake_one(struct open_wait *wait, struct wake wake)
{
	struct object_state *object = wait->object;
	dequeue(wait);
	if (TAILQ_EMPTY(&object->woken))
		object->spare_posts = 0;
	wait->wake = wake;
	wait->queue = &object->woken;
	TAILQ_INSERT_TAIL(wait->queue, wait, link);
}

static void wake_all(struct object_state *object, struct wake wake)
{
	for (struct open_wait *wait; (wait = TAILQ_FIRST(&object->waiting));) {
		dequeue(wait);
		wait->wake = wake;
	}
}

void wakes_enter(struct open_wait *wait, struct object_state *object)
{
	wait->object = object;
	wait->releases_when_blocked = object->releases;
	if (wait->told.class != WAIT_LOCK)
		wait_again(wait, false);
	if (wait->told.class != WAIT_BARRIER)
		return;
	object->last_wake = NO_WAKE;
	if (!wait->told.carried)
		object->last_wake =
			(struct wake){wait->told.begin, wait->told.thread->index, wait->told.stack};
	if (object->waiter_count == object->parties)
		wake_all(object, object->last_wake);
}

static void wake_some(struct object_state *object, struct wake wake, int64_t count)
{
	object->last_wake = wake;
	if (TAILQ_EMPTY(&object->waiting))
		object->spare_posts++;
	for (; count > 0 && !TAILQ_EMPTY(&object->waiting); count--)
		wake_one(TAILQ_FIRST(&object->waiting), wake);
}

/* A thread that did not wait took a post, which may have been meant for one that did. */
static void take_post(struct object_state *semaphore)
{
	if (semaphore->spare_posts)
		semaphore->spare_posts--;
	else if (!TAILQ_EMPTY(&semaphore->woken))
		wait_again(TAILQ_LAST(&semaphore->woken, wait_queue), true);
}

void wakes_call(struct replay *replay, struct thread *thread, const struct event *event)
{
	const struct call_info *call = call_info(event->call);
	if (event->result != RESULT_OK || call->object_kind == OBJECT_NONE ||
	    object_kind_is_lock(call->object_kind))
		return;
	struct object_state *object = object_state(replay, event->object);
	struct wake wake = {event->time, thread->told.index, event->stack};

	switch (call->role) {
	case ROLE_INIT:
		object->parties = call->object_kind == OBJECT_BARRIER ? (uint32_t)event->value : 0;
		break;
	case ROLE_SIGNAL:
	case ROLE_SEMAPHORE_POST:
		wake_some(object, wake, 1);
		break;
	case ROLE_FUTEX_WAKE:
		/* futex_unlock_pi returns 0 when it has handed the lock over. */
		if (event->value > 0 || event->call == CALL_futex_unlock_pi)
			wake_some(object, wake, MAX(event->value, 1));
		break;
	case ROLE_BROADCAST:
	case ROLE_ONCE:
	case ROLE_BARRIER_WAIT:
		object->last_wake = wake;
		wake_all(object, wake);
		break;
	case ROLE_SEMAPHORE_WAIT:
		take_post(object);
		break;
	default:
		break;
	}
}

void wakes_blocked(struct open_wait *wait)
{
	wait->blocks++;
	if (!wait->object)
		return;
	wait->releases_when_blocked = wait->object->releases;
	/* It was woken, lost the race and sleeps again. */
	if (wait->told.class == WAIT_SEMAPHORE && wait->blocks > 1 && !wait->queue)
		wait_again(wait, false);
}

static bool is_woken_singly(const struct open_wait *wait)
{
	enum wait_class class = wait->told.class;
	return class == WAIT_CONDITION || class == WAIT_SEMAPHORE || class == WAIT_FUTEX;
}

/* The waiter has shown that it was woken: settles by whom. */
static void claim_wake(struct open_wait *wait)
{
	struct open_wait *other = TAILQ_LAST(&wait->object->woken, wait_queue);
	if (!is_known(wait->wake) && other && other->wake.time >= wait->told.begin) {
		wait->wake = other->wake;
		wait_again(other, true);
	}
	if (is_known(wait->wake))
		dequeue(wait);
}

/* It ended for another reason, so the wake that it was given was someone else's. */
static void pass_wake_on(struct open_wait *wait)
{
	struct open_wait *next = TAILQ_FIRST(&wait->object->waiting);
	if (is_known(wait->wake) && next && next->told.begin <= wait->wake.time)
		wake_one(next, wait->wake);
}

/* The release of a condition's mutex that the waiter had to wait for after its signal, if any. */
static struct wake mutex_release(struct replay *replay, const struct open_wait *wait,
				 uint64_t woken)
{
	if (wait->told.class != WAIT_CONDITION || !wait->told.mutex)
		return NO_WAKE;
	const struct object_state *mutex = object_state(replay, wait->told.mutex);
	struct wake release = mutex->last_wake;
	/* One that slept just once can only have met the hold in which it was signalled. */
	bool met = wait->blocks != 1 || mutex->last_hold_begin <= woken;
	if (!met || release.time <= woken || release.thread_index == wait->told.thread->index)
		return NO_WAKE;
	release.stack = mutex->last_hold_stack;
	return release;
}

static bool lock_runnable_at(const struct open_wait *wait, uint64_t now, uint64_t *time)
{
	uint64_t releases = wait->object->releases - wait->releases_when_blocked;
	*time = MIN(wait->deadline, releases ? wait->object->last_wake.time : now);
	return releases == 1 || (!releases && wait->deadline <= now);
}

bool wakes_runnable_at(struct replay *replay, struct open_wait *wait, uint64_t now, uint64_t *time)
{
	if (wait->told.class == WAIT_LOCK)
		return lock_runnable_at(wait, now, time);
	if (is_woken_singly(wait) && wait->told.result == RESULT_OK &&
	    (now < wait->deadline || is_known(wait->wake)))
		claim_wake(wait);

	*time = is_known(wait->wake) ? MIN(wait->wake.time, wait->deadline) : wait->deadline;
	if (*time > now) {
		/* Where the number of parties is known, a full round has woken it already. */
		bool arrived = wait->told.class == WAIT_BARRIER && !wait->object->parties;
		*time = arrived && is_known(wait->object->last_wake) ? wait->object->last_wake.time
								     : now;
		return false;
	}
	struct wake release = mutex_release(replay, wait, *time);
	if (is_known(release))
		*time = release.time;
	else if (wait->blocks > 1 && wait->told.class != WAIT_SEMAPHORE)
		*time = now;
	else
		return true;
	return false;
}

/* For a wait that was given no wake: the object's latest, if that can have been it. */
static struct wake latest_wake(const struct open_wait *wait)
{
	struct wake wake = wait->object->last_wake;
	if (wake.time < wait->told.begin && wait->told.end - wake.time > WAKE_RACE_NS)
		return NO_WAKE;
	if (wait->told.class == WAIT_LOCK)
		wake.stack = wait->object->last_hold_stack;
	return wake;
}

static struct wake exit_of(struct replay *replay, struct open_wait *wait, uint32_t joined)
{
	const struct ended_thread *ended =
		g_hash_table_lookup(replay->ended, GUINT_TO_POINTER(joined));
	if (!ended)
		return NO_WAKE;
	wait->told.joined_index = ended->index;
	/* A thread is gone a little after its last event, so a join may yet have to wait. */
	uint64_t head_start = excess(wait->told.begin, ended->time);
	if (head_start && (!wait->blocks || head_start > wait->told.end - wait->told.begin))
		return NO_WAKE;
	return (struct wake){.time = ended->time, .thread_index = ended->index};
}

static struct wake find_cause(struct replay *replay, struct open_wait *wait, uint32_t joined)
{
	if (joined)
		return exit_of(replay, wait, joined);
	if (!wait->object)
		return NO_WAKE;
	if (is_woken_singly(wait))
		claim_wake(wait);
	/* The first to leave a barrier shows that all have arrived. */
	if (wait->told.class == WAIT_BARRIER && wait->queue)
		wake_all(wait->object, wait->object->last_wake);
	if (is_known(wait->wake) || wait->told.class == WAIT_BARRIER)
		return wait->wake;
	return latest_wake(wait);
}

void wakes_leave(struct replay *replay, struct open_wait *wait, uint32_t joined)
{
	struct wait *told = &wait->told;
	bool woken = told->result == RESULT_OK && !told->unfinished;
	struct wake cause = woken ? find_cause(replay, wait, joined) : NO_WAKE;

	dequeue(wait);
	if (told->result != RESULT_OK && is_woken_singly(wait))
		pass_wake_on(wait);
	/* The last to arrive at a barrier is its own cause, and was woken by nobody. */
	if (is_known(cause) && cause.thread_index != told->thread->index) {
		told->waker_index = cause.thread_index;
		told->wake_time = CLAMP(cause.time, told->begin, told->end);
		told->waker_stack = cause.stack;
		if (told->class == WAIT_LOCK)
			told->held_since = wait->object->last_hold_begin;
	}

	uint64_t woken_at = told->waker_index != NO_THREAD ? told->wake_time : wait->deadline;
	struct wake release = told->unfinished ? NO_WAKE : mutex_release(replay, wait, woken_at);
	if (is_known(release)) {
		told->releaser_index = release.thread_index;
		told->release_time = release.time;
		told->releaser_stack = release.stack;
		told->held_since = object_state(replay, told->mutex)->last_hold_begin;
	}
}
