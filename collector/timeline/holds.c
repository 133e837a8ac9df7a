/* Pairs acquisitions with releases. This is the replay's hot path. */
#include "timeline/replay.h"

static inline struct open_hold *hold_of(const struct object_state *lock,
					const struct thread *thread)
{
	struct open_hold *hold = LIST_FIRST(&lock->holds);
	while (hold && hold->thread != thread)
		hold = LIST_NEXT(hold, of_lock);
	return hold;
}

static inline struct open_hold *open_hold(struct replay *replay, struct thread *thread,
					  struct object_state *lock, const struct event *event)
{
	struct open_hold *hold = LIST_FIRST(&replay->spare_holds);
	if (G_LIKELY(hold))
		LIST_FIRST(&replay->spare_holds) = LIST_NEXT(hold, of_lock);
	else
		hold = g_new(struct open_hold, 1);
	hold->told = (struct hold){.thread = &thread->told,
				   .begin = event->time,
				   .object = event->object,
				   .stack = event->stack,
				   .call = event->call,
				   .flags = event->flags,
				   .reader = call_takes_read_lock(event->call)};
	hold->thread = thread;
	hold->lock = lock;
	hold->depth = 1;
	return hold;
}

static inline void link_hold(struct open_hold *hold)
{
	LIST_INSERT_HEAD(&hold->lock->holds, hold, of_lock);
	LIST_INSERT_HEAD(&hold->thread->holds, hold, of_thread);
}

static inline void drop_hold(struct replay *replay, struct open_hold *hold, uint64_t time)
{
	struct object_state *lock = hold->lock;
	if (G_UNLIKELY(lock->ledger)) {
		hold->told.contended = true;
		blame_settle(lock, time);
	}
	lock->releases++;
	lock->last_wake.time = time;
	lock->last_wake.thread_index = hold->thread->told.index;
	lock->last_hold_begin = hold->told.begin;
	lock->last_hold_stack = hold->told.stack;

	LIST_REMOVE(hold, of_lock);
	LIST_REMOVE(hold, of_thread);
	LIST_NEXT(hold, of_lock) = LIST_FIRST(&replay->spare_holds);
	LIST_FIRST(&replay->spare_holds) = hold;
}

static inline void end_hold(struct replay *replay, struct open_hold *hold, uint64_t time)
{
	drop_hold(replay, hold, time);
	hold->told.end = time;
	TELL(replay->holds, hold->told.thread, hold, &hold->told);
}

/* The lock has a new owner, so those that seem to hold it do not. */
static void displace_holders(struct replay *replay, struct object_state *lock, bool by_reader,
			     uint64_t time)
{
	for (struct open_hold *hold; (hold = LIST_FIRST(&lock->holds));) {
		if (by_reader && hold->told.reader)
			return;
		lock->displaced = hold->thread->told.id;
		end_hold(replay, hold, time);
	}
}

/* The earliest that an unlogged acquisition can have been. */
static uint64_t late_begin(const struct open_hold *hold)
{
	const struct object_state *lock = hold->lock;
	uint64_t free_since = hold->told.reader ? 0 : lock->last_wake.time;
	uint64_t begin = MAX(free_since, hold->thread->last_operation);

	/* A waiter who found it taken, with no holder known, found this one. */
	const struct open_wait *first = TAILQ_FIRST(&lock->queued);
	if (first && LIST_EMPTY(&lock->holds) && first->told.begin >= lock->last_wake.time)
		begin = MIN(begin, first->told.begin);
	return MAX(begin, hold->thread->told.start);
}

/* All but a plain acquisition of a free lock that nobody waits for. */
G_GNUC_NO_INLINE static void acquire_slowly(struct replay *replay, struct thread *thread,
					    struct object_state *lock, const struct event *event)
{
	struct open_hold *hold = hold_of(lock, thread);
	if (hold) {
		hold->depth++;
		return;
	}
	displace_holders(replay, lock, call_takes_read_lock(event->call), event->time);
	hold = open_hold(replay, thread, lock, event);

	const struct wait *wait = &thread->wait.told;
	bool reacquires = call_info(event->call)->role == ROLE_CONDITION_WAIT;
	if (reacquires ? wait->mutex == event->object
		       : (event->flags & FLAG_WAITED) && wait->object == event->object)
		hold->told.stack = holder_stack_merge(replay, thread, event->stack, wait->stack);
	if ((event->flags & (FLAG_LATE | FLAG_CARRIED)) == FLAG_LATE)
		hold->told.begin = late_begin(hold);
	else
		thread->last_operation = event->time;
	if (lock->ledger)
		blame_settle(lock, hold->told.begin);
	link_hold(hold);
}

void holds_acquire(struct replay *replay, struct thread *thread, const struct event *event)
{
	struct object_state *lock = object_state(replay, event->object);
	if (G_UNLIKELY(event->flags || lock->ledger || !LIST_EMPTY(&lock->holds) ||
		       call_info(event->call)->role == ROLE_CONDITION_WAIT)) {
		acquire_slowly(replay, thread, lock, event);
		return;
	}
	link_hold(open_hold(replay, thread, lock, event));
	thread->last_operation = event->time;
}

/* A release by a thread that is not known to hold the lock. */
G_GNUC_NO_INLINE static void release_unheld(struct replay *replay, struct thread *thread,
					    struct object_state *lock, const struct event *event)
{
	struct open_hold *hold = LIST_FIRST(&lock->holds);
	if (lock->displaced == thread->told.id) {
		lock->displaced = 0;
	} else if (hold && !hold->told.reader) {
		hold->told.released_by_other = true;
		end_hold(replay, hold, event->time);
		lock->last_wake.thread_index = thread->told.index;
	} else if (!hold) {
		/* Its acquisition is missing. It takes the blame, but there is no hold to tell. */
		hold = open_hold(replay, thread, lock, event);
		hold->told.begin = late_begin(hold);
		if (lock->ledger)
			blame_settle(lock, hold->told.begin);
		link_hold(hold);
		drop_hold(replay, hold, event->time);
	}
}

void holds_release(struct replay *replay, struct thread *thread, const struct event *event)
{
	struct object_state *lock = object_state(replay, event->object);
	struct open_hold *hold = hold_of(lock, thread);

	if (G_UNLIKELY(!hold)) {
		release_unheld(replay, thread, lock, event);
	} else if (G_LIKELY(--hold->depth == 0)) {
		if (G_UNLIKELY(event->stack))
			hold->told.stack =
				holder_stack_merge(replay, thread, hold->told.stack, event->stack);
		else if (G_UNLIKELY(lock->ledger))
			hold->told.stack =
				holder_stack_recall(replay, thread->told.index, hold->told.stack);
		end_hold(replay, hold, event->time);
	}
	thread->last_operation = event->time;
}

void holds_abandon(struct replay *replay, struct thread *thread, uint64_t time)
{
	for (struct open_hold *hold; (hold = LIST_FIRST(&thread->holds));) {
		hold->told.unfinished = true;
		hold->told.stack =
			holder_stack_recall(replay, thread->told.index, hold->told.stack);
		end_hold(replay, hold, time);
	}
}
