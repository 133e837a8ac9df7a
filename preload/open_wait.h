/* The wait that a thread is in: what wait.c and io_wait.c have in common. */
#pragma once

#include "log.h"
#include "stack.h"

enum {
	/* The collector announces an unlogged wait only once it is well past this. */
	UNANNOUNCED_US = 500
};

/* A signal handler's wait, or one that libc makes inside another, is part of the outer one. */
ALWAYS_INLINE struct thread *wait_enter_outermost(enum event_group group, uint64_t sp)
{
	struct thread *self = thread_enter_at(group, sp);
	if (self && unlikely(self->wait.serial)) {
		thread_leave(self);
		return NULL;
	}
	return self;
}

ALWAYS_INLINE uint32_t wait_open(struct thread *self, enum call call,
				 const struct unwind_frame *caller)
{
	self->wait_serial += self->wait_serial == UINT32_MAX ? 2 : 1;
	self->wait = (struct open_wait){
		.serial = self->wait_serial, .call = (uint8_t)call, .caller = *caller};
	/* So whatever the thread calls next comes by wait_admits_call(). */
	self->counts_inline = false;
	return self->wait_serial;
}

/* For an open wait that is described in the slot, and not logged. */
ALWAYS_INLINE void wait_publish_unlogged(struct thread *self)
{
	self->wait.unlogged_begin = ticks_now();
	/* Release: the description is there for whoever sees this time. */
	atomic_store_explicit(&self->slot->wait.begin, self->wait.unlogged_begin,
			      memory_order_release);
}

/* Logs that wait's beginning after all. */
void wait_log_late(struct thread *self, enum stack_effort effort);
void wait_log_end(struct thread *self, struct record end, const uint64_t *arguments, size_t count);

ALWAYS_INLINE struct thread *wait_enter_to_finish(uint32_t ticket)
{
	/* Looked up anew: a signal handler may have forked meanwhile. */
	struct thread *self = likely(ticket) ? thread_current(GROUP_THREAD) : NULL;

	return likely(self && self->wait.serial == ticket &&
		      thread_guard(self, self->wait.caller.sp))
		       ? self
		       : NULL;
}

ALWAYS_INLINE void wait_forget(struct thread *self)
{
	struct open_wait *wait = &self->wait;

	/* Release: a collector that no longer sees it here sees it in the ring. */
	if (wait->unlogged_begin)
		atomic_store_explicit(&self->slot->wait.begin, 0, memory_order_release);
	/* Relaxed: see has_waiters(). */
	if (wait->waiters)
		atomic_fetch_sub_explicit(wait->waiters, 1, memory_order_relaxed);
	wait->serial = 0;
	self->counts_inline = self->is_counting;
}

ALWAYS_INLINE void wait_leave_finished(struct thread *self)
{
	wait_forget(self);
	thread_leave(self);
	/* Relaxed: a futex word that guards no other memory. */
	if (unlikely(atomic_load_explicit(&recording.unforked->leaving, memory_order_relaxed)))
		leave_stand_still(self);
}
