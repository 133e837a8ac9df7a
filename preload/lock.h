/*
 * What all kinds of lock have in common. A wait is what fails a try. The counting path is inline
 * in each wrapper; the rest is in lock.c. A lock is never read once it has been released, since
 * its memory may be gone by then.
 */
#pragma once

#include "call.h"
#include "held.h"
#include "hold_sample.h"
#include "wait.h"

struct lock_deadline {
	clockid_t clock;
	const struct timespec *time; /* NULL for a call without one */
};

typedef int lock_operation(void *lock);
typedef int lock_blocking_operation(void *lock, struct lock_deadline deadline);

ALWAYS_INLINE bool lock_is_acquired(int error)
{
	return error == 0 || error == EOWNERDEAD;
}

/* After the lock was taken without waiting, if lock_count_acquired() did not see to it. */
void lock_log_acquired(enum call call, void *lock, const struct unwind_frame *caller);
int lock_wait(enum call call, void *lock, lock_blocking_operation *block,
	      struct lock_deadline deadline, const struct unwind_frame *caller);
int lock_log_release(enum call call, void *lock, lock_operation *unlock, bool is_awaited,
		     const struct unwind_frame *caller);

/* Where an acquisition is to be counted. */
struct lock_tally {
	struct count_entry *entry;
	uint32_t *countdown; /* to its cell's next sample */
};

/* False if the acquisition needs a closer look. `entry` may be NULL. */
ALWAYS_INLINE bool lock_find_tally(struct thread *self, struct count_entry *entry, const void *lock,
				   uint64_t site, uint64_t sp, struct lock_tally *tally)
{
	if (unlikely(!entry || self->held_count == HELD_MAX))
		return false;
	*tally = (struct lock_tally){entry,
				     &self->sample_countdowns[hold_sample_cell(lock, site, sp)]};
	return likely(*tally->countdown);
}

ALWAYS_INLINE void lock_tally_add(struct thread *self, struct lock_tally tally, enum call call,
				  const void *lock, uint64_t site)
{
	--*tally.countdown;
	counts_add(self, tally.entry);
	held_push(self, lock, call, site);
}

/* A thread that finds itself in a pause stops counting. A resume only has to know what it holds. */
ALWAYS_INLINE bool lock_note_if_paused(struct thread *self, enum call call, const void *lock,
				       uint64_t site)
{
	if (!thread_is_valid(self) || likely(!recording_is_paused()) || self->wait.serial ||
	    self->held_count == HELD_MAX)
		return false;
	self->is_counting = self->counts_inline = false;
	held_push_in_pause(self, lock, call, site);
	return true;
}

/* True if counting was all there was to do. */
ALWAYS_INLINE bool lock_count_acquired(enum call call, void *lock, uint64_t site, uint64_t sp)
{
	struct thread *self = current_thread;
	struct lock_tally tally;

	if (!lock_find_tally(self, counts_find(self, lock, call), lock, site, sp, &tally))
		return lock_note_if_paused(self, call, lock, site);
	lock_tally_add(self, tally, call, lock, site);
	return true;
}

ALWAYS_INLINE bool lock_count_release(const void *lock, bool is_awaited)
{
	return likely(!is_awaited) && held_pop(current_thread, lock);
}

/* A try would succeed where the real call first refuses a bad clock or time. */
static inline bool lock_deadline_is_valid(struct lock_deadline deadline)
{
	return (deadline.clock == CLOCK_REALTIME || deadline.clock == CLOCK_MONOTONIC) &&
	       (!deadline.time ||
		(deadline.time->tv_nsec >= 0 && deadline.time->tv_nsec < 1000000000));
}

#define NO_DEADLINE ((struct lock_deadline){CLOCK_REALTIME, NULL})

/* These are macros because CALLER must be taken in the wrapper itself. Each yields an errno. */

#define LOCK_NOTE_ACQUIRED(call, lock)                                                             \
	do {                                                                                       \
		if (!lock_count_acquired(call, lock, CALL_SITE, (uintptr_t)CALLER_SP))             \
			lock_log_acquired(call, lock, CALLER);                                     \
	} while (0)

/* `try_lock` is an expression. Anything but success or EBUSY is left for `block` to report. */
#define LOCK_ACQUIRE(call, lock, try_lock, block, deadline)                                        \
	({                                                                                         \
		int error = -1;                                                                    \
		if (likely(group_is_on(GROUP_LOCK) && lock_deadline_is_valid(deadline)))           \
			error = (try_lock);                                                        \
		if (unlikely(error == EBUSY)) {                                                    \
			error = lock_wait(call, lock, block, deadline, CALLER);                    \
		} else {                                                                           \
			if (unlikely(!lock_is_acquired(error)))                                    \
				error = block(lock, deadline);                                     \
			if (likely(lock_is_acquired(error) && group_is_on(GROUP_LOCK)))            \
				LOCK_NOTE_ACQUIRED(call, lock);                                    \
		}                                                                                  \
		error;                                                                             \
	})

#define LOCK_TRY(call, lock, try_lock)                                                             \
	({                                                                                         \
		int error = (try_lock);                                                            \
		if (likely(lock_is_acquired(error) && group_is_on(GROUP_LOCK)))                    \
			LOCK_NOTE_ACQUIRED(call, lock);                                            \
		else if (error == EBUSY)                                                           \
			call_note(call, lock, RESULT_BUSY);                                        \
		error;                                                                             \
	})

#define LOCK_RELEASE(call, lock, unlock, awaited)                                                  \
	({                                                                                         \
		bool is_awaited = (awaited);                                                       \
		!group_is_on(GROUP_LOCK) || lock_count_release(lock, is_awaited)                   \
			? unlock(lock)                                                             \
			: lock_log_release(call, lock, unlock, is_awaited, CALLER);                \
	})

/* For init and destroy, of locks and other objects alike. `real_call` yields 0 on success. */
#define OBJECT_LIFETIME(call, object, value, real_call)                                            \
	({                                                                                         \
		int status = (real_call);                                                          \
		if (status == 0)                                                                   \
			call_log_lifetime(call, object, value, CALLER);                            \
		status;                                                                            \
	})
