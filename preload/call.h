/* Calls that do not wait. */
#pragma once

#include "counts.h"

/* Always logged. */
void call_log(enum call call, const volatile void *object, int64_t value, enum call_result result,
	      const struct unwind_frame *caller);
/* After an object was made or destroyed. */
void call_log_lifetime(enum call call, const volatile void *object, int64_t value,
		       const struct unwind_frame *caller);
/* Before a signal or post that someone is waiting for. */
void call_log_wake(enum call call, const volatile void *object, int64_t value,
		   const struct unwind_frame *caller);
/* Logged within the thread's budget, else counted. */
void call_log_or_count(enum call call, const volatile void *object, enum call_result result,
		       const struct unwind_frame *caller);

/* True if the call has been counted or goes unrecorded, and nothing more is to be done. */
ALWAYS_INLINE bool call_count(enum call call, const volatile void *object, enum call_result result)
{
	if (unlikely(!recording.groups))
		return true;
	struct thread *self = current_thread;
	struct count_entry *entry =
		counts_find(self, object, result == RESULT_OK ? call : BUSY_CALLS_FROM + call);
	if (entry)
		counts_add(self, entry);
	return entry != NULL;
}

/* For use in a wrapper, whose caller it needs. */
#define call_note(call, object, result)                                                            \
	do {                                                                                       \
		if (!call_count(call, object, result))                                             \
			call_log_or_count(call, object, result, CALLER);                           \
	} while (0)
