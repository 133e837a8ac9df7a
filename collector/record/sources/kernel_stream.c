#include "record/sources/kernel_stream.h"

#include "record/host/blocked_thread.h"
#include "record/host/locked_memory.h"
#include "record/host/machine.h"
#include "record/processes/attach.h"

#include <errno.h>
#include <unistd.h>

enum {
	NO_LOCKED_MEMORY = -1 /* in place of an errno */
};

#define UNINTERRUPTIBLE "prev_state & 2"
#define ATTACH_PATIENCE MILLISECONDS(200)

struct kernel_streams {
	struct kernel_decoder decoder;
	const struct settings *settings;
	struct kernel_target target;
	GPtrArray *streams;
	size_t ring_bytes;
	struct tracepoint switch_tracepoint;
	bool can_sample;
};

static void free_stream(gpointer pointer)
{
	struct core_stream *stream = pointer;
	perf_ring_close(&stream->switches);
	perf_ring_close(&stream->ring);
	queue_clear(&stream->source.queue);
	g_free(stream);
}

void kernel_streams_free(struct kernel_streams *kernel)
{
	if (kernel)
		g_ptr_array_unref(kernel->streams);
	g_free(kernel);
}

/* A small ring still has to hold several samples, so their stacks are cut sooner. */
static uint32_t sample_stack_bytes(const struct kernel_streams *kernel)
{
	return (uint32_t)MIN(SAMPLE_STACK_BYTES, kernel->ring_bytes / 8);
}

static bool wants_switches(const struct kernel_streams *kernel)
{
	return kernel->settings->groups & GROUP_BIT(GROUP_SWITCH);
}

static struct perf_event_attr describe_dummy(const struct kernel_streams *kernel, bool stays_off)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER5,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.disabled = kernel->target.before_exec || stays_off,
		.enable_on_exec = kernel->target.before_exec && !stays_off,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = RECORDING_CLOCK,
	};
}

static struct perf_event_attr describe(const struct kernel_streams *kernel, enum stream_kind kind)
{
	bool samples = kind == STREAM_SAMPLES;
	struct perf_event_attr attributes =
		describe_dummy(kernel, samples ? !kernel->decoder.is_sampling
					       : kind != STREAM_TASKS && kernel->target.paused);

	if (kind == STREAM_WAKES) {
		attributes.type = PERF_TYPE_TRACEPOINT;
		attributes.config = kernel->decoder.wakes.id;
		attributes.sample_period = 1;
		attributes.sample_type |= PERF_SAMPLE_RAW;
		attributes.exclude_kernel = 0;
	} else if (kind == STREAM_BLOCKS) {
		attributes.type = PERF_TYPE_TRACEPOINT;
		attributes.config = kernel->switch_tracepoint.id;
		attributes.sample_period = 1;
		attributes.sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attributes.sample_regs_user = SAMPLE_REGISTERS;
		attributes.sample_stack_user = sample_stack_bytes(kernel) / 4;
		attributes.exclude_kernel = 0;
		attributes.exclude_callchain_user = 1;
	} else if (samples) {
		attributes.config = PERF_COUNT_SW_CPU_CLOCK;
		attributes.sample_period = 1000000000 / kernel->decoder.sink->run->sample_hz;
		attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attributes.sample_regs_user = SAMPLE_REGISTERS;
		attributes.sample_stack_user =
			kernel->settings->stack_depth > 1 ? sample_stack_bytes(kernel) : 8;
	} else {
		attributes.task = attributes.comm = attributes.comm_exec = 1;
		attributes.mmap = attributes.mmap2 = 1;
		/* A second event would take a descriptor for each of its threads and each core. */
		attributes.context_switch = wants_switches(kernel) && kernel->target.is_attached;
	}
	return attributes;
}

static int open_switches(const struct kernel_streams *kernel, struct core_stream *stream,
			 const GArray *tids)
{
	struct perf_event_attr attributes = describe_dummy(kernel, kernel->target.paused);

	if (stream->kind != STREAM_TASKS || !wants_switches(kernel) || kernel->target.is_attached)
		return 0;
	attributes.context_switch = 1;
	int error = perf_ring_open(&stream->switches, attributes, tids, (int)stream->cpu);
	if (!error)
		perf_ring_share(&stream->switches, &stream->ring);
	return error;
}

static int open_on(struct kernel_streams *kernel, enum stream_kind kind, const GArray *tids)
{
	GPtrArray *streams = kernel->streams;
	guint before = streams->len;
	int error = 0;

	for (uint32_t cpu = 0;
	     cpu < run_host(kernel->decoder.sink->run, 0)->cpu_count && (!error || error == ENODEV);
	     cpu++) {
		struct core_stream *stream = g_new(struct core_stream, 1);
		*stream = (struct core_stream){
			.source = {.take = kernel_record_take, .context = &kernel->decoder},
			.cpu = cpu,
			.kind = kind};
		/* ENODEV is for a core that is offline. */
		error = perf_ring_open(&stream->ring, describe(kernel, kind), tids, (int)cpu);
		if (!error && !perf_ring_map(&stream->ring, kernel->ring_bytes))
			error = NO_LOCKED_MEMORY;
		if (!error && kind == STREAM_BLOCKS &&
		    !perf_ring_filter(&stream->ring, UNINTERRUPTIBLE))
			error = EINVAL;
		error = error ?: open_switches(kernel, stream, tids);
		if (error)
			free_stream(stream);
		else
			g_ptr_array_add(streams, stream);
	}
	if (error == ENODEV && streams->len > before)
		return 0;
	if (error)
		g_ptr_array_set_size(streams, (gint)before);
	return error;
}

/*
 * A thread that starts after the listing, and before its creator has the event, never gets it. We
 * cannot tell it from one that has inherited the event, so we start over until none is new.
 */
static int open_on_running(struct kernel_streams *kernel, enum stream_kind kind)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + ATTACH_PATIENCE;
	guint before = kernel->streams->len;

	for (;; g_ptr_array_set_size(kernel->streams, (gint)before)) {
		g_autoptr(GArray) tids = attach_threads(kernel->target.pid);
		int error = open_on(kernel, kind, tids);
		if (error || !attach_has_new_threads(kernel->target.pid, tids))
			return error;
		if (clock_ns(CLOCK_MONOTONIC) > deadline)
			break;
	}
	run_warn(kernel->decoder.sink->run,
		 "Threads kept starting while weft attached, so a few of them may lack switch "
		 "records or samples. Start the program with `weft record` to have them all.");
	return 0;
}

static int open_streams(struct kernel_streams *kernel, enum stream_kind kind)
{
	if (kernel->target.is_attached)
		return open_on_running(kernel, kind);
	g_autoptr(GArray) tids = machine_threads_of(kernel->target.pid);
	return open_on(kernel, kind, tids);
}

static void warn_of_error(struct run *run, const char *missing, int error)
{
	g_autofree char *reason = error == NO_LOCKED_MEMORY
					  ? g_strdup("the allowance of locked memory is used up. "
						     "Stop other profilers, or raise "
						     "`ulimit -l` or kernel.perf_event_mlock_kb")
					  : machine_explain_perf_error(error);
	run_warn(run, "There are no %s: %s.", missing, reason);
}

/* An attached recording takes them where it may, without being asked. */
static void open_wakes(struct kernel_streams *kernel)
{
	struct run *run = kernel->decoder.sink->run;
	bool is_asked_for = run->groups & GROUP_BIT(GROUP_KERNEL);

	run->groups &= ~GROUP_BIT(GROUP_KERNEL);
	if (!is_asked_for && !kernel->target.is_attached)
		return;
	if (tracepoint_find("sched_waking", "pid", &kernel->decoder.wakes) &&
	    open_streams(kernel, STREAM_WAKES) == 0)
		run->groups |= GROUP_BIT(GROUP_KERNEL);
	else if (is_asked_for)
		run_warn(run, "The `kernel` group is off: it needs CAP_PERFMON, and tracefs "
			      "readable at /sys/kernel/tracing.");
	/* Each of these copies a stack, so they have to be asked for. */
	if (is_asked_for && run->groups & GROUP_BIT(GROUP_KERNEL) &&
	    tracepoint_find("sched_switch", "prev_state", &kernel->switch_tracepoint))
		open_streams(kernel, STREAM_BLOCKS);
}

static bool start(struct kernel_streams *kernel)
{
	struct run *run = kernel->decoder.sink->run;
	struct run_host *host = run_host(run, 0);
	bool has_timers = host->has_samples;
	bool wants_samples = run->sample_hz && kernel->settings->sampler != SAMPLER_TIMER;
	int error, sample_error;

	if (!wants_switches(kernel) && !run->sample_hz)
		return false;
	kernel->decoder.is_sampling = !has_timers && !kernel->target.paused;
	/* A job may have a rank on every core. Any other recording leaves half to the next. */
	kernel->ring_bytes =
		locked_memory_ring_size(host->cpu_count * (1 + wants_samples),
					kernel->settings->rank ? MAX(host->cpu_count, 2) : 2);
	for (;; kernel->ring_bytes /= 2) {
		error = open_streams(kernel, STREAM_TASKS);
		sample_error = error || !wants_samples ? 0 : open_streams(kernel, STREAM_SAMPLES);
		if ((error ?: sample_error) != NO_LOCKED_MEMORY ||
		    kernel->ring_bytes <= locked_memory_smallest_ring())
			break;
		g_ptr_array_set_size(kernel->streams, 0);
	}
	if (error || (sample_error && !has_timers))
		warn_of_error(run,
			      !error       ? "CPU samples"
			      : has_timers ? "switch records, and no view of the cores"
					   : "CPU samples and no view of the cores",
			      error ?: sample_error);
	open_wakes(kernel);
	/* Not for samples, where the kernel would signal each one. */
	for (guint i = 0; i < kernel->streams->len; i++) {
		struct core_stream *stream = kernel->streams->pdata[i];
		if (stream->kind == STREAM_TASKS || stream->kind == STREAM_BLOCKS)
			perf_ring_signal_when_filling(&stream->ring);
		perf_ring_signal_when_filling(&stream->switches);
	}
	host->has_switches = wants_switches(kernel) && !error;
	kernel->can_sample = wants_samples && !error && !sample_error;
	host->has_samples |= kernel->can_sample;
	return !error;
}

struct kernel_streams *kernel_streams_open(struct kernel_decoder decoder,
					   const struct settings *settings,
					   struct kernel_target target)
{
	struct kernel_streams *kernel = g_new(struct kernel_streams, 1);

	*kernel = (struct kernel_streams){decoder, settings, target,
					  g_ptr_array_new_with_free_func(free_stream)};
	if (!start(kernel))
		g_clear_pointer(&kernel, kernel_streams_free);
	return kernel;
}

void kernel_streams_drain(struct kernel_streams *kernel, GPtrArray *sources)
{
	for (guint i = 0; kernel && i < kernel->streams->len; i++) {
		struct core_stream *stream = kernel->streams->pdata[i];
		if (perf_ring_drain(&stream->ring, kernel_record_queue, stream))
			kernel_record_queue_overflow(stream);
		g_ptr_array_add(sources, stream);
	}
}

uint64_t kernel_streams_drain_interval(const struct kernel_streams *kernel)
{
	if (!kernel_streams_can_sample(kernel) || !kernel->decoder.is_sampling)
		return UINT64_MAX;
	/* A quarter of the time that one takes to fill. */
	return kernel->ring_bytes / sample_stack_bytes(kernel) *
	       (1000000000 / kernel->decoder.sink->run->sample_hz) / 4;
}

bool kernel_streams_can_sample(const struct kernel_streams *kernel)
{
	return kernel && kernel->can_sample;
}

void kernel_streams_set_sampling(struct kernel_streams *kernel, bool on)
{
	if (!kernel || kernel->decoder.is_sampling == on)
		return;
	kernel->decoder.is_sampling = on;
	for (guint i = 0; i < kernel->streams->len; i++) {
		struct core_stream *stream = kernel->streams->pdata[i];
		if (stream->kind == STREAM_SAMPLES)
			perf_ring_enable(&stream->ring, on);
	}
}

/* Tells which core, if any, the thread is on: for one that was running before the records. */
static void ask_thread(struct kernel_streams *kernel, struct tracked_thread *thread)
{
	if (!kernel->decoder.session->settings.has_switches)
		return;
	struct sink *sink = kernel->decoder.sink;
	int core = thread_core(thread->process->definition.pid, thread->tid);
	bool is_runnable = core >= 0 && (uint32_t)core < run_host(sink->run, 0)->cpu_count;

	/* Of several that are ready on one core, one runs. Its next switch puts that right. */
	for (guint i = 0; is_runnable && i < kernel->streams->len; i++) {
		struct core_stream *stream = kernel->streams->pdata[i];
		if (stream->kind == STREAM_TASKS && stream->cpu == (uint32_t)core &&
		    !stream->running_tid) {
			stream->running_tid = thread->tid;
			thread->on_cpu = true;
		}
	}
	thread->look.blocked_at = is_runnable ? 0 : MAX(sink->time, 1);
	sink_emit(sink,
		  &(struct event){.kind = thread->on_cpu ? EVENT_SWITCH_IN : EVENT_SWITCH_OUT,
				  .thread = thread->id,
				  .other = is_runnable ? (uint32_t)core : 0,
				  .flags = FLAG_CARRIED |
					   (is_runnable && !thread->on_cpu ? FLAG_PREEMPTED : 0)});
}

void kernel_streams_set_paused(struct kernel_streams *kernel, bool paused)
{
	for (guint i = 0; kernel && i < kernel->streams->len; i++) {
		struct core_stream *stream = kernel->streams->pdata[i];
		bool is_traced = stream->kind == STREAM_WAKES || stream->kind == STREAM_BLOCKS;
		perf_ring_enable(is_traced ? &stream->ring : &stream->switches, !paused);
		stream->running_tid = 0;
	}
	if (!kernel || kernel->target.is_attached)
		return;
	kernel->decoder.switches_since =
		paused ? 0 : recording_clock_now(&kernel->decoder.session->clock);
	g_autoptr(GPtrArray) threads = processes_threads(kernel->decoder.processes);
	for (guint i = 0; !paused && i < threads->len; i++) {
		struct tracked_thread *thread = threads->pdata[i];
		thread->on_cpu = false;
		thread->has_run_since_poll = true;
		ask_thread(kernel, thread);
	}
}

void kernel_streams_place_thread(struct kernel_streams *kernel, struct tracked_thread *thread)
{
	for (guint i = 0; kernel && i < kernel->streams->len && !thread->on_cpu; i++) {
		const struct core_stream *stream = kernel->streams->pdata[i];
		if (stream->running_tid != thread->tid ||
		    !kernel->decoder.session->settings.has_switches)
			continue;
		thread->on_cpu = true;
		sink_emit(kernel->decoder.sink, &(struct event){.kind = EVENT_SWITCH_IN,
								.thread = thread->id,
								.other = stream->cpu});
	}
	if (kernel && !thread->on_cpu &&
	    (kernel->target.is_attached ||
	     kernel->decoder.sink->time < kernel->decoder.switches_since))
		ask_thread(kernel, thread);
}
