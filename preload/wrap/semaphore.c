#include "lock.h"
#include "real.h"

#include <semaphore.h>

/*
 * Takes it if it is free, as the blocking calls would. Only sem_clockwait is then no cancellation
 * point.
 */
static bool take_if_free(sem_t *semaphore, struct lock_deadline deadline, bool cancels)
{
	if (!group_is_on(GROUP_SYNC) || !lock_deadline_is_valid(deadline))
		return false;
	int saved_errno = errno;
	if (cancels)
		pthread_testcancel();
	bool taken = REAL(sem_trywait)(semaphore) == 0;
	errno = saved_errno;
	return taken;
}

#define SEMAPHORE_WAIT(call, semaphore, deadline, real_call)                                       \
	({                                                                                         \
		int status = 0;                                                                    \
		if (take_if_free(semaphore, deadline, (call) != CALL_sem_clockwait)) {             \
			call_note(call, semaphore, RESULT_OK);                                     \
		} else {                                                                           \
			uint32_t ticket = wait_begin(                                              \
				call,                                                              \
				(struct wait_details){.object = (semaphore),                       \
						      .timeout_ns = timeout_at((deadline).clock,   \
									       (deadline).time)},  \
				CALLER);                                                           \
			status = (real_call);                                                      \
			wait_end(ticket, result_of_status(status));                                \
		}                                                                                  \
		status;                                                                            \
	})

EXPORT int sem_wait(sem_t *semaphore)
{
	return SEMAPHORE_WAIT(CALL_sem_wait, semaphore, NO_DEADLINE, REAL(sem_wait)(semaphore));
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *time)
{
	struct lock_deadline deadline = {CLOCK_REALTIME, time};
	return SEMAPHORE_WAIT(CALL_sem_timedwait, semaphore, deadline,
			      REAL(sem_timedwait)(semaphore, time));
}

EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time)
{
	struct lock_deadline deadline = {clock, time};
	return SEMAPHORE_WAIT(CALL_sem_clockwait, semaphore, deadline,
			      REAL(sem_clockwait)(semaphore, clock, time));
}

EXPORT int sem_trywait(sem_t *semaphore)
{
	int status = REAL(sem_trywait)(semaphore);
	call_note(CALL_sem_trywait, semaphore, status == 0 ? RESULT_OK : RESULT_BUSY);
	return status;
}

EXPORT int sem_post(sem_t *semaphore)
{
	if (has_waiters(semaphore, false))
		call_log_wake(CALL_sem_post, semaphore, 0, CALLER);
	else
		call_note(CALL_sem_post, semaphore, RESULT_OK);
	return REAL(sem_post)(semaphore);
}

EXPORT int sem_init(sem_t *semaphore, int shared, unsigned value)
{
	return OBJECT_LIFETIME(CALL_sem_init, semaphore, value,
			       REAL(sem_init)(semaphore, shared, value));
}

EXPORT int sem_destroy(sem_t *semaphore)
{
	return OBJECT_LIFETIME(CALL_sem_destroy, semaphore, 0, REAL(sem_destroy)(semaphore));
}
