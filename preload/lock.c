#include "lock.h"

#include "budget.h"
#include "log.h"
#include "stack.h"

static __attribute__((noinline)) void log_with_stack(struct thread *self, enum record_kind kind,
						     enum call call, const void *lock,
						     uint64_t time,
						     const struct unwind_frame *caller)
{
	struct captured_stack stack =
		stack_capture(self, caller, kind == RECORD_RELEASE ? EFFORT_FULL : EFFORT_LIGHT);
	log_full(self,
		 &(struct record){.kind = (uint8_t)kind,
				  .call = (uint8_t)call,
				  .time = time,
				  .object = (uintptr_t)lock},
		 NULL, 0, &stack);
}

void lock_log_acquired(enum call call, void *lock, const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_at(GROUP_LOCK, caller->sp);
	enum treatment treatment = TREATMENT_LOG;
	if (!self)
		return;

	uint64_t now = ticks_after();
	if (!recording.settings.log_everything) {
		if (unlikely(self->held_count == HELD_MAX))
			held_log(self, NULL, now);
		treatment = counts_treat(self, lock, call, RESULT_OK, caller->ip, now);
		if (treatment == TREATMENT_COUNTED) {
			held_push(self, lock, call, caller->ip);
			thread_leave(self);
			return;
		}
		/*
		 * An outer hold of a recursive lock would else take this one's release for its own.
		 */
		if (unlikely(held_find(self, lock)))
			held_log(self, lock, now);
	}

	struct record header = {.kind = RECORD_ACQUIRE,
				.call = (uint8_t)call,
				.time = now,
				.flags = treatment == TREATMENT_SAMPLE ? FLAG_SAMPLED : 0,
				.object = (uintptr_t)lock};
	/* A sample stands for many holds, so nothing is added to it that can be left out. */
	if (treatment == TREATMENT_LOG && unlikely(budget_allows_free_stack(self, now)))
		log_with_stack(self, RECORD_ACQUIRE, call, lock, now, caller);
	else
		log_at_site(self, header, caller->ip);
	thread_leave(self);
}

int lock_wait(enum call call, void *lock, lock_blocking_operation *block,
	      struct lock_deadline deadline, const struct unwind_frame *caller)
{
	struct wait_details details = {.object = lock};
	if (deadline.time)
		details.timeout_ns = timeout_at(deadline.clock, deadline.time);

	uint32_t ticket = wait_begin(call, details, caller);
	int error = block(lock, deadline);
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
	if (unlikely(position && !is_awaited)) {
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
	if (likely(error == 0 && !is_awaited))
		log_record(self, header);
	else if (error == 0)
		log_with_stack(self, RECORD_RELEASE, call, lock, header.time, caller);
	thread_leave(self);
	return error;
}
