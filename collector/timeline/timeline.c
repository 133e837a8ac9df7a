/* Reads the window once, and hands each event to the part of the replay that it concerns. */
#include "timeline/replay.h"
#include "timeline/selection.h"
#include "timeline/wakes.h"

#include <string.h>

static inline struct thread *thread_of(struct replay *replay, uint32_t id)
{
	struct thread **cached = &replay->live.cache[id % THREAD_CACHE_SIZE];
	if (G_UNLIKELY(!*cached || (*cached)->info.id != id))
		*cached = g_hash_table_lookup(replay->live.by_id, GUINT_TO_POINTER(id));
	return *cached;
}

/* For events that a thread stamps itself, so that it must have been running. */
static inline void note_active(struct thread *thread, const struct event *event)
{
	if (G_UNLIKELY(event->flags & (FLAG_CARRIED | FLAG_LATE)))
		return;
	if (G_UNLIKELY(thread->states.now != STATE_RUNNING))
		states_seen_running(thread, event->time);
	thread->states.last_active = event->time;
}

static void take_kernel_loss(struct replay *replay, const struct event *event)
{
	struct thread *thread;
	replay->totals->lost_kernel_events += (uint64_t)MAX(event->value, 0);
	if (!event->value_count || !event->values[0])
		TAILQ_FOREACH(thread, &replay->live.list, link)
	if (thread->host == event->object && !thread->paused)
		states_switches_lost(thread, event->time);

	PUBLISH_TO(replay->publisher.event[EVENT_KERNEL_LOST], true, event, NULL, -1, event);
}

/* The collector makes these up for OpenMP's workers, which may be asleep. */
static bool is_region_ending(const struct event *event)
{
	return event->kind == EVENT_WAIT_BEGIN
		       ? event->call == CALL_omp_idle
		       : event->call == CALL_omp_implicit_barrier && event->result == RESULT_OK;
}

static void take_own_event(struct replay *replay, struct thread *thread, const struct event *event)
{
	if (!is_region_ending(event))
		note_active(thread, event);
	switch (event->kind) {
	case EVENT_WAIT_BEGIN:
		waits_begin(&replay->waits, thread, event);
		break;
	case EVENT_WAIT_END:
		waits_end(&replay->waits, thread, event);
		break;
	case EVENT_SAMPLE:
		requests_sample(thread, event);
		break;
	case EVENT_CALL:
		if (event->call == CALL_omp_parallel || event->call == CALL_omp_parallel_end)
			team_runs_call(thread, event);
		if (call_info(event->call)->role == ROLE_KILL)
			signals_take(&replay->signals, thread, thread_of(replay, event->other),
				     event);
		else if (event->call != CALL_kernel_wake)
			wakes_call(&replay->objects, thread, event);
		else if (thread_of(replay, event->other))
			waits_note_kernel_wake(thread_of(replay, event->other), thread,
					       event->time);
		break;
	case EVENT_SEND:
	case EVENT_RECEIVE:
	case EVENT_CLOSE:
		channels_take(&replay->channels, thread, event);
		break;
	case EVENT_REGION_BEGIN:
		regions_begin(thread, event);
		break;
	case EVENT_REGION_END:
		if (!regions_end(thread, event->time) && thread->info.selected)
			replay->totals->surplus_region_ends++;
		break;
	case EVENT_TASK_BEGIN:
	case EVENT_TASK_END:
		tasks_take(&replay->tasks, thread, event);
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
	case EVENT_SEND:
	case EVENT_RECEIVE:
	case EVENT_CLOSE:
	case EVENT_SAMPLE:
		take_own_event(replay, thread, event);
		break;
	case EVENT_TASK_DEPENDS:
		tasks_take(&replay->tasks, thread, event);
		break;
	case EVENT_COUNT:
		counted_take(&replay->holds.counted, thread, event);
		break;
	case EVENT_SWITCH_IN:
		states_switch_in(thread, event);
		break;
	case EVENT_SWITCH_OUT:
		states_switch_out(thread, event);
		break;
	case EVENT_USAGE:
		states_usage(thread, event);
		break;
	case EVENT_COUNTERS:
	case EVENT_ALLOCATOR:
		readings_take(&thread->readings, event);
		break;
	case EVENT_LOST:
		replay->totals->lost_events += (uint64_t)MAX(event->value, 0);
		holds_note_loss(thread);
		threads_abandon_all(replay, thread, event->time);
		break;
	case EVENT_STALL:
		replay->totals->stall_ns += (uint64_t)MAX(event->value, 0);
		states_stall(thread, event);
		break;
	case EVENT_PAUSE:
		threads_pause(replay, thread, event->time);
		break;
	default:
		break;
	}
}

static inline void publish_event(const struct thread *thread, const struct event *event)
{
	PUBLISH_TO(thread->publisher->event[event->kind], thread->info.selected, event,
		   &thread->info, thread->states.cpu, event);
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
		threads_name(replay, thread,
			     definitions_string(trace_definitions(replay->trace), event->object));
	else if (event->kind == EVENT_THREAD_END)
		threads_end(replay, thread, event->time, true);
	else if (!thread->paused)
		take_event(replay, thread, event);
	else if (event->kind == EVENT_RESUME)
		threads_resume(replay, thread, event->time);
	else
		return;
	publish_event(thread, event);
	if (event->kind == EVENT_THREAD_START)
		signals_note_start(&replay->signals, &thread->info);
	if (event->kind == EVENT_THREAD_END) {
		replay->waits.last_exit = (struct wake_edge){event->time, thread->info.index};
		channels_note_exit(&replay->channels, &thread->info);
		signals_note_exit(&replay->signals, &thread->info);
		thread_free(thread);
	}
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
		note_active(thread, event);
		if (acquires)
			holds_acquire(&replay->holds, thread, event);
		else
			holds_release(&replay->holds, thread, event);
		publish_event(thread, event);
	}
	trace_cursor_free(cursor);
	replay->totals->events = count;
	replay->totals->to = MAX(replay->totals->to, last_time);
}

static void end_window(struct replay *replay)
{
	struct timeline_totals *totals = replay->totals;
	struct thread *thread;

	totals->unanswered = requests_open_since(&replay->requests,
						 totals->from + (totals->to - totals->from) / 2);
	/* Waits first, while the holders that they blame are all still there. */
	TAILQ_FOREACH(thread, &replay->live.list, link)
	if (!thread->paused)
		waits_abandon(&replay->waits, thread, totals->to);
	while ((thread = TAILQ_FIRST(&replay->live.list))) {
		threads_end(replay, thread, totals->to, false);
		thread_free(thread);
	}
	if (replay->live.gap_begin < totals->to)
		threads_end_gap(replay, totals->to);
	/* Until here, recorded_ns has only had the gaps taken from it. */
	totals->recorded_ns += totals->to - totals->from;
}

static void replay_init(struct replay *replay, const struct timeline_filter *filter)
{
	const struct publisher *publisher = &replay->publisher;

	object_table_init(&replay->objects, trace_definitions(replay->trace));
	exits_init(&replay->exits);
	idle_init(&replay->idle, trace_definitions(replay->trace));
	requests_init(&replay->requests, &replay->idle, filter->open_requests, filter->from);
	channels_init(&replay->channels, trace_definitions(replay->trace), &replay->requests);
	signals_init(&replay->signals, trace_definitions(replay->trace));
	task_table_init(&replay->tasks, *publisher->request.lists[0] || *publisher->task.lists[0] ||
						*publisher->task_begin.lists[0]);
	replay->holds.objects = &replay->objects;
	counted_init(&replay->holds.counted);
	holder_stacks_init(&replay->holds.stacks, replay->trace);
	replay->waits = (struct wait_tracker){
		.totals = replay->totals,
		.objects = &replay->objects,
		.exits = &replay->exits,
		.channels = &replay->channels,
		.signals = &replay->signals,
		.idle = &replay->idle,
		.requests = &replay->requests,
		.threads = replay->live.by_index = g_ptr_array_new(),
		.holder_stacks = &replay->holds.stacks,
		.shares = g_array_new(false, false, sizeof(struct blame_share))};
	TAILQ_INIT(&replay->live.list);
	replay->live.by_id = g_hash_table_new(NULL, NULL);
	replay->live.selection = selection_new(replay->trace, filter);
	replay->live.titled = titled_processes(trace_definitions(replay->trace));
	replay->live.gap_begin = UINT64_MAX;
}

static void replay_clear(struct replay *replay)
{
	publisher_clear(&replay->publisher);
	object_table_clear(&replay->objects);
	exits_clear(&replay->exits);
	channels_clear(&replay->channels);
	signals_clear(&replay->signals);
	idle_clear(&replay->idle);
	requests_clear(&replay->requests);
	g_ptr_array_unref(replay->live.by_index);
	background_free(replay->background);
	task_table_clear(&replay->tasks);
	holds_clear(&replay->holds);
	g_array_unref(replay->waits.shares);
	g_hash_table_unref(replay->live.by_id);
	g_hash_table_unref(replay->live.titled);
	g_clear_pointer(&replay->live.selection, g_hash_table_unref);
}

bool timeline_has_samples(const struct trace *trace)
{
	const struct run *run = trace_run(trace);
	for (guint i = 0; i < run->hosts->len; i++)
		if (run_host(run, i)->has_samples)
			return true;
	return false;
}

bool timeline_samples_system_time(const struct trace *trace)
{
	const struct run *run = trace_run(trace);

	for (guint i = 0; i < run->hosts->len; i++)
		if (!run_host(run, i)->samples_system_time)
			return false;
	return run->hosts->len > 0;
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
	struct replay replay = {.trace = trace, .totals = totals ? totals : &unwanted};

	g_autofree struct timeline_observer *all =
		g_new(struct timeline_observer, observer_count + 1);

	replay.background = background_new(trace_definitions(trace));
	all[0] = background_observer(replay.background);
	for (size_t i = 0; i < observer_count; i++)
		all[i + 1] = observers[i];
	publisher_init(&replay.publisher, all, observer_count + 1);
	replay_init(&replay, filter);
	memset(replay.totals, 0, sizeof *replay.totals);
	timeline_window(trace, filter, &replay.totals->from, &replay.totals->to);
	read_window(&replay, filter);
	end_window(&replay);
	replay_clear(&replay);
}
