#include "thread_life.h"

#include "held.h"
#include "log.h"
#include "readings.h"
#include "sampler.h"
#include "wait.h"

void thread_log_create(enum call call, uint64_t entry)
{
	struct thread *self = thread_enter(GROUP_THREAD);
	if (!self)
		return;
	log_record(self, (struct record){.kind = RECORD_CREATE,
					 .call = (uint8_t)call,
					 .time = ticks_now(),
					 .object = entry});
	thread_leave(self);
}

/* The state outlives this: allocators still take locks, until the collector sees the thread gone.
 */
void thread_exiting(void *value)
{
	struct thread *self = current_thread;

	/* Its last act was a vfork. */
	if (self->suspended_image)
		thread_adopt();
	/* Come again in the last round, after the destructors of the program's own keys. */
	if (thread_is_valid(self) && ++self->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
		wait_close_at_exit(self);
		pthread_setspecific(thread_exit_key, value);
		return;
	}
	if (!thread_is_valid(self) || !thread_guard(self, UINT64_MAX))
		return;
	sampler_stop(self);
	held_log_all(self);
	if (!recording.settings.has_kernel_stream)
		thread_log_own_name(self);
	readings_log_final(self);
	readings_close(self);
	log_record(self, (struct record){.kind = RECORD_EXIT, .time = ticks_now()});
	/* Relaxed: thread_leave() releases it. */
	atomic_store_explicit(&self->slot->exiting, 1, memory_order_relaxed);
	thread_leave(self);
}
