#include "lock.h"

#include "budget.h"
#include "log.h"
#include "stack.h"

/* In a lock's count of waiters: one has timed out, so the next release is to name the holder. */
#define WAITER_GAVE_UP (UINT32_C(1) << 31)

/*
 * A hold is timed from here to its release's stamp. What those two readings take lies inside it,
 * and would double a short one, so the beginning is put off by that much.
 */
ALWAYS_INLINE uint64_t hold_begins(uint64_t now)
{
	return now + recording.settings.stamp_ticks;
}

/* Stamped again when all else is written, so that the hold does not include it. */
static __attribute__((noinline)) void log_timed_hold(struct thread *self, struct record header,
						     uint64_t stands_for, enum stack_effort effort,
						     const struct unwind_frame *caller)
{
	struct captured_stack stack = stack_capture(self, caller, effort);
	uint64_t stalls = self->stalls;
	size_t body_words;

	header.flags = stands_for ? FLAG_SAMPLED : 0;
	struct record *record =
		log_prepare(self, &header, &stands_for, stands_for != 0, &stack, &body_words);
	if (!record)
		return;
	/* Not past the note of a stall, which lies behind it. */
	if (likely(self->stalls == stalls))
		record->time = hold_begins(ticks_after());
	log_commit(self, body_words);
}

static void count_or_sample(struct thread *self, struct record header, const void *lock,
			    const struct unwind_frame *caller)
{
	unsigned cell = hold_sample_cell(lock, caller->ip, caller->sp);

	if (self->sample_countdowns[cell]) {
		self->sample_countdowns[cell]--;
		if (unlikely(self->held_count == HELD_MAX))
			held_log(self, NULL, header.time);
		counts_take(self, lock, header.call, RESULT_OK, caller->ip, header.time);
		held_push(self, lock, header.call, caller->ip);
		return;
	}
	uint32_t stands_for = hold_sample_take(self, cell, header.time);
	self->calls++;
	if (unlikely(held_find(self, lock)))
		held_log(self, lock, header.time);
	/* One that stands for itself alone is rare, and may be the only one of its stack. */
	bool has_stack = !stands_for && budget_allows_free_stack(self, header.time);
	log_timed_hold(self, header, stands_for, has_stack ? EFFORT_LIGHT : EFFORT_SITE, caller);
}

void lock_log_acquired(enum call call, void *lock, const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_at(GROUP_LOCK, caller->sp);
	if (!self)
		return;

	struct record header = {.kind = RECORD_ACQUIRE,
				.call = (uint8_t)call,
				.time = ticks_after(),
				.object = (uintptr_t)lock};
	if (!counts_may_log(self, header.time, 2)) {
		count_or_sample(self, header, lock, caller);
		thread_leave(self);
		return;
	}
	/* An outer hold of a recursive lock would else take this one's release for its own. */
	if (unlikely(held_find(self, lock)))
		held_log(self, lock, header.time);
	if (unlikely(budget_allows_free_stack(self, header.time))) {
		log_timed_hold(self, header, 0, EFFORT_LIGHT, caller);
	} else {
		header.time = hold_begins(header.time);
		log_at_site(self, header, caller->ip);
	}
	thread_leave(self);
}

int lock_wait(enum call call, void *lock, lock_blocking_operation *block,
	      struct lock_deadline deadline, const struct unwind_frame *caller)
{
	struct wait_details details = {.object = lock};
	if (deadline.time)
		details.timeout_ns = timeout_at(deadline.clock, deadline.time);

	uint32_t ticket = wait_begin(call, details, caller);
	if (ticket)
		budget_credit_lock_wait(current_thread);
	int error = block(lock, deadline);
	/* A mutex keeps its own mark. */
	if (ticket && error == ETIMEDOUT && call_info(call)->object_kind != OBJECT_MUTEX)
		/* Relaxed, as is its removal: see has_waiters(). */
		atomic_fetch_or_explicit(wait_cell(lock, true), WAITER_GAVE_UP,
					 memory_order_relaxed);
	if (ticket)
		wait_finish(ticket, result_of_error(error), lock_is_acquired(error), 0);
	else if (lock_is_acquired(error))
		lock_log_acquired(call, lock, caller);
	return error;
}

int lock_log_release(enum call call, void *lock, lock_operation *unlock, bool is_awaited,
		     const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_at(GROUP_LOCK, caller->sp);
	if (!self)
		return unlock(lock);

	uint32_t position = held_find(self, lock);
	if (unlikely(position && (!is_awaited || recording_is_paused()) &&
		     !held_is_announced(self, position))) {
		held_remove(self, position);
		thread_leave(self);
		return unlock(lock);
	}

	/* Only the clock is read inside the critical section. */
	struct record header = {.kind = RECORD_RELEASE,
				.call = (uint8_t)call,
				.time = ticks_now(),
				.object = (uintptr_t)lock};
	int error = unlock(lock);
	if (unlikely(position))
		held_log(self, lock, header.time);
	if (likely(error == 0 && !is_awaited && !position))
		log_record(self, header);
	else if (error == 0)
		log_with_stack(self, header, NULL, 0, caller, EFFORT_FULL);
	if (unlikely(is_awaited) && call_info(call)->object_kind != OBJECT_MUTEX)
		atomic_fetch_and_explicit(wait_cell(lock, true), ~WAITER_GAVE_UP,
					  memory_order_relaxed);
	thread_leave(self);
	return error;
}
