#include "c11.h"
#include "libc_layout.h"
#include "lock.h"
#include "real.h"

/* Relaxed: these loads only choose what to record. */
ALWAYS_INLINE int mutex_kind(const pthread_mutex_t *mutex)
{
	return __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED);
}

ALWAYS_INLINE unsigned mutex_word(const pthread_mutex_t *mutex)
{
	unsigned word = (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
	if (unlikely(mutex_kind(mutex) & KIND_PRIORITY_PROTECT))
		return word & ((1U << PRIORITY_CEILING_SHIFT) - 1);
	return word;
}

ALWAYS_INLINE bool mutex_may_be_awaited(const pthread_mutex_t *mutex)
{
	return (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) > 1;
}

/* The word is 2 with waiters, except where it holds the owner's tid and the kernel's flag. */
ALWAYS_INLINE bool mutex_is_awaited(const pthread_mutex_t *mutex)
{
	if (likely(!mutex_may_be_awaited(mutex)))
		return false;
	if (mutex_kind(mutex) & (KIND_ROBUST | KIND_PRIORITY_INHERIT))
		return mutex_word(mutex) & FUTEX_WAITERS;
	return mutex_word(mutex) > 1;
}

/* The counting paths leave the lookup to the general ones, and so need no frame for it. */
static REAL_CACHE real_trylock;
static REAL_CACHE real_unlock;

ALWAYS_INLINE int try_plainly(void *mutex)
{
	return ((lock_operation *)real_function(&real_trylock, "pthread_mutex_trylock", NULL))(
		mutex);
}

/*
 * A try is not without trace on these: on a robust mutex that cannot be recovered it leaves the
 * lock taken. So look instead, and let the real call take it.
 */
static int look_at_special(const pthread_mutex_t *mutex)
{
	bool is_own = __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED) ==
		      (int)current_thread->tid;
	return (mutex_word(mutex) & FUTEX_TID_MASK) && !is_own ? EBUSY : -1;
}

ALWAYS_INLINE int try_first(void *mutex)
{
	return unlikely(mutex_kind(mutex) & KIND_SPECIAL) ? look_at_special(mutex)
							  : try_plainly(mutex);
}

static int block(void *mutex, struct lock_deadline deadline)
{
	(void)deadline;
	return REAL(pthread_mutex_lock)(mutex);
}

static int block_timed(void *mutex, struct lock_deadline deadline)
{
	return REAL(pthread_mutex_timedlock)(mutex, deadline.time);
}

static int block_clocked(void *mutex, struct lock_deadline deadline)
{
	return REAL(pthread_mutex_clocklock)(mutex, deadline.clock, deadline.time);
}

static inline int unlock(void *mutex)
{
	return ((lock_operation *)real_function(&real_unlock, "pthread_mutex_unlock", NULL))(mutex);
}

static __attribute__((noinline)) int lock_unrecorded(pthread_mutex_t *mutex)
{
	return REAL(pthread_mutex_lock)(mutex);
}

/* This and its twin for unlocking are reached by tail calls, so their caller is the wrapper's. */
static HOT __attribute__((noinline)) int lock_in_general(pthread_mutex_t *mutex)
{
	return LOCK_ACQUIRE(CALL_pthread_mutex_lock, mutex, try_first(mutex), block, NO_DEADLINE);
}

/*
 * The commonest call of all has its counting path apart: that needs next to no frame, and finds
 * its entry before the critical section.
 */
EXPORT HOT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	lock_operation *try_lock = real_function_if_known(&real_trylock);

	if (unlikely(!group_is_on(GROUP_LOCK)))
		return lock_unrecorded(mutex);
	if (unlikely(!try_lock))
		return lock_in_general(mutex);

	struct thread *self = current_thread;
	struct lock_tally tally;
	if (unlikely(!lock_find_tally(self,
				      counts_find_at_home(self, mutex, CALL_pthread_mutex_lock),
				      mutex, CALL_SITE, (uintptr_t)CALLER_SP, &tally) ||
		     mutex_kind(mutex) & KIND_SPECIAL || try_lock(mutex) != 0))
		return lock_in_general(mutex);
	lock_tally_add(self, tally, CALL_pthread_mutex_lock, mutex, CALL_SITE);
	return 0;
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time)
{
	struct lock_deadline deadline = {CLOCK_REALTIME, time};
	return LOCK_ACQUIRE(CALL_pthread_mutex_timedlock, mutex, try_first(mutex), block_timed,
			    deadline);
}

EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
				   const struct timespec *time)
{
	struct lock_deadline deadline = {clock, time};
	return LOCK_ACQUIRE(CALL_pthread_mutex_clocklock, mutex, try_first(mutex), block_clocked,
			    deadline);
}

EXPORT int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
	return LOCK_TRY(CALL_pthread_mutex_trylock, mutex, try_plainly(mutex));
}

static __attribute__((noinline)) int unlock_in_general(pthread_mutex_t *mutex)
{
	return LOCK_RELEASE(CALL_pthread_mutex_unlock, mutex, unlock, mutex_is_awaited(mutex));
}

EXPORT HOT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	lock_operation *release = real_function_if_known(&real_unlock);

	if (likely(release) && likely(unlikely(!group_is_on(GROUP_LOCK)) ||
				      lock_count_release(mutex, mutex_may_be_awaited(mutex))))
		return release(mutex);
	return unlock_in_general(mutex);
}

EXPORT int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
	return OBJECT_LIFETIME(CALL_pthread_mutex_init, mutex, 0,
			       REAL(pthread_mutex_init)(mutex, attributes));
}

EXPORT int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
	return OBJECT_LIFETIME(CALL_pthread_mutex_destroy, mutex, 0,
			       REAL(pthread_mutex_destroy)(mutex));
}

EXPORT int mtx_lock(mtx_t *mutex)
{
	if (unlikely(libc_layout.has_other_c11))
		return REAL(mtx_lock)(mutex);
	return c11_result(LOCK_ACQUIRE(CALL_mtx_lock, mutex, try_first(mutex), block, NO_DEADLINE));
}

EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *time)
{
	if (unlikely(libc_layout.has_other_c11))
		return REAL(mtx_timedlock)(mutex, time);
	struct lock_deadline deadline = {CLOCK_REALTIME, time};
	return c11_result(
		LOCK_ACQUIRE(CALL_mtx_timedlock, mutex, try_first(mutex), block_timed, deadline));
}

EXPORT int mtx_trylock(mtx_t *mutex)
{
	if (unlikely(libc_layout.has_other_c11))
		return REAL(mtx_trylock)(mutex);
	return c11_result(LOCK_TRY(CALL_mtx_trylock, mutex, try_plainly(mutex)));
}

EXPORT int mtx_unlock(mtx_t *mutex)
{
	if (unlikely(libc_layout.has_other_c11))
		return REAL(mtx_unlock)(mutex);
	return c11_result(
		LOCK_RELEASE(CALL_mtx_unlock, mutex, unlock, mutex_is_awaited((void *)mutex)));
}

EXPORT int mtx_init(mtx_t *mutex, int type)
{
	return OBJECT_LIFETIME(CALL_mtx_init, mutex, 0, REAL(mtx_init)(mutex, type));
}

EXPORT void mtx_destroy(mtx_t *mutex)
{
	REAL(mtx_destroy)(mutex);
	call_log_lifetime(CALL_mtx_destroy, mutex, 0, CALLER);
}
