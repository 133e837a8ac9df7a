#include "trace/verify.h"

#include "trace/definition_codec.h"
#include "trace/event_codec.h"
#include "trace/reader.h"

#include <inttypes.h>

enum {
	PROBLEMS_LISTED = 20
};

struct checked_thread {
	bool paused;
	bool unsure; /* whether it is waiting: events were lost, or left out */
	uint8_t wait_call;
	uint32_t wait_depth; /* a signal handler can wait inside a wait */
};

struct checker {
	struct trace *trace;
	struct verdict *verdict;
	GHashTable *live;    /* struct checked_thread */
	GHashTable *started; /* every thread's number */
	uint64_t time, ordinal;
	bool begun;
	bool after_gap; /* from where nothing can be said of pairing */
};

G_GNUC_PRINTF(2, 3) static void problem(struct checker *checker, const char *format, ...)
{
	if (checker->verdict->problem_count++ >= PROBLEMS_LISTED)
		return;
	va_list arguments;
	va_start(arguments, format);
	g_ptr_array_add(checker->verdict->problems, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

static void event_problem(struct checker *checker, const struct event *event, const char *what)
{
	problem(checker, "the %s event of thread number %u at %" PRIu64 " ns %s",
		event_kind_info(event->kind)->name, event->thread, event->time, what);
}

static bool is_defined(const struct checker *checker, enum definition_kind kind, uint32_t id)
{
	return id == 0 || kind == DEFINITION_KIND_COUNT ||
	       definitions_find(checker->trace->definitions, kind, id);
}

static void check_reference(void *checker, enum definition_kind kind, uint32_t id)
{
	static const char *const names[DEFINITION_KIND_COUNT] = {"string", "frame", "stack",
								 "object", "process"};

	if (!is_defined(checker, kind, id))
		problem(checker, "%s %u is used but not defined", names[kind], id);
}

static void check_definitions(struct checker *checker)
{
	const struct definitions *definitions = checker->trace->definitions;

	for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
		for (uint32_t id = 1; id < definitions_limit(definitions, kind); id++)
			definition_visit_references(definitions, kind, id, check_reference,
						    checker);
}

static void check_fields(struct checker *checker, const struct event *event)
{
	/* Where definitions are known to be lost, saying so again for each event is only noise. */
	if (trace_is_complete(checker->trace))
		event_visit_references(event, check_reference, checker);
	if (event_has_core(event->kind) && event->other >= TRACE_MAX_CPUS)
		event_problem(checker, event, "names a core beyond the limit");
	if (event->kind == EVENT_KERNEL_LOST && event->object >= checker->trace->run->hosts->len)
		event_problem(checker, event, "names a host that the run lacks");
	if (event->value < 0 && (event->kind == EVENT_COUNT || event->kind == EVENT_SAMPLE ||
				 event->kind == EVENT_LOST || event->kind == EVENT_STALL ||
				 event->kind == EVENT_KERNEL_LOST))
		event_problem(checker, event, "has a negative amount");
}

static void start_thread(struct checker *checker, const struct event *event)
{
	void *key = GUINT_TO_POINTER(event->thread);

	if (checker->verdict->threads >= trace_thread_bound(checker->trace) ||
	    g_hash_table_size(checker->live) >= TRACE_MAX_LIVE_THREADS) {
		event_problem(checker, event, "passes the limit on threads");
		return;
	}
	if (event->thread == 0 || !g_hash_table_add(checker->started, key))
		event_problem(checker, event, "takes a number that is not free");
	struct checked_thread *thread = g_new0(struct checked_thread, 1);
	thread->unsure = event->flags & FLAG_CARRIED;
	g_hash_table_insert(checker->live, key, thread);
	checker->verdict->threads++;
}

static void end_wait(struct checker *checker, struct checked_thread *thread,
		     const struct event *event)
{
	if (thread->wait_depth == 0 && !thread->unsure)
		event_problem(checker, event, "ends a wait that never began");
	else if (thread->wait_depth > 0 && thread->wait_call != CALL_none &&
		 thread->wait_call != event->call)
		event_problem(checker, event, "ends a wait that began in another call");
	thread->wait_depth -= thread->wait_depth > 0;
	thread->wait_call = CALL_none;
}

static void check_pairing(struct checker *checker, const struct event *event)
{
	void *key = GUINT_TO_POINTER(event->thread);
	struct checked_thread *thread = g_hash_table_lookup(checker->live, key);

	if (event->kind == EVENT_THREAD_START) {
		start_thread(checker, event);
	} else if (!thread) {
		event_problem(checker, event, "is outside the thread's life");
	} else if (event->kind == EVENT_THREAD_END) {
		checker->verdict->unfinished_waits += thread->wait_depth > 0;
		g_hash_table_remove(checker->live, key);
	} else if (event->kind == EVENT_RESUME) {
		if (!thread->paused)
			event_problem(checker, event, "follows no pause");
		thread->paused = false;
	} else if (thread->paused && !event_is_kept_in_pause(event->kind)) {
		event_problem(checker, event, "is inside a pause");
	} else if (event->kind == EVENT_PAUSE || event->kind == EVENT_LOST) {
		*thread = (struct checked_thread){.paused = event->kind == EVENT_PAUSE,
						  .unsure = true};
	} else if (event->kind == EVENT_WAIT_BEGIN) {
		thread->wait_depth++;
		thread->wait_call = event->call;
	} else if (event->kind == EVENT_WAIT_END) {
		end_wait(checker, thread, event);
	}
}

static void check_event(struct checker *checker, const struct event *event)
{
	if (event->kind >= EVENT_KIND_COUNT) {
		checker->verdict->unknown_events++;
		return;
	}
	checker->verdict->events += !(event->flags & FLAG_CARRIED);
	check_fields(checker, event);
	if (event->kind == EVENT_LOST)
		checker->verdict->lost_events += (uint64_t)event->value;
	if (event->kind == EVENT_KERNEL_LOST)
		checker->verdict->lost_kernel_events += (uint64_t)event->value;
	else if (!checker->after_gap)
		check_pairing(checker, event);
}

static void check_order(struct checker *checker, const struct block *block)
{
	const struct block_header *header = &block->header;
	bool opens_excerpt = !checker->begun && header->kind == BLOCK_KEY;

	if (header->ordinal != checker->ordinal && !opens_excerpt) {
		problem(checker, "events are missing or repeated before byte %" PRIu64,
			block->offset);
		checker->after_gap = true;
	}
	if (header->first_time < checker->time ||
	    header->last_time > trace_end_time(checker->trace))
		problem(checker, "the block at byte %" PRIu64 " is out of time order",
			block->offset);
	checker->ordinal = header->ordinal + (header->kind == BLOCK_EVENTS ? header->count : 0);
	checker->time = header->first_time;
}

/* A key in the middle must list the very threads that the events before it left alive. */
static void check_events(struct checker *checker, const struct block *block,
			 struct event_decoder *decoder)
{
	bool restates = block->header.kind == BLOCK_KEY && checker->begun;
	uint64_t starts = 0, strangers = 0;
	struct event event;

	while (event_decoder_next(decoder, &event)) {
		checker->time = event.time;
		if (!restates) {
			check_event(checker, &event);
		} else if (event.kind == EVENT_THREAD_START) {
			starts++;
			strangers += !g_hash_table_contains(checker->live,
							    GUINT_TO_POINTER(event.thread));
		}
	}
	if (restates && !checker->after_gap &&
	    (strangers || starts != g_hash_table_size(checker->live)))
		problem(checker, "the key at byte %" PRIu64 " disagrees with the events before it",
			block->offset);
}

static void check_block(struct checker *checker, const struct block *block)
{
	struct event_decoder decoder = {0};
	uint8_t *payload = trace_read_block(checker->trace, block);

	check_order(checker, block);
	if (payload) {
		event_decoder_start(&decoder, &block->header, payload);
		check_events(checker, block, &decoder);
	}
	if (!payload || !event_decoder_was_sound(&decoder)) {
		trace_note_damage(checker->trace, block);
		checker->after_gap = true;
	}
	checker->begun = true;
	event_decoder_clear(&decoder);
}

static void count_unfinished(void *key G_GNUC_UNUSED, void *thread, void *verdict)
{
	((struct verdict *)verdict)->unfinished_waits +=
		((struct checked_thread *)thread)->wait_depth > 0;
}

void trace_verify(struct trace *trace, struct verdict *verdict)
{
	const GArray *blocks = trace->layout.blocks;
	struct checker checker = {
		.trace = trace,
		.verdict = verdict,
		.live = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.started = g_hash_table_new(NULL, NULL),
		.time = trace_start_time(trace),
	};

	*verdict = (struct verdict){
		.problems = g_ptr_array_new_with_free_func(g_free),
	};
	if (trace_is_complete(trace))
		check_definitions(&checker);
	for (size_t i = 0; i < blocks->len; i++) {
		if (block_has_events(&block_at(blocks, i)->header))
			check_block(&checker, block_at(blocks, i));
		if (trace->progress)
			trace->progress(trace->progress_context, (double)(i + 1) / blocks->len);
	}
	if (trace->damage) {
		g_ptr_array_insert(verdict->problems, 0, g_strdup(trace->damage));
		verdict->problem_count++;
	}
	g_hash_table_foreach(checker.live, count_unfinished, verdict);
	g_hash_table_unref(checker.live);
	g_hash_table_unref(checker.started);
}

void verdict_clear(struct verdict *verdict)
{
	g_clear_pointer(&verdict->problems, g_ptr_array_unref);
}
