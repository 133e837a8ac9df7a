#include "record/sources/kernel_records.h"

#include "base/numbers.h"
#include "record/processes/stacks.h"
#include "record/sources/kernel_waits.h"
#include "record/sources/looks.h"
#include "record/sources/samples.h"

#define LONGEST_TICK MILLISECONDS(10)

/* In a queued record, `kind` is the kernel's type, and `object` these ids. */
union task_ids {
	struct {
		uint32_t pid, tid;
	};
	uint64_t both;
};

/* The start of a sample, and the end of every other record. */
struct stamp {
	union task_ids ids;
	uint64_t time;
};

struct task_change {
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct mapping_change {
	union task_ids ids;
	uint64_t start, length, offset, device, inode, generation, protection_and_flags;
	char path[];
};

enum {
	FLAG_SWITCHED_OUT = 1,
	FLAG_STILL_RUNNABLE = 2,
	FLAG_EXEC = 4
};

/*
 * Keeps as arguments the registers and then the kernel's frames, and only as much of the stack as
 * the kernel could copy.
 */
static void queue_sample(struct record_queue *queue, struct record header, const uint64_t *words,
			 size_t count, bool has_chain)
{
	const size_t fixed = 1 + SAMPLE_REGISTER_COUNT + 1;
	const uint64_t *chain = words + 1;
	size_t skipped = has_chain && count ? MIN(words[0], count - 1) + 1 : 0;
	size_t frames = MIN(excess(skipped, 1), MOST_KERNEL_FRAMES);

	words += skipped;
	count -= skipped;
	if (count < fixed || words[0] != PERF_SAMPLE_REGS_ABI_64)
		return;
	size_t stack_words = count > fixed ? MIN(words[count - 1] / 8, count - fixed - 1) : 0;
	header.argument_count = (uint8_t)(SAMPLE_REGISTER_COUNT + frames);
	void *body = queue_add(queue, header, header.argument_count + stack_words)->body;
	body = mempcpy(body, words + 1, SAMPLE_REGISTER_COUNT * sizeof *words);
	memcpy(mempcpy(body, chain, frames * sizeof *words), words + fixed, stack_words * 8);
}

/* An interrupt wakes a thread on behalf of a device or a timer, not of the thread that it stopped.
 */
static void queue_wake(const struct kernel_decoder *decoder, struct record_queue *queue,
		       struct record header, const unsigned char *raw, size_t size)
{
	enum {
		FLAGS_OFFSET = 2,
		IN_HARD_INTERRUPT = 0x08,
		IN_SOFT_INTERRUPT = 0x10
	};
	uint32_t tid;

	raw += sizeof(uint32_t);
	if (size < sizeof(uint32_t) + decoder->wakes.field_offset + sizeof tid ||
	    raw[FLAGS_OFFSET] & IN_HARD_INTERRUPT)
		return;
	memcpy(&tid, raw + decoder->wakes.field_offset, sizeof tid);
	header.flags = raw[FLAGS_OFFSET] & IN_SOFT_INTERRUPT;
	queue_add(queue, header, 1)->body[0] = tid;
}

/* The queued record has the total so far. */
static void queue_loss(struct core_stream *stream, uint64_t total)
{
	struct record header = {.kind = PERF_RECORD_LOST, .time = stream->last_queued_at};

	stream->lost_known = MAX(stream->lost_known, total);
	queue_add(&stream->source.queue, header, 1)->body[0] = stream->lost_known;
}

void kernel_record_queue_overflow(struct core_stream *stream)
{
	uint64_t total = 0;

	if (!perf_ring_count_dropped(&stream->ring, &total) ||
	    !perf_ring_count_dropped(&stream->switches, &total))
		total = stream->lost_announced + 1;
	if (total > stream->lost_known)
		queue_loss(stream, total);
}

void kernel_record_queue(void *core_stream, const struct perf_event_header *record)
{
	struct core_stream *stream = core_stream;
	const struct kernel_decoder *decoder = stream->source.context;
	struct record_queue *queue = &stream->source.queue;
	const uint64_t *body = (const uint64_t *)(record + 1);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	if (record->size < sizeof *record + sizeof(struct stamp))
		return;
	size_t words = (record->size - sizeof *record - sizeof(struct stamp)) / 8;
	const struct stamp *stamp = (const void *)(is_sample ? body : body + words);
	struct record header = {
		.kind = (uint8_t)record->type,
		.object = stamp->ids.both,
		.time = recording_clock_from_kernel(&decoder->session->clock, stamp->time)};

	if (record->type == PERF_RECORD_SWITCH)
		header.flags =
			(record->misc & PERF_RECORD_MISC_SWITCH_OUT ? FLAG_SWITCHED_OUT : 0) |
			(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? FLAG_STILL_RUNNABLE
									    : 0);
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		header.flags = FLAG_EXEC;
	stream->last_queued_at = header.time;
	if (is_sample && stream->kind == STREAM_WAKES)
		queue_wake(decoder, queue, header, (const unsigned char *)(stamp + 1), words * 8);
	else if (is_sample)
		queue_sample(queue, header, (const uint64_t *)(stamp + 1), words,
			     stream->kind == STREAM_BLOCKS);
	else if (record->type == PERF_RECORD_LOST)
		queue_loss(stream, stream->lost_announced += body[1]);
	else
		memcpy(queue_add(queue, header, words)->body, body, words * 8);
}

static void take_switch(struct kernel_decoder *decoder, struct core_stream *stream, uint32_t tid,
			unsigned flags)
{
	struct tracked_thread *thread = processes_find_thread(decoder->processes, tid);
	bool is_in = !(flags & FLAG_SWITCHED_OUT);

	stream->running_tid = is_in ? tid : 0;
	decoder->sink->tallies.switches += is_in;
	decoder->sink->tallies.sampled_switches += is_in && decoder->is_sampling;
	if (!thread)
		return;
	thread->on_cpu = is_in;
	thread->has_run_since_poll = true;
	if (flags == FLAG_SWITCHED_OUT)
		looks_note_block(decoder->looks, thread);
	sink_emit(decoder->sink,
		  &(struct event){.kind = is_in ? EVENT_SWITCH_IN : EVENT_SWITCH_OUT,
				  .thread = thread->id,
				  .other = stream->cpu,
				  .flags = flags & FLAG_STILL_RUNNABLE ? FLAG_PREEMPTED : 0});
	thread->look.exact_stack = 0;
	if (is_in)
		looks_end_wait(decoder->looks, thread);
}

static struct unwind_request user_part_of(const struct record *sample)
{
	const uint64_t *registers = sample->body;

	return (struct unwind_request){
		.start = {registers[SAMPLE_IP], registers[SAMPLE_SP], registers[SAMPLE_FP]},
		.link_register = registers[SAMPLE_LINK],
		.interrupted = true,
		.stack = {registers[SAMPLE_SP], record_tail_words(sample) * 8,
			  record_tail(sample)}};
}

static void take_block(struct kernel_decoder *decoder, uint32_t tid, const struct record *record)
{
	struct tracked_thread *thread = processes_find_thread(decoder->processes, tid);

	if (thread && !decoder->sink->paused && !thread->wait.is_open)
		kernel_waits_take(thread, record->body + SAMPLE_REGISTER_COUNT,
				  record->argument_count - (size_t)SAMPLE_REGISTER_COUNT,
				  user_part_of(record));
}

static void take_sample(struct kernel_decoder *decoder, const struct core_stream *stream,
			uint32_t tid, const struct record *record)
{
	struct tracked_thread *thread = processes_find_thread(decoder->processes, tid);
	if (!thread || decoder->sink->paused || samples_has_timer(thread))
		return;

	uint32_t stack = stacks_of_sample(thread->process, user_part_of(record));
	decoder->sink->tallies.samples++;
	looks_note_sample(decoder->looks, thread, stack);
	samples_emit(decoder->sink, thread, stream->cpu, record->body[SAMPLE_IP], stack, false);
}

/* A soft interrupt carries a thread's own data over the loopback, and may else be anything's. */
static void take_wake(struct kernel_decoder *decoder, uint32_t tid, const struct record *record)
{
	const struct tracked_thread *waker = processes_find_thread(decoder->processes, tid);
	const struct tracked_thread *woken =
		processes_find_thread(decoder->processes, (uint32_t)record->body[0]);

	if (waker && woken && waker != woken &&
	    (!record->flags ||
	     call_info(woken->wait.is_open ? woken->wait.call : woken->look.waits)->role ==
		     ROLE_IO))
		sink_emit(decoder->sink, &(struct event){.kind = EVENT_CALL,
							 .call = CALL_kernel_wake,
							 .thread = waker->id,
							 .other = woken->id});
}

static void take_fork(struct kernel_decoder *decoder, const struct task_change *fork)
{
	struct tracked_process *process =
		processes_find_process(decoder->processes, fork->parent_pid);

	/* It started while we attached, and has been found in /proc since. */
	if (decoder->sink->run->is_attached && processes_find_thread(decoder->processes, fork->tid))
		return;
	if (fork->pid != fork->parent_pid) {
		process = processes_fork(decoder->processes, fork->pid, process);
		if (process->definition.traced)
			watches_add_traced(decoder->watches, fork->pid, false);
		else
			watches_add_candidate(decoder->watches, fork->pid);
	}
	if (process)
		processes_start_thread(decoder->processes, process, fork->tid,
				       processes_find_thread(decoder->processes, fork->parent_tid),
				       decoder->sink->time >= decoder->switches_since);
}

static void take_exit(struct kernel_decoder *decoder, struct core_stream *stream,
		      const struct task_change *exit)
{
	struct tracked_thread *thread = processes_find_thread(decoder->processes, exit->tid);
	struct tracked_process *process = processes_find_process(decoder->processes, exit->pid);

	stream->running_tid = 0;
	if (thread)
		processes_end_thread(decoder->processes, thread);
	if (process && !process->threads.length)
		processes_end_process(decoder->processes, process);
}

static void take_name(struct kernel_decoder *decoder, struct core_stream *stream,
		      const struct record *record)
{
	union task_ids ids = {.both = record->body[0]};
	const char *name = (const char *)(record->body + 1);
	struct tracked_thread *thread = processes_find_thread(decoder->processes, ids.tid);

	if (record->flags & FLAG_EXEC) {
		stream->running_tid = ids.tid;
		processes_exec(decoder->processes, ids.pid, name);
		watches_add_candidate(decoder->watches, ids.pid);
	} else if (thread) {
		processes_name_thread(decoder->processes, thread, name);
	}
}

static void take_mapping(struct kernel_decoder *decoder, const struct mapping_change *mapping)
{
	struct tracked_process *process =
		processes_find_process(decoder->processes, mapping->ids.pid);
	if (!process)
		return;
	if (!process->program && !process->definition.traced && mapping->inode)
		process->program = g_strdup(mapping->path);
	address_space_add_mapping(process->space, mapping->start, mapping->length, mapping->offset,
				  mapping->inode, mapping->path);
	stacks_note_mappings(process, false);
}

static void take_loss(struct kernel_decoder *decoder, const struct core_stream *stream,
		      uint64_t count)
{
	uint64_t were_samples = stream->kind != STREAM_TASKS;

	/* Looks stand in for these, and are marked as sampled. */
	if (stream->kind == STREAM_BLOCKS)
		return;
	sink_emit(decoder->sink, &(struct event){.kind = EVENT_KERNEL_LOST,
						 .other = stream->cpu,
						 .value = (int64_t)count,
						 .values = &were_samples,
						 .value_count = 1});
	/* A mapping may be among them. */
	g_autoptr(GList) processes = were_samples ? NULL : processes_list(decoder->processes);
	for (GList *item = processes; item; item = item->next)
		((struct tracked_process *)item->data)->maps_read_in = 0;
}

/* Sampling resumes at the next tick, or when the thread comes back to the core long after that. */
static void take_unthrottle(struct kernel_decoder *decoder, struct core_stream *stream,
			    uint64_t time)
{
	uint64_t ns = MIN(excess(time, stream->throttled_at), LONGEST_TICK);
	uint64_t missed = ns * decoder->sink->run->sample_hz / 1000000000;

	if (stream->throttled_at && missed)
		take_loss(decoder, stream, missed);
	stream->throttled_at = 0;
}

void kernel_record_take(struct source *source, const struct record *record)
{
	struct kernel_decoder *decoder = source->context;
	struct core_stream *stream = (struct core_stream *)source;
	union task_ids ids = {.both = record->object};

	switch (record->kind) {
	case PERF_RECORD_SWITCH:
		take_switch(decoder, stream, ids.tid, record->flags);
		break;
	case PERF_RECORD_SAMPLE:
		if (stream->kind == STREAM_WAKES)
			take_wake(decoder, ids.tid, record);
		else if (stream->kind == STREAM_BLOCKS)
			take_block(decoder, ids.tid, record);
		else
			take_sample(decoder, stream, ids.tid, record);
		break;
	case PERF_RECORD_FORK:
		take_fork(decoder, (const void *)record->body);
		break;
	case PERF_RECORD_EXIT:
		take_exit(decoder, stream, (const void *)record->body);
		break;
	case PERF_RECORD_COMM:
		take_name(decoder, stream, record);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping(decoder, (const void *)record->body);
		break;
	case PERF_RECORD_LOST:
		take_loss(decoder, stream, record->body[0] - stream->lost_emitted);
		stream->lost_emitted = record->body[0];
		break;
	case PERF_RECORD_THROTTLE:
		stream->throttled_at = record->time;
		run_warn(decoder->sink->run,
			 "The kernel throttled the CPU samples, so some running time is not "
			 "sampled. "
			 "Lower WEFT_SAMPLE_HZ, or raise kernel.perf_event_max_sample_rate.");
		break;
	case PERF_RECORD_UNTHROTTLE:
		take_unthrottle(decoder, stream, record->time);
		break;
	default:
		break;
	}
}
