/*
 * Calls that may block. The beginning is published first, so a wait that never ends is in the
 * trace. Nothing is held across the real call, and no cleanup handler is pushed: a wait that the
 * thread left by cancellation or longjmp is noticed, and closed, at its next call.
 */
#pragma once

#include "thread.h"

struct wait_details {
	const volatile void *object;
	const void *mutex; /* a condition's */
	uint64_t timeout_ns;
};

uint32_t wait_begin_on(enum call call, const volatile void *object, const void *mutex,
		       uint64_t timeout_ns, const struct unwind_frame *caller);

/* Returns a ticket for wait_end(); 0 if the call goes unrecorded. */
ALWAYS_INLINE uint32_t wait_begin(enum call call, struct wait_details details,
				  const struct unwind_frame *caller)
{
	/* One by one, they go in registers. */
	return wait_begin_on(call, details.object, details.mutex, details.timeout_ns, caller);
}

/* With what ended it, by enum end_argument. */
void wait_end_because(uint32_t ticket, enum call_result result, const uint64_t *arguments,
		      size_t argument_count);

/* `holds_lock`: it now has the lock that it waited for, or a condition's mutex. */
void wait_finish(uint32_t ticket, enum call_result result, bool holds_lock, uint64_t child_pid);

static inline void wait_end(uint32_t ticket, enum call_result result)
{
	wait_finish(ticket, result, false, 0);
}

void wait_close_at_exit(struct thread *self);

/* Threads of this process that wait for the object, or for one with the same hash. */
ALWAYS_INLINE _Atomic uint32_t *wait_cell(const volatile void *object, bool is_lock)
{
	return &recording.unforked
			->waiters[is_lock]
				 [((uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15)) >> 52];
}

ALWAYS_INLINE bool has_waiters(const volatile void *object, bool is_lock)
{
	/* Relaxed: a hint. A waiter that it misses finds the object free. */
	return recording.groups &&
	       atomic_load_explicit(wait_cell(object, is_lock), memory_order_relaxed) != 0;
}

enum call_result result_of_error(int error);

/* For calls that fail with -1 and errno. */
static inline enum call_result result_of_status(long status)
{
	return status == -1 ? result_of_error(errno) : RESULT_OK;
}

/* Timeouts as wait_details wants them: 0 for none. A bad pointer is left for the call to find. */
uint64_t timeout_after(const struct timespec *duration);
uint64_t timeout_at(clockid_t clock, const struct timespec *deadline);
