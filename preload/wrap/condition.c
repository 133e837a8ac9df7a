#include "c11.h"
#include "libc_layout.h"
#include "lock.h"
#include "log.h"
#include "real.h"

/* With the `sync` group off, a wait must still not look like a hold of its mutex. */
static COLD void log_mutex(enum record_kind kind, enum call call, const void *mutex,
			   const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_at(GROUP_LOCK, caller->sp);
	if (!self)
		return;
	struct record header = {.kind = (uint8_t)kind,
				.call = (uint8_t)call,
				.time = ticks_now(),
				.object = (uintptr_t)mutex};
	held_log(self, mutex, header.time);
	log_at_site(self, header, caller->ip);
	thread_leave(self);
}

/* Yields the errno of `real_call`, which is made with the mutex released and retaken inside. */
#define CONDITION_WAIT(call, condition, its_mutex, timeout, real_call)                             \
	({                                                                                         \
		uint32_t ticket =                                                                  \
			!group_is_on(GROUP_SYNC)                                                   \
				? (log_mutex(RECORD_RELEASE, call, its_mutex, CALLER), 0U)         \
				: wait_begin(call,                                                 \
					     (struct wait_details){condition, its_mutex, timeout}, \
					     CALLER);                                              \
		int error = (real_call);                                                           \
		bool has_mutex = error != EPERM && error != ENOTRECOVERABLE;                       \
		wait_finish(ticket, result_of_error(error), has_mutex, 0);                         \
		if (unlikely(!group_is_on(GROUP_SYNC)) && has_mutex)                               \
			log_mutex(RECORD_ACQUIRE, call, its_mutex, CALLER);                        \
		error;                                                                             \
	})

/* Logged first: the condition may be destroyed as soon as its waiter is awake. */
#define CONDITION_WAKE(call, condition, real_call)                                                 \
	({                                                                                         \
		if (has_waiters(condition, false))                                                 \
			call_log_wake(call, condition, 0, CALLER);                                 \
		else                                                                               \
			call_note(call, condition, RESULT_OK);                                     \
		real_call;                                                                         \
	})

static clockid_t clock_of(const pthread_cond_t *condition, const struct timespec *time)
{
	return libc_layout_condition_clock(condition, timeout_after(time));
}

/* It blocks for as long as a thread still waits on the condition. */
static uint32_t begin_destroy(const pthread_cond_t *condition, const struct unwind_frame *caller)
{
	return has_waiters(condition, false)
		       ? wait_begin(CALL_pthread_cond_destroy, (struct wait_details){0}, caller)
		       : 0;
}

static int end_destroy(uint32_t ticket, int error)
{
	wait_end(ticket, result_of_error(error));
	return error;
}

#define REAL_CONDITION(call, version) REAL_AS(pthread_cond_##call, "pthread_cond_" #call, version)

/* One version of the six calls that have two. `name` gives each wrapper's name in C. */
#define CONDITION_CALLS(name, version, clock)                                                      \
	EXPORT __typeof__(pthread_cond_wait) name(wait);                                           \
	EXPORT __typeof__(pthread_cond_timedwait) name(timedwait);                                 \
	EXPORT __typeof__(pthread_cond_signal) name(signal), name(broadcast), name(destroy);       \
	EXPORT __typeof__(pthread_cond_init) name(init);                                           \
	int name(wait)(pthread_cond_t * condition, pthread_mutex_t * mutex)                        \
	{                                                                                          \
		return CONDITION_WAIT(CALL_pthread_cond_wait, condition, mutex, 0,                 \
				      REAL_CONDITION(wait, version)(condition, mutex));            \
	}                                                                                          \
	int name(timedwait)(pthread_cond_t * condition, pthread_mutex_t * mutex,                   \
			    const struct timespec *time)                                           \
	{                                                                                          \
		return CONDITION_WAIT(CALL_pthread_cond_timedwait, condition, mutex,               \
				      timeout_at(clock, time),                                     \
				      REAL_CONDITION(timedwait, version)(condition, mutex, time)); \
	}                                                                                          \
	int name(signal)(pthread_cond_t * condition)                                               \
	{                                                                                          \
		return CONDITION_WAKE(CALL_pthread_cond_signal, condition,                         \
				      REAL_CONDITION(signal, version)(condition));                 \
	}                                                                                          \
	int name(broadcast)(pthread_cond_t * condition)                                            \
	{                                                                                          \
		return CONDITION_WAKE(CALL_pthread_cond_broadcast, condition,                      \
				      REAL_CONDITION(broadcast, version)(condition));              \
	}                                                                                          \
	int name(init)(pthread_cond_t * condition, const pthread_condattr_t *attributes)           \
	{                                                                                          \
		return OBJECT_LIFETIME(CALL_pthread_cond_init, condition, 0,                       \
				       REAL_CONDITION(init, version)(condition, attributes));      \
	}                                                                                          \
	int name(destroy)(pthread_cond_t * condition)                                              \
	{                                                                                          \
		uint32_t ticket = begin_destroy(condition, CALLER);                                \
		return OBJECT_LIFETIME(                                                            \
			CALL_pthread_cond_destroy, condition, 0,                                   \
			end_destroy(ticket, REAL_CONDITION(destroy, version)(condition)));         \
	}

#ifdef __x86_64__
/* The older conditions are a pointer to a newer one, so each version must reach its own. */
#define EXPORT_BOTH(call)                                                                          \
	EXPORT_VERSION(versioned_##call, "pthread_cond_" #call "@@GLIBC_2.3.2");                   \
	EXPORT_VERSION(versioned_old_##call, "pthread_cond_" #call "@GLIBC_2.2.5")
#define CURRENT(call) versioned_##call
#define OLD(call) versioned_old_##call
CONDITION_CALLS(OLD, "GLIBC_2.2.5", CLOCK_REALTIME)
EXPORT_BOTH(wait);
EXPORT_BOTH(timedwait);
EXPORT_BOTH(signal);
EXPORT_BOTH(broadcast);
EXPORT_BOTH(init);
EXPORT_BOTH(destroy);
#else
#define CURRENT(call) pthread_cond_##call
#endif
CONDITION_CALLS(CURRENT, NULL, clock_of(condition, time))

EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				  clockid_t clock, const struct timespec *time)
{
	return CONDITION_WAIT(CALL_pthread_cond_clockwait, condition, mutex,
			      timeout_at(clock, time),
			      REAL(pthread_cond_clockwait)(condition, mutex, clock, time));
}

EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
	if (unlikely(libc_layout.has_other_c11))
		return REAL(cnd_wait)(condition, mutex);
	return c11_result(
		CONDITION_WAIT(CALL_cnd_wait, condition, mutex, 0,
			       REAL(pthread_cond_wait)((void *)condition, (void *)mutex)));
}

EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *time)
{
	if (unlikely(libc_layout.has_other_c11))
		return REAL(cnd_timedwait)(condition, mutex, time);
	return c11_result(CONDITION_WAIT(
		CALL_cnd_timedwait, condition, mutex, timeout_at(CLOCK_REALTIME, time),
		REAL(pthread_cond_timedwait)((void *)condition, (void *)mutex, time)));
}

EXPORT int cnd_signal(cnd_t *condition)
{
	return CONDITION_WAKE(CALL_cnd_signal, condition, REAL(cnd_signal)(condition));
}

EXPORT int cnd_broadcast(cnd_t *condition)
{
	return CONDITION_WAKE(CALL_cnd_broadcast, condition, REAL(cnd_broadcast)(condition));
}

EXPORT int cnd_init(cnd_t *condition)
{
	return OBJECT_LIFETIME(CALL_cnd_init, condition, 0, REAL(cnd_init)(condition));
}

EXPORT void cnd_destroy(cnd_t *condition)
{
	REAL(cnd_destroy)(condition);
	call_log_lifetime(CALL_cnd_destroy, condition, 0, CALLER);
}
