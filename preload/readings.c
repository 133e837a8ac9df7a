#include "readings.h"

#include "counters.h"
#include "descriptors.h"
#include "log.h"
#include "proc_file.h"
#include "slots.h"

#include <sys/resource.h>

#define NOT_READ UINT64_MAX

_Static_assert((int)COUNTER_MAX_VALUES < STACK_MAX_FRAMES, "a reading fits in the scratch space");

void readings_prepare(void)
{
	descriptors_prepare();
}

void readings_open(struct thread *thread)
{
	if (recording.sandboxed)
		return;
	thread->has_counters = recording.settings.counters.reads_usage;
	int error = recording.settings.counters.event_count ? counters_open(thread) : 0;
	if (error)
		log_notice(thread, NOTICE_NO_COUNTERS, (uint64_t)error);
	/*
	 * With no switch records, only this tells preemption from blocking, and it goes with the
	 * thread.
	 */
	if (!recording.settings.has_switches && descriptors_have_room(1)) {
		int fd = proc_open_schedstat(thread->tid);
		if (fd >= 0)
			thread->schedstat = descriptor_keep(fd);
	}
}

void readings_close(struct thread *self)
{
	counters_close(self);
	descriptor_close(&self->schedstat);
}

void readings_close_inherited(void)
{
	descriptors_close_all();
}

static bool read_usage(struct timespec *cpu, struct rusage *usage)
{
	return !recording.sandboxed &&
	       system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, cpu) == 0 &&
	       system_call(SYS_getrusage, RUSAGE_THREAD, usage) == 0;
}

static void log_usage_as_counters(struct thread *self, uint64_t time)
{
	struct rusage usage = {0};
	struct timespec cpu = {0};

	if (read_usage(&cpu, &usage))
		log_arguments(self, (struct record){.kind = RECORD_COUNTERS, .time = time},
			      self->scratch,
			      usage_reading(self->scratch, timespec_ns(cpu),
					    (uint64_t)(usage.ru_minflt + usage.ru_majflt)));
}

static void log_usage(struct thread *self, int schedstat_fd)
{
	struct rusage usage = {0};
	struct timespec cpu = {0};

	if (!read_usage(&cpu, &usage))
		return;
	uint64_t values[] = {timespec_ns(cpu), NOT_READ, (uint64_t)usage.ru_nvcsw,
			     (uint64_t)usage.ru_nivcsw};
	if (schedstat_fd >= 0)
		proc_read_run_queue_ns(schedstat_fd, &values[1]);
	log_arguments(self, (struct record){.kind = RECORD_USAGE, .time = ticks_now()}, values,
		      COUNT_OF(values));
}

void readings_log_baseline(struct thread *self, bool alone)
{
	int fd = alone ? proc_open_schedstat(self->tid) : -1;
	log_usage(self, fd);
	if (recording.settings.counters.reads_usage)
		log_usage_as_counters(self, ticks_now());
	if (fd >= 0)
		system_call(SYS_close, fd);
}

static void log_counters(struct thread *self, struct thread *owner, bool often, uint64_t time)
{
	size_t length = counters_read(owner, often, self->scratch);

	if (length) {
		log_arguments(self,
			      (struct record){.kind = RECORD_COUNTERS,
					      .time = time,
					      .object = owner == self ? 0 : owner->handle},
			      self->scratch, length);
	} else if (owner == self && !recording.sandboxed) {
		counters_close(self);
		log_record(self, (struct record){.kind = RECORD_NOTICE,
						 .call = NOTICE_COUNTERS_CLOSED,
						 .time = time});
	}
}

static void log_allocator(struct thread *self, const struct thread *owner, uint64_t time)
{
	uint64_t totals[] = {owner->allocator_calls, owner->allocator_bytes,
			     owner->allocator_ticks};
	log_arguments(self,
		      (struct record){.kind = RECORD_ALLOCATOR,
				      .time = time,
				      .object = owner == self ? 0 : owner->handle},
		      totals, COUNT_OF(totals));
}

static void log_totals(struct thread *self, struct thread *owner, bool often, uint64_t time)
{
	if (owner->has_counters && !recording.settings.counters.reads_usage)
		log_counters(self, owner, often, time);
	else if (owner->has_counters && owner == self)
		log_usage_as_counters(self, time);
	if (group_is_on(GROUP_ALLOC))
		log_allocator(self, owner, time);
}

void readings_log_edge(struct thread *self, uint64_t time)
{
	log_totals(self, self, true, time);
}

void readings_log_final(struct thread *self)
{
	log_totals(self, self, false, ticks_now());
	log_usage(self, descriptor_is_ours(self->schedstat) ? self->schedstat.fd : -1);
}

void readings_log_process(struct thread *self)
{
	/* Relaxed: a thread that is just starting has nothing to read yet. */
	uint32_t limit = atomic_load_explicit(&recording.header->slot_limit, memory_order_relaxed);

	readings_log_final(self);
	for (uint32_t index = 0; index < limit && index < SHARED_MAX_SLOTS; index++) {
		struct thread *other = slots_thread(index);
		if (other && other != self && thread_is_valid(other) && !other->exit_rounds)
			log_totals(self, other, false, ticks_now());
	}
}
