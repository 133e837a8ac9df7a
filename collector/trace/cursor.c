/*
 * Two layers. The stream gives every event from some key on, made safe, and bridges damage. The
 * window on top replays those before its start into a state, and restates that.
 */
#include "trace/event_codec.h"
#include "trace/key.h"
#include "trace/reader.h"

/* Events that are made here, not read, and come before the next one that is. */
struct backlog {
	GArray *events;
	size_t next;
	struct open_state *state; /* which they borrow their values from */
};

struct trace_cursor {
	struct event event;
	uint64_t time, to;
	struct open_state *live; /* told only of starts, ends, pauses and resumes */
	struct event_decoder decoder;
	struct {
		uint64_t object, other;
	} limits[EVENT_KIND_COUNT];
	uint32_t stack_limit;

	struct trace *trace;
	size_t first_block, next_block, last_block;
	uint64_t ordinal; /* that the next block has, unless events are missing */
	uint64_t started; /* threads */
	bool in_gap;
	struct backlog bridge;

	struct backlog window;
	bool backlogged; /* either backlog may have events */
};

static uint64_t reference_limit(const struct trace *trace, enum event_reference reference)
{
	enum definition_kind kind = referred_kind(reference);

	return kind == DEFINITION_KIND_COUNT ? UINT64_MAX
					     : definitions_limit(trace->definitions, kind);
}

static void set_limits(struct trace_cursor *cursor)
{
	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		cursor->limits[kind].object =
			reference_limit(cursor->trace, event_kind_info(kind)->object);
		cursor->limits[kind].other =
			reference_limit(cursor->trace, event_kind_info(kind)->other);
		if (event_has_core(kind))
			cursor->limits[kind].other = TRACE_MAX_CPUS;
	}
	cursor->limits[EVENT_KERNEL_LOST].object = cursor->trace->run->hosts->len;
	cursor->stack_limit = definitions_limit(cursor->trace->definitions, DEFINITION_STACK);
}

static bool admit_start(struct trace_cursor *cursor, const struct event *event)
{
	if (cursor->started >= trace_thread_bound(cursor->trace) ||
	    cursor->live->threads.length >= TRACE_MAX_LIVE_THREADS) {
		trace_note_flaw(cursor->trace, "passes the limit on threads");
		return false;
	}
	cursor->started++;
	open_state_apply_slowly(cursor->live, event);
	return event->thread != 0;
}

static bool admit_change(struct trace_cursor *cursor, struct event *event)
{
	const struct open_thread *thread = open_state_thread(cursor->live, event->thread);

	if (event->kind == EVENT_KERNEL_LOST) {
		event->thread = 0;
		return true;
	}
	if (event->kind == EVENT_THREAD_START)
		return !thread && admit_start(cursor, event);
	if (!thread || (event->kind == EVENT_PAUSE && thread->paused) ||
	    (event->kind == EVENT_RESUME && !thread->paused))
		return false;
	if (event->kind == EVENT_THREAD_END || event->kind == EVENT_PAUSE ||
	    event->kind == EVENT_RESUME) {
		open_state_apply_slowly(cursor->live, event);
		return true;
	}
	return event_is_kept_in_pause(event->kind);
}

/* Makes the event keep the cursor's promises, or refuses it. */
__attribute__((always_inline)) static inline bool admit(struct trace_cursor *cursor,
							struct event *event)
{
	const uint32_t changes = 1U << EVENT_THREAD_START | 1U << EVENT_THREAD_END |
				 1U << EVENT_PAUSE | 1U << EVENT_RESUME | 1U << EVENT_KERNEL_LOST;

	if (G_UNLIKELY(event->kind >= EVENT_KIND_COUNT))
		return false;
	if (G_UNLIKELY(event->object >= cursor->limits[event->kind].object))
		event->object = 0;
	if (G_UNLIKELY(event->other >= cursor->limits[event->kind].other))
		event->other = 0;
	if (G_UNLIKELY(event->stack >= cursor->stack_limit))
		event->stack = 0;
	if (G_UNLIKELY(event->call >= CALL_COUNT))
		event->call = CALL_none;
	if (G_UNLIKELY(event->result > RESULT_FAILED))
		event->result = RESULT_FAILED;
	event->time = cursor->time = MAX(event->time, cursor->time);

	const struct open_thread *thread = open_state_thread(cursor->live, event->thread);
	return G_LIKELY(thread && !thread->paused && !(changes >> event->kind & 1)) ||
	       admit_change(cursor, event);
}

static void backlog_clear(struct backlog *backlog)
{
	g_clear_pointer(&backlog->events, g_array_unref);
	g_clear_pointer(&backlog->state, open_state_free);
	backlog->next = 0;
}

static GArray *backlog_start(struct backlog *backlog, struct open_state *state)
{
	backlog_clear(backlog);
	backlog->state = state;
	return backlog->events = event_array_new();
}

static struct event *backlog_next(struct backlog *backlog)
{
	if (backlog->events && backlog->next < backlog->events->len)
		return event_at(backlog->events, backlog->next++);
	backlog_clear(backlog);
	return NULL;
}

static void enter_gap(struct trace_cursor *cursor, const struct block *block)
{
	trace_note_damage(cursor->trace, block);
	if (cursor->in_gap)
		return;
	GArray *events = backlog_start(&cursor->bridge, NULL);

	cursor->in_gap = true;
	for (const GList *link = cursor->live->threads.head; link; link = link->next)
		open_thread_restate_pause(link->data, cursor->time, events);
}

/* Ends the threads that ended in the gap, starts those that started in it, and resumes. */
static void leave_gap(struct trace_cursor *cursor, struct open_state *state, uint64_t time,
		      GArray *events)
{
	for (const GList *link = cursor->live->threads.head; link; link = link->next) {
		const struct open_thread *thread = link->data;
		struct event end = {.time = time, .thread = thread->id, .kind = EVENT_THREAD_END};

		if (!open_state_thread(state, thread->id))
			g_array_append_val(events, end);
	}
	for (const GList *link = state->threads.head; link; link = link->next) {
		const struct open_thread *thread = link->data;

		if (!open_state_thread(cursor->live, thread->id)) {
			open_thread_restate_latest(thread, LATEST_START, time, events);
			open_thread_restate_pause(thread, time, events);
		}
		open_thread_restate_latest(thread, LATEST_NAME, time, events);
		open_thread_restate_latest(thread, LATEST_IGNORE, time, events);
		if (!thread->paused)
			open_thread_restate_resume(thread, time, events);
	}
}

/* Goes on from this key, if it is sound. */
static bool take_key(struct trace_cursor *cursor, const struct block *block)
{
	struct open_state *state = open_state_new();
	bool intact;
	bool sound = key_apply(state, cursor->trace->fd, block, &intact);

	if (!sound || !intact)
		trace_note_damage(cursor->trace, block);
	if (!sound) {
		open_state_free(state);
		return false;
	}
	GArray *events = backlog_start(&cursor->bridge, state);
	if (cursor->started)
		leave_gap(cursor, state, block->header.first_time, events);
	else
		open_state_restate(state, block->header.first_time, false, events);
	cursor->ordinal = block->header.ordinal;
	cursor->in_gap = false;
	return true;
}

/* False if the block has to be visited again. */
static bool visit_block(struct trace_cursor *cursor, const struct block *block)
{
	const struct block_header *header = &block->header;

	if (header->ordinal < cursor->ordinal) {
		trace_note_damage(cursor->trace, block);
	} else if (header->kind == BLOCK_KEY && (cursor->in_gap || !cursor->started)) {
		take_key(cursor, block);
	} else if (header->ordinal > cursor->ordinal && !cursor->in_gap) {
		enter_gap(cursor, block);
		return false;
	} else if (header->kind == BLOCK_KEY) {
		if (!block_is_intact(cursor->trace->fd, block))
			trace_note_damage(cursor->trace, block);
	} else if (!cursor->in_gap) {
		uint8_t *payload = trace_read_block(cursor->trace, block);

		if (payload)
			event_decoder_start(&cursor->decoder, header, payload);
		else
			enter_gap(cursor, block);
		cursor->ordinal += header->count;
	}
	return true;
}

/* Refills the decoder or the bridge, unless the next block has nothing. False at the end. */
static bool advance(struct trace_cursor *cursor)
{
	struct trace *trace = cursor->trace;

	if (cursor->decoder.payload) {
		bool sound = event_decoder_was_sound(&cursor->decoder);

		event_decoder_clear(&cursor->decoder);
		if (!sound)
			enter_gap(cursor, block_at(trace->layout.blocks, cursor->next_block - 1));
		return true;
	}
	if (cursor->next_block >= cursor->last_block)
		return false;
	const struct block *block = block_at(trace->layout.blocks, cursor->next_block);
	if (!block_has_events(&block->header) || visit_block(cursor, block))
		cursor->next_block++;
	if (trace->progress)
		trace->progress(trace->progress_context,
				(double)(cursor->next_block - cursor->first_block) /
					(double)(cursor->last_block - cursor->first_block));
	return true;
}

static bool stream_next(struct trace_cursor *cursor)
{
	for (;;) {
		const struct event *made = backlog_next(&cursor->bridge);

		if (made)
			cursor->event = *made;
		if (made || event_decoder_next(&cursor->decoder, &cursor->event)) {
			if (admit(cursor, &cursor->event))
				return true;
		} else if (!advance(cursor)) {
			return false;
		}
	}
}

static void find_blocks(struct trace_cursor *cursor, uint64_t from)
{
	const GArray *blocks = cursor->trace->layout.blocks;

	for (; cursor->last_block < blocks->len; cursor->last_block++) {
		const struct block_header *header = &block_at(blocks, cursor->last_block)->header;

		if (block_has_events(header) && header->first_time > cursor->to)
			break;
	}
	for (size_t i = cursor->last_block; i-- > 0;) {
		const struct block *block = block_at(blocks, i);

		if (block->header.kind == BLOCK_KEY && block->header.first_time < from &&
		    take_key(cursor, block)) {
			cursor->first_block = cursor->next_block = i + 1;
			return;
		}
	}
}

/* Leaves in the window's backlog what is open at `from`, then the first event not before it. */
static void seek(struct trace_cursor *cursor, uint64_t from)
{
	struct open_state *state = open_state_new();
	GArray *events = backlog_start(&cursor->window, state);
	bool more;

	while ((more = stream_next(cursor)) && cursor->event.time < from)
		open_state_apply(state, &cursor->event);
	open_state_restate(state, from, false, events);
	if (more)
		g_array_append_val(events, cursor->event);
}

struct trace_cursor *trace_cursor_new(struct trace *trace, uint64_t from, uint64_t to)
{
	struct trace_cursor *cursor = g_new0(struct trace_cursor, 1);

	cursor->trace = trace;
	cursor->time = trace_start_time(trace);
	cursor->to = MIN(to, trace_end_time(trace));
	cursor->live = open_state_new();
	cursor->backlogged = true;
	set_limits(cursor);
	if (from > cursor->to)
		return cursor;
	find_blocks(cursor, from);
	if (from > trace_start_time(trace))
		seek(cursor, from);
	return cursor;
}

__attribute__((noinline)) static const struct event *next_slowly(struct trace_cursor *cursor)
{
	const struct event *event = backlog_next(&cursor->window);

	if (!event && stream_next(cursor))
		event = &cursor->event;
	cursor->backlogged = cursor->window.events || cursor->bridge.events;
	return event;
}

const struct event *trace_cursor_next(struct trace_cursor *cursor)
{
	const struct event *event = &cursor->event;

	if (G_UNLIKELY(cursor->backlogged ||
		       !event_decoder_next(&cursor->decoder, &cursor->event) ||
		       !admit(cursor, &cursor->event)))
		event = next_slowly(cursor);
	if (G_LIKELY(event && event->time <= cursor->to))
		return event;
	if (cursor->trace->progress)
		cursor->trace->progress(cursor->trace->progress_context, 1);
	return NULL;
}

void trace_cursor_free(struct trace_cursor *cursor)
{
	if (!cursor)
		return;
	backlog_clear(&cursor->bridge);
	backlog_clear(&cursor->window);
	event_decoder_clear(&cursor->decoder);
	open_state_free(cursor->live);
	g_free(cursor);
}
