#include "record/sources/samples.h"

#include "record/processes/stacks.h"
#include "record/sources/slots.h"

#define TIME_TO_START MILLISECONDS(5)

static uint64_t period_of(const struct sink *sink)
{
	return 1000000000 / MAX(sink->run->sample_hz, 1);
}

void samples_emit(struct sink *sink, const struct tracked_thread *thread, uint32_t core,
		  uint64_t ip, uint32_t stack, bool is_system)
{
	sink->tallies.library_samples +=
		!is_system && module_is_weft(stacks_locate(thread->process, ip).module);
	sink_emit(sink, &(struct event){.kind = EVENT_SAMPLE,
					.thread = thread->id,
					.other = core,
					.stack = stack,
					.flags = is_system ? FLAG_SYSTEM : 0,
					.value = (int64_t)period_of(sink)});
}

/* A long system call is one record. It becomes several samples, so that all weigh the same. */
void samples_take_timed(struct sink *sink, struct tracked_thread *thread,
			const struct record *record)
{
	uint64_t sp = record_argument(record, SAMPLE_ARGUMENT_SP),
		 core = record_argument(record, SAMPLE_ARGUMENT_CORE), period = period_of(sink);

	if (sink->paused || !sink->run->sample_hz || core >= run_host(sink->run, 0)->cpu_count)
		return;
	uint32_t stack = stacks_of_sample(
		thread->process,
		(struct unwind_request){
			.start = {record_argument(record, SAMPLE_ARGUMENT_IP), sp,
				  record_argument(record, SAMPLE_ARGUMENT_FP)},
			.link_register = record_argument(record, SAMPLE_ARGUMENT_LINK),
			.interrupted = true,
			.stack = {sp, record_tail_words(record) * 8, record_tail(record)}});
	/* A damaged record may claim more than there has been time for. */
	uint64_t ns = MIN(record->object, sink->time + 2 * period - thread->sampled_until);

	thread->sampled_until = sink->time;
	sink->tallies.samples++;
	for (uint64_t count = (ns + period / 2) / period; count; count--)
		samples_emit(sink, thread, (uint32_t)core,
			     record_argument(record, SAMPLE_ARGUMENT_IP), stack,
			     record->flags & FLAG_SYSTEM);
}

bool samples_has_timer(const struct tracked_thread *thread)
{
	/* Relaxed: a plain flag. */
	return thread->slot &&
	       atomic_load_explicit(&thread->slot->shared->has_timer, memory_order_relaxed);
}

bool samples_lack_timers(const struct process_table *processes, uint64_t now)
{
	g_autoptr(GPtrArray) threads = processes_threads(processes);
	bool is_lacking = false;

	for (guint i = 0; i < threads->len; i++) {
		struct tracked_thread *thread = threads->pdata[i];
		if (samples_has_timer(thread) || !thread->timer_expected_by)
			thread->timer_expected_by = now + TIME_TO_START;
		is_lacking |= now > thread->timer_expected_by;
	}
	return is_lacking;
}
