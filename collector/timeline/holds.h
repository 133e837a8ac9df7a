/*
 * Pairs acquisitions with releases. Most events of most traces are these, on a mutex that nobody
 * waits for, so that case is inline.
 */
#pragma once

#include "timeline/replay.h"

void holds_acquire_slowly(struct replay *replay, struct thread *thread, struct object_state *lock,
			  const struct event *event);
void holds_release_slowly(struct replay *replay, struct thread *thread, struct object_state *lock,
			  const struct event *event);
void holds_note_loss(struct thread *thread);
/* Before holds_abandon(), for a thread that exits: its locks stay taken. */
void holds_orphan(struct thread *thread);
void holds_abandon(struct replay *replay, struct thread *thread, uint64_t time);

static inline struct open_hold *hold_open(struct replay *replay, struct thread *thread,
					  struct object_state *lock, const struct event *event,
					  bool reader)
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
				   .reader = reader};
	hold->thread = thread;
	hold->lock = lock;
	hold->depth = 1;
	return hold;
}

static inline void hold_link(struct open_hold *hold)
{
	LIST_INSERT_HEAD(&hold->lock->holds, hold, of_lock);
	LIST_INSERT_HEAD(&hold->thread->holds, hold, of_thread);
}

/* What `hold` points to stays as it is until the next hold_open(). */
static inline void hold_drop(struct replay *replay, struct open_hold *hold, uint64_t time)
{
	struct object_state *lock = hold->lock;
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

static inline void hold_close(struct replay *replay, struct open_hold *hold, uint64_t time)
{
	hold_drop(replay, hold, time);
	hold->told.end = time;
	TELL(replay->holds, hold->told.thread, hold, &hold->told);
}

static inline void holds_acquire(struct replay *replay, struct thread *thread,
				 const struct event *event)
{
	struct object_state *lock = object_state(replay, event->object);
	if (G_UNLIKELY(event->flags || lock->ledger || !LIST_EMPTY(&lock->holds) ||
		       call_info(event->call)->role != ROLE_LOCK)) {
		holds_acquire_slowly(replay, thread, lock, event);
		return;
	}
	hold_link(hold_open(replay, thread, lock, event, false));
	thread->last_operation = event->time;
}

static inline void holds_release(struct replay *replay, struct thread *thread,
				 const struct event *event)
{
	struct object_state *lock = object_state(replay, event->object);
	struct open_hold *hold = LIST_FIRST(&lock->holds);
	if (G_UNLIKELY(!hold || hold->thread != thread || hold->depth > 1 || event->stack ||
		       lock->ledger)) {
		holds_release_slowly(replay, thread, lock, event);
		return;
	}
	hold_close(replay, hold, event->time);
	thread->last_operation = event->time;
}
