#include "lock.h"
#include "real.h"

ALWAYS_INLINE int try_lock(void *lock)
{
	return REAL(pthread_spin_trylock)(lock);
}

static int block(void *lock, struct lock_deadline deadline)
{
	(void)deadline;
	return REAL(pthread_spin_lock)(lock);
}

static inline int unlock(void *lock)
{
	return REAL(pthread_spin_unlock)(lock);
}

EXPORT int pthread_spin_lock(pthread_spinlock_t *spinlock)
{
	void *lock = (void *)spinlock;
	return LOCK_ACQUIRE(CALL_pthread_spin_lock, lock, try_lock(lock), block, NO_DEADLINE);
}

EXPORT int pthread_spin_trylock(pthread_spinlock_t *spinlock)
{
	void *lock = (void *)spinlock;
	return LOCK_TRY(CALL_pthread_spin_trylock, lock, try_lock(lock));
}

EXPORT int pthread_spin_unlock(pthread_spinlock_t *spinlock)
{
	void *lock = (void *)spinlock;
	return LOCK_RELEASE(CALL_pthread_spin_unlock, lock, unlock, has_waiters(lock, true));
}

EXPORT int pthread_spin_init(pthread_spinlock_t *lock, int shared)
{
	return OBJECT_LIFETIME(CALL_pthread_spin_init, lock, 0,
			       REAL(pthread_spin_init)(lock, shared));
}

EXPORT int pthread_spin_destroy(pthread_spinlock_t *lock)
{
	return OBJECT_LIFETIME(CALL_pthread_spin_destroy, lock, 0,
			       REAL(pthread_spin_destroy)(lock));
}
