/* Reads the window once, and hands each event to the part of the replay that it concerns. */
#include "timeline/holds.h"

#include <string.h>

_Static_assert(EVENT_KIND_COUNT <= 64, "an observer's event_kinds has a bit for each");

enum hook {
	HOOK_START,
	HOOK_END,
	HOOK_SPAN,
	HOOK_WAIT,
	HOOK_HOLD,
	HOOK_REGION,
	HOOK_EVENT, /* plus the event's kind */
	HOOK_COUNT = HOOK_EVENT + (int)EVENT_KIND_COUNT
};

static bool listens(const struct timeline_observer *observer, unsigned hook)
{
	const bool has[] = {observer->thread_start, observer->thread_end, observer->span,
			    observer->wait,         observer->hold,       observer->region};
	if (hook < HOOK_EVENT)
		return has[hook];
	return observer->event &&
	       (!observer->event_kinds || observer->event_kinds & EVENT_BIT(hook - HOOK_EVENT));
}

/* `room` holds two NULL-ended lists for each hook. */
static void seat_audiences(struct replay *replay, const struct timeline_observer *observers,
			   size_t count, const struct timeline_observer **room)
{
	struct audience *plain[] = {&replay->starts, &replay->ends,  &replay->spans,
				    &replay->waits,  &replay->holds, &replay->regions};
	for (unsigned hook = 0; hook < HOOK_COUNT; hook++) {
		struct audience *audience =
			hook < HOOK_EVENT ? plain[hook] : &replay->events[hook - HOOK_EVENT];
		for (int unselected = 0; unselected < 2; unselected++) {
			audience->lists[unselected] = room;
			for (size_t i = 0; i < count; i++)
				if (listens(&observers[i], hook) &&
				    (!unselected || hook <= HOOK_END || observers[i].all_threads))
					*room++ = &observers[i];
			*room++ = NULL;
		}
	}
}

struct object_state *object_state_new(void)
{
	struct object_state *object = g_new0(struct object_state, 1);
	object->last_wake = NO_WAKE;
	TAILQ_INIT(&object->queued);
	TAILQ_INIT(&object->waiting);
	TAILQ_INIT(&object->woken);
	return object;
}

static inline struct thread *thread_of(struct replay *replay, uint32_t id)
{
	struct thread **cached = &replay->thread_cache[id % THREAD_CACHE_SIZE];
	if (G_UNLIKELY(!*cached || (*cached)->told.id != id))
		*cached = g_hash_table_lookup(replay->threads, GUINT_TO_POINTER(id));
	return *cached;
}

/* For events that a thread stamps itself, so that it must have been running. */
static inline void note_active(struct replay *replay, struct thread *thread,
			       const struct event *event)
{
	if (G_UNLIKELY(event->flags & (FLAG_CARRIED | FLAG_LATE)))
		return;
	if (G_UNLIKELY(thread->state != STATE_RUNNING))
		states_seen_running(replay, thread, event->time);
	thread->last_active = event->time;
}

static void take_kernel_loss(struct replay *replay, const struct event *event)
{
	struct thread *thread;
	replay->totals->lost_kernel_events += (uint64_t)MAX(event->value, 0);
	if (!event->value_count || !event->values[0])
		TAILQ_FOREACH(thread, &replay->live, link)
	if (thread->host == event->object && !thread->paused)
		states_switches_lost(replay, thread, event->time);

	const struct timeline_thread nobody = {.selected = true};
	TELL(replay->events[EVENT_KERNEL_LOST], &nobody, event, NULL, -1, event);
}

static void take_own_event(struct replay *replay, struct thread *thread, const struct event *event)
{
	note_active(replay, thread, event);
	switch (event->kind) {
	case EVENT_WAIT_BEGIN:
		waits_begin(replay, thread, event);
		break;
	case EVENT_WAIT_END:
		waits_end(replay, thread, event);
		break;
	case EVENT_CALL:
		wakes_call(replay, thread, event);
		break;
	case EVENT_REGION_BEGIN:
		regions_begin(thread, event);
		break;
	case EVENT_REGION_END:
		regions_end(replay, thread, event->time);
		break;
	default:
		break;
	}
}

static void take_event(struct replay *replay, struct thread *thread, const struct event *event)
{
	switch (event->kind) {
	case EVENT_WAIT_BEGIN:
	case EVENT_WAIT_END:
	case EVENT_CALL:
	case EVENT_REGION_BEGIN:
	case EVENT_REGION_END:
	case EVENT_MARK:
	case EVENT_VALUE:
	case EVENT_TASK_BEGIN:
	case EVENT_TASK_END:
	case EVENT_SAMPLE:
		take_own_event(replay, thread, event);
		break;
	case EVENT_SWITCH_IN:
		states_switch_in(replay, thread, event);
		break;
	case EVENT_SWITCH_OUT:
		states_switch_out(replay, thread, event);
		break;
	case EVENT_USAGE:
		usage_read(replay, thread, event);
		break;
	case EVENT_COUNTERS:
	case EVENT_ALLOCATOR:
		readings_take(thread, event);
		break;
	case EVENT_LOST:
		replay->totals->lost_events += (uint64_t)MAX(event->value, 0);
		holds_note_loss(thread);
		threads_abandon_all(replay, thread, event->time);
		break;
	case EVENT_STALL:
		replay->totals->stall_ns += (uint64_t)MAX(event->value, 0);
		states_stall(replay, thread, event);
		break;
	case EVENT_PAUSE:
		threads_pause(replay, thread, event->time);
		break;
	default:
		break;
	}
}

static inline void tell_event(struct replay *replay, const struct thread *thread,
			      const struct event *event)
{
	TELL(replay->events[event->kind], &thread->told, event, &thread->told, thread->cpu, event);
}

G_GNUC_NO_INLINE static void take_rare_event(struct replay *replay, struct thread *thread,
					     const struct event *event)
{
	if (event->kind == EVENT_KERNEL_LOST) {
		take_kernel_loss(replay, event);
		return;
	}
	if (thread ? event->kind == EVENT_THREAD_START : event->kind != EVENT_THREAD_START)
		return;
	if (!thread)
		thread = threads_start(replay, event);
	else if (event->kind == EVENT_THREAD_NAME)
		thread->told.name = definitions_string(replay->definitions, event->object);
	else if (event->kind == EVENT_THREAD_END)
		threads_end(replay, thread, event->time, true);
	else if (!thread->paused)
		take_event(replay, thread, event);
	else if (event->kind == EVENT_RESUME)
		threads_resume(replay, thread, event->time);
	else
		return;
	tell_event(replay, thread, event);
	if (event->kind == EVENT_THREAD_END)
		thread_free(thread);
}

static void read_window(struct replay *replay, const struct timeline_filter *filter)
{
	struct trace_cursor *cursor = trace_cursor_new(replay->trace, filter->from, filter->to);
	uint64_t count = 0, last_time = 0;

	for (const struct event *event; (event = trace_cursor_next(cursor));) {
		struct thread *thread = thread_of(replay, event->thread);
		bool acquires = event->kind == EVENT_ACQUIRE;
		count += !(event->flags & FLAG_CARRIED);
		last_time = event->time;
		if (G_UNLIKELY(!(acquires || event->kind == EVENT_RELEASE) || !thread ||
			       thread->paused)) {
			take_rare_event(replay, thread, event);
			continue;
		}
		note_active(replay, thread, event);
		if (acquires)
			holds_acquire(replay, thread, event);
		else
			holds_release(replay, thread, event);
		tell_event(replay, thread, event);
	}
	trace_cursor_free(cursor);
	replay->totals->events = count;
	replay->totals->to = MAX(replay->totals->to, last_time);
}

static void end_window(struct replay *replay)
{
	struct timeline_totals *totals = replay->totals;
	struct thread *thread;

	/* Waits first, while the holders that they blame are all still there. */
	TAILQ_FOREACH(thread, &replay->live, link)
	if (!thread->paused)
		waits_abandon(replay, thread, totals->to);
	while ((thread = TAILQ_FIRST(&replay->live))) {
		threads_end(replay, thread, totals->to, false);
		thread_free(thread);
	}
	/* Until here, recorded_ns has only had the gaps taken from it. */
	totals->recorded_ns += MIN(totals->to, replay->gap_begin) - totals->from;
}

static void replay_clear(struct replay *replay)
{
	for (struct open_hold *hold; (hold = LIST_FIRST(&replay->spare_holds));) {
		LIST_FIRST(&replay->spare_holds) = LIST_NEXT(hold, of_lock);
		g_free(hold);
	}
	for (uint32_t id = 0; id < replay->object_limit; id++)
		g_free(replay->objects[id]);
	g_free(replay->objects);
	g_clear_pointer(&replay->selection, g_hash_table_unref);
	g_hash_table_unref(replay->threads);
	g_hash_table_unref(replay->ended);
	g_hash_table_unref(replay->spliced_stacks);
	g_hash_table_unref(replay->full_stacks);
	g_array_unref(replay->shares);
	g_free(replay->deltas);
}

void timeline_window(const struct trace *trace, const struct timeline_filter *filter,
		     uint64_t *from, uint64_t *to)
{
	uint64_t start = trace_start_time(trace), end = MAX(trace_end_time(trace), start);
	*from = CLAMP(filter->from, start, end);
	*to = CLAMP(filter->to, *from, end);
}

void timeline_replay(struct trace *trace, const struct timeline_filter *filter,
		     const struct timeline_observer *observers, size_t observer_count,
		     struct timeline_totals *totals)
{
	struct timeline_totals unwanted;
	const struct definitions *definitions = trace_definitions(trace);
	uint32_t object_limit = definitions_limit(definitions, DEFINITION_OBJECT);
	struct replay replay = {
		.trace = trace,
		.run = trace_run(trace),
		.definitions = definitions,
		.totals = totals ? totals : &unwanted,
		.selection = selection_new(trace, filter),
		.threads = g_hash_table_new(NULL, NULL),
		.ended = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.gap_begin = UINT64_MAX,
		.objects = g_new0(struct object_state *, object_limit),
		.object_limit = object_limit,
		.spliced_stacks = pair_table_new(g_free),
		.full_stacks = pair_table_new(g_free),
		.shares = g_array_new(false, false, sizeof(struct blame_share)),
		.deltas = g_new0(struct counter_delta, trace_run(trace)->counters->len + 1),
	};
	g_autofree const struct timeline_observer **room =
		g_new(const struct timeline_observer *, (observer_count + 1) * 2 * HOOK_COUNT);

	TAILQ_INIT(&replay.live);
	seat_audiences(&replay, observers, observer_count, room);
	memset(replay.totals, 0, sizeof *replay.totals);
	timeline_window(trace, filter, &replay.totals->from, &replay.totals->to);
	read_window(&replay, filter);
	end_window(&replay);
	replay_clear(&replay);
}
