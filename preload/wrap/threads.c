/*
 * Starting, joining and naming threads.
 *
 * The creator sets up the new thread's slot and counters while that thread waits at a gate.
 * Opening a counter takes the lowest free descriptor for a moment, and this way the creator's
 * next open() cannot meet it.
 */
#include "c11.h"
#include "call.h"
#include "log.h"
#include "readings.h"
#include "real.h"
#include "sampler.h"
#include "slots.h"
#include "stack.h"
#include "thread_life.h"
#include "wait.h"

enum gate {
	GATE_SHUT,
	GATE_AWAITED,
	GATE_OPEN
};

static void pass_gate(struct thread *self, uint64_t entry_sp)
{
	uint32_t gate = GATE_SHUT;

	/* Acquire, with the creator's release: all that it has set up is there. */
	while (atomic_compare_exchange_strong(&self->start.gate, &gate, GATE_AWAITED) ||
	       gate == GATE_AWAITED)
		system_call(SYS_futex, &self->start.gate, FUTEX_WAIT_PRIVATE, GATE_AWAITED, NULL);
	stack_note_created(entry_sp, self->start.stack_bytes);
	thread_install(self);
	self->start.in_image = 0;
	sampler_start(self, true);
}

/* The routine is called last, so that no frame of ours stays below it. */
static void *start_posix(void *thread)
{
	struct thread *self = thread;
	pass_gate(self, (uintptr_t)CALLER_SP);
	return ((void *(*)(void *))self->start.routine)(self->start.argument);
}

static int start_c11(void *thread)
{
	struct thread *self = thread;
	pass_gate(self, (uintptr_t)CALLER_SP);
	return ((thrd_start_t)self->start.routine)(self->start.argument);
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	size_t bytes = 0;

	/* Attributes with no size set report the default one. */
	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ? attributes : &defaults, &bytes);
	pthread_attr_destroy(&defaults);
	return bytes;
}

static struct thread *prepare_child(enum call call, void *routine, void *argument,
				    const pthread_attr_t *attributes)
{
	struct thread *child = thread_current(GROUP_THREAD) ? slots_claim() : NULL;
	if (!child)
		return NULL;
	child->start.routine = routine;
	child->start.argument = argument;
	child->start.stack_bytes = stack_size_of(attributes);
	child->start.in_image = recording.image;
	thread_log_create(call, (uintptr_t)routine);
	return child;
}

static void release_child(struct thread *child, pthread_t *handle)
{
	clockid_t clock = 0;

	/* A thread's CPU clock is named after its tid. */
	pthread_getcpuclockid(child->handle, &clock);
	child->tid = (uint32_t) ~(clock >> 3);
	*handle = child->handle;
	sampler_reclaim_signal();
	thread_guard(child, UINT64_MAX);
	thread_announce(child, ORIGIN_CREATED, current_thread->slot ? current_thread : NULL);
	readings_open(child);
	if (recording.pid_namespace)
		log_request(child, REQUEST_CATCH_UP);
	thread_leave(child);
	if (atomic_exchange_explicit(&child->start.gate, GATE_OPEN, memory_order_release) ==
	    GATE_AWAITED)
		system_call(SYS_futex, &child->start.gate, FUTEX_WAKE_PRIVATE, 1);
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
			  void *(*routine)(void *), void *argument)
{
	struct thread *child =
		prepare_child(CALL_pthread_create, (void *)routine, argument, attributes);
	int error = REAL(pthread_create)(child ? &child->handle : handle, attributes,
					 child ? start_posix : routine, child ? child : argument);

	if (child && error == 0)
		release_child(child, handle);
	else if (child)
		slots_give_back(child);
	return error;
}

EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
	struct thread *child = prepare_child(CALL_thrd_create, (void *)routine, argument, NULL);
	int status = REAL(thrd_create)(child ? &child->handle : handle, child ? start_c11 : routine,
				       child ? child : argument);

	if (child && status == thrd_success)
		release_child(child, handle);
	else if (child)
		slots_give_back(child);
	return status;
}

#define JOIN(call, handle, timeout, real_call)                                                     \
	({                                                                                         \
		uint32_t ticket = wait_begin(call,                                                 \
					     (struct wait_details){.object = (void *)(handle),     \
								   .timeout_ns = (timeout)},       \
					     CALLER);                                              \
		int error = (real_call);                                                           \
		wait_end(ticket, result_of_error(error));                                          \
		error;                                                                             \
	})

EXPORT int pthread_join(pthread_t handle, void **value)
{
	return JOIN(CALL_pthread_join, handle, 0, REAL(pthread_join)(handle, value));
}

EXPORT int pthread_timedjoin_np(pthread_t handle, void **value, const struct timespec *time)
{
	return JOIN(CALL_pthread_timedjoin_np, handle, timeout_at(CLOCK_REALTIME, time),
		    REAL(pthread_timedjoin_np)(handle, value, time));
}

EXPORT int pthread_clockjoin_np(pthread_t handle, void **value, clockid_t clock,
				const struct timespec *time)
{
	return JOIN(CALL_pthread_clockjoin_np, handle, timeout_at(clock, time),
		    REAL(pthread_clockjoin_np)(handle, value, clock, time));
}

EXPORT int thrd_join(thrd_t handle, int *value)
{
	return JOIN(CALL_thrd_join, handle, 0, REAL(thrd_join)(handle, value));
}

EXPORT int pthread_tryjoin_np(pthread_t handle, void **value)
{
	int error = REAL(pthread_tryjoin_np)(handle, value);
	if (error == 0)
		call_log(CALL_pthread_tryjoin_np, (void *)handle, 0, RESULT_OK, CALLER);
	else if (error == EBUSY)
		call_note(CALL_pthread_tryjoin_np, NULL, RESULT_BUSY);
	return error;
}

/* Logged first: afterwards the handle may be another thread's. */
#define ON_THREAD(name)                                                                            \
	EXPORT int name(pthread_t handle)                                                          \
	{                                                                                          \
		call_log(CALL_##name, (void *)handle, 0, RESULT_OK, CALLER);                       \
		return REAL(name)(handle);                                                         \
	}

ON_THREAD(pthread_detach)
ON_THREAD(thrd_detach)
ON_THREAD(pthread_cancel)

EXPORT int pthread_setname_np(pthread_t handle, const char *name)
{
	int error = REAL(pthread_setname_np)(handle, name);
	struct thread *self = error == 0 ? thread_enter(GROUP_THREAD) : NULL;

	if (self) {
		log_text(
			self,
			(struct record){.kind = RECORD_NAME, .time = ticks_now(), .object = handle},
			name);
		thread_leave(self);
	}
	return error;
}
