#include "lock.h"
#include "real.h"

/* The five ways to take one side of the lock. `side` is rd or wr. */
#define RWLOCK_SIDE(side)                                                                          \
	ALWAYS_INLINE int try_##side(void *lock)                                                   \
	{                                                                                          \
		return REAL(pthread_rwlock_try##side##lock)(lock);                                 \
	}                                                                                          \
	static int block_##side(void *lock, struct lock_deadline deadline)                         \
	{                                                                                          \
		(void)deadline;                                                                    \
		return REAL(pthread_rwlock_##side##lock)(lock);                                    \
	}                                                                                          \
	static int block_timed_##side(void *lock, struct lock_deadline deadline)                   \
	{                                                                                          \
		return REAL(pthread_rwlock_timed##side##lock)(lock, deadline.time);                \
	}                                                                                          \
	static int block_clocked_##side(void *lock, struct lock_deadline deadline)                 \
	{                                                                                          \
		return REAL(pthread_rwlock_clock##side##lock)(lock, deadline.clock,                \
							      deadline.time);                      \
	}                                                                                          \
	EXPORT int pthread_rwlock_##side##lock(pthread_rwlock_t *lock)                             \
	{                                                                                          \
		return LOCK_ACQUIRE(CALL_pthread_rwlock_##side##lock, lock, try_##side(lock),      \
				    block_##side, NO_DEADLINE);                                    \
	}                                                                                          \
	EXPORT int pthread_rwlock_timed##side##lock(pthread_rwlock_t *lock,                        \
						    const struct timespec *time)                   \
	{                                                                                          \
		struct lock_deadline deadline = {CLOCK_REALTIME, time};                            \
		return LOCK_ACQUIRE(CALL_pthread_rwlock_timed##side##lock, lock, try_##side(lock), \
				    block_timed_##side, deadline);                                 \
	}                                                                                          \
	EXPORT int pthread_rwlock_clock##side##lock(pthread_rwlock_t *lock, clockid_t clock,       \
						    const struct timespec *time)                   \
	{                                                                                          \
		struct lock_deadline deadline = {clock, time};                                     \
		return LOCK_ACQUIRE(CALL_pthread_rwlock_clock##side##lock, lock, try_##side(lock), \
				    block_clocked_##side, deadline);                               \
	}                                                                                          \
	EXPORT int pthread_rwlock_try##side##lock(pthread_rwlock_t *lock)                          \
	{                                                                                          \
		return LOCK_TRY(CALL_pthread_rwlock_try##side##lock, lock, try_##side(lock));      \
	}

RWLOCK_SIDE(rd)
RWLOCK_SIDE(wr)

static inline int unlock(void *lock)
{
	return REAL(pthread_rwlock_unlock)(lock);
}

EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	return LOCK_RELEASE(CALL_pthread_rwlock_unlock, lock, unlock, has_waiters(lock, true));
}

EXPORT int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes)
{
	return OBJECT_LIFETIME(CALL_pthread_rwlock_init, lock, 0,
			       REAL(pthread_rwlock_init)(lock, attributes));
}

EXPORT int pthread_rwlock_destroy(pthread_rwlock_t *lock)
{
	return OBJECT_LIFETIME(CALL_pthread_rwlock_destroy, lock, 0,
			       REAL(pthread_rwlock_destroy)(lock));
}
