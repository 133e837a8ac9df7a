#include "call.h"

#include "budget.h"
#include "log.h"
#include "stack.h"

ALWAYS_INLINE void log_call(struct thread *self, struct record header, int64_t value,
			    const struct unwind_frame *caller, enum stack_effort effort)
{
	header.kind = RECORD_CALL;
	log_with_stack(self, header, &(uint64_t){(uint64_t)value}, value != 0, caller, effort);
	thread_leave(self);
}

static struct record describe(enum call call, const volatile void *object, enum call_result result)
{
	return (struct record){.call = (uint8_t)call,
			       .result = result & 15,
			       .time = ticks_now(),
			       .object = (uintptr_t)object};
}

static enum stack_effort free_effort(struct thread *self, uint64_t now)
{
	return budget_allows_free_stack(self, now) ? EFFORT_LIGHT : EFFORT_SITE;
}

void call_log(enum call call, const volatile void *object, int64_t value, enum call_result result,
	      const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_at(call_info(call)->group, caller->sp);
	if (!self)
		return;
	struct record header = describe(call, object, result);
	log_call(self, header, value, caller, free_effort(self, header.time));
}

void call_log_lifetime(enum call call, const volatile void *object, int64_t value,
		       const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_at(call_info(call)->group, caller->sp);
	if (!self)
		return;
	struct record header = describe(call, object, RESULT_OK);
	/* The stack of an init names the object, so it is worth a copy. */
	bool names_object =
		call_info(call)->role == ROLE_INIT && budget_allows_free_stack(self, header.time);
	counts_new_generation(object);
	log_call(self, header, value, caller, names_object ? EFFORT_FULL : EFFORT_SITE);
}

HOT void call_log_wake(enum call call, const volatile void *object, int64_t value,
		       const struct unwind_frame *caller)
{
	enum event_group group = call_info(call)->group;
	/* The start of a parallel region also names it, for after a pause. */
	struct thread *self = group == GROUP_OPENMP ? thread_enter_at(group, caller->sp)
						    : thread_enter_unless_paused(group, caller->sp);
	if (!self)
		return;
	struct record header = describe(call, object, RESULT_OK);
	log_call(self, header, value, caller,
		 budget_allows_wake_stack(self, header.time) ? EFFORT_FULL : EFFORT_SITE);
}

void call_log_or_count(enum call call, const volatile void *object, enum call_result result,
		       const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_unless_paused(call_info(call)->group, caller->sp);
	if (!self)
		return;
	struct record header = describe(call, object, result);
	if (counts_may_log(self, header.time, 1)) {
		log_call(self, header, 0, caller, free_effort(self, header.time));
		return;
	}
	counts_take(self, object, call, result, caller->ip, header.time);
	thread_leave(self);
}
