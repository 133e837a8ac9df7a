#include "timeline/holds.h"

static struct open_hold *hold_of(const struct object_state *lock, const struct thread *thread)
{
	struct open_hold *hold = LIST_FIRST(&lock->holds);
	while (hold && hold->thread != thread)
		hold = LIST_NEXT(hold, of_lock);
	return hold;
}

static void settle_blame(struct open_hold *hold, uint64_t time)
{
	hold->told.contended = hold->lock->ledger;
	if (hold->told.contended)
		blame_settle(hold->lock, time);
}

static void end_hold(struct replay *replay, struct open_hold *hold, uint64_t time)
{
	settle_blame(hold, time);
	hold_close(replay, hold, time);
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

void holds_acquire_slowly(struct replay *replay, struct thread *thread, struct object_state *lock,
			  const struct event *event)
{
	struct open_hold *hold = hold_of(lock, thread);
	if (hold) {
		hold->depth++;
		return;
	}
	displace_holders(replay, lock, call_takes_read_lock(event->call), event->time);
	hold = hold_open(replay, thread, lock, event, call_takes_read_lock(event->call));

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
	hold_link(hold);
}

/* A release by a thread that is not known to hold the lock. */
static void release_unheld(struct replay *replay, struct thread *thread, struct object_state *lock,
			   const struct event *event)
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
		hold = hold_open(replay, thread, lock, event, call_takes_read_lock(event->call));
		hold->told.begin = late_begin(hold);
		if (lock->ledger)
			blame_settle(lock, hold->told.begin);
		hold_link(hold);
		settle_blame(hold, event->time);
		hold_drop(replay, hold, event->time);
	}
}

void holds_release_slowly(struct replay *replay, struct thread *thread, struct object_state *lock,
			  const struct event *event)
{
	struct open_hold *hold = hold_of(lock, thread);

	if (!hold) {
		release_unheld(replay, thread, lock, event);
	} else if (--hold->depth == 0) {
		if (event->stack)
			hold->told.stack =
				holder_stack_merge(replay, thread, hold->told.stack, event->stack);
		else if (lock->ledger)
			hold->told.stack =
				holder_stack_recall(replay, thread->told.index, hold->told.stack);
		end_hold(replay, hold, event->time);
	}
	thread->last_operation = event->time;
}

void holds_note_loss(struct thread *thread)
{
	for (struct open_hold *hold = LIST_FIRST(&thread->holds); hold;
	     hold = LIST_NEXT(hold, of_thread))
		hold->told.release_lost = true;
}

void holds_orphan(struct thread *thread)
{
	for (struct open_hold *hold = LIST_FIRST(&thread->holds); hold;
	     hold = LIST_NEXT(hold, of_thread))
		if (!hold->told.reader)
			hold->lock->orphaned_at_release = hold->lock->releases + 1;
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
