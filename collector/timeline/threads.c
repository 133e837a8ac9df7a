/* A thread's life in the replay: its start, its gaps and its end. */
#include "timeline/replay.h"

void threads_end_gap(struct replay *replay, uint64_t time)
{
	replay->totals->recorded_ns -= time - replay->live.gap_begin;
	PUBLISH_TO(replay->publisher.gap, true, gap, replay->live.gap_begin, time);
	replay->live.gap_begin = UINT64_MAX;
}

/* A gap is a time in which every live thread is paused. */
static void track_gap(struct replay *replay, uint64_t time)
{
	guint live = g_hash_table_size(replay->live.by_id);
	bool in_gap = replay->live.gap_begin != UINT64_MAX;
	if (!in_gap && live && live == replay->live.paused_count) {
		replay->live.gap_begin = time;
	} else if (in_gap && live > replay->live.paused_count) {
		threads_end_gap(replay, time);
	}
}

void threads_name(const struct replay *replay, struct thread *thread, const char *name)
{
	const struct process *process =
		definitions_process(trace_definitions(replay->trace), thread->info.process);
	bool has_title =
		thread->info.is_main && thread_is_unnamed(name, process) &&
		g_hash_table_contains(replay->live.titled, GUINT_TO_POINTER(thread->info.process));

	thread->info.name = has_title ? process->title : name;
}

static struct thread *thread_new(struct replay *replay, const struct event *event)
{
	const struct process *process =
		definitions_process(trace_definitions(replay->trace), event->object);
	const struct run *run = trace_run(replay->trace);
	struct thread *thread = g_new0(struct thread, 1);

	readings_init(&thread->readings, run);
	thread->publisher = &replay->publisher;
	thread->host = process->host;
	thread->has_switches =
		process->host < run->hosts->len && run_host(run, process->host)->has_switches;
	thread->info = (struct timeline_thread){
		.index = replay->totals->thread_count,
		.id = event->thread,
		.process = event->object,
		.tid = (uint32_t)event->value,

		.entry_stack = event->stack,
		.selected = !replay->live.selection ||
			    g_hash_table_contains(replay->live.selection,
						  GUINT_TO_POINTER(event->thread)),
		.is_main = event->value == process->pid,
		.start = event->time,
		.creator_index = NO_THREAD,
		.states_estimated = !thread->has_switches,
		.switches = UNMEASURED,
		.migrations = UNMEASURED,
		.counters = thread->readings.totals,
		.allocator = {UNMEASURED, UNMEASURED, UNMEASURED},
	};
	threads_name(replay, thread, process->name);
	thread->states.cpu = -1;
	thread->idleness.is_older = event->flags & FLAG_CARRIED;
	thread->usage.running_share = 1;
	thread->usage.stale = thread->readings.counters_partial = event->flags & FLAG_CARRIED;
	thread->usage.segments = g_array_new(false, false, sizeof(struct segment));
	thread->usage.segments_of_all = &replay->live.segment_count;
	thread->off_cpu.totals = g_array_new(false, false, sizeof(struct off_cpu_totals));
	states_begin(thread, event->time);
	return thread;
}

/* Returns the creator if it is still alive. */
static const struct thread *find_creator(struct replay *replay, struct timeline_thread *thread,
					 const struct event *event)
{
	void *key = GUINT_TO_POINTER(event->other);
	const struct thread *creator = g_hash_table_lookup(replay->live.by_id, key);
	const struct thread_exit *ended = exits_find(&replay->exits, event->other);
	uint64_t asked = excess(event->time, event->value_count ? event->values[0] : 0);

	if (!event->other && replay->exits.last.tid == thread->tid && replay->exits.last.tid)
		ended = &replay->exits.last; /* exec */
	if (creator) {
		thread->creator_index = creator->info.index;
		thread->created_at = MAX(asked, creator->info.start);
	} else if (ended) {
		thread->creator_index = ended->index;
		thread->created_at = MIN(asked, ended->time);
	}
	return creator;
}

struct thread *threads_start(struct replay *replay, const struct event *event)
{
	struct thread *thread = thread_new(replay, event);
	const struct thread *creator =
		event->flags & FLAG_CARRIED ? NULL : find_creator(replay, &thread->info, event);

	replay->totals->thread_count++;
	replay->totals->selected_count += thread->info.selected;
	g_hash_table_insert(replay->live.by_id, GUINT_TO_POINTER(event->thread), thread);
	TAILQ_INSERT_TAIL(&replay->live.list, thread, link);
	g_ptr_array_add(replay->live.by_index, thread);
	track_gap(replay, event->time);
	requests_start_thread(&replay->requests, thread);
	PUBLISH(thread, thread_start, &thread->info, creator ? &creator->info : NULL);
	return thread;
}

uint64_t threads_abandon_all(struct replay *replay, struct thread *thread, uint64_t time)
{
	waits_abandon(&replay->waits, thread, time);
	holds_abandon(&replay->holds, thread, time);
	tasks_abandon(&replay->tasks, thread, time);
	requests_abandon(thread);
	team_runs_abandon(thread, time);
	thread->last_operation = time;
	return regions_abandon(thread, time);
}

void threads_pause(struct replay *replay, struct thread *thread, uint64_t time)
{
	threads_abandon_all(replay, thread, time);
	usage_flush(thread, true);
	readings_close(thread, false);
	replay->totals->cut_requests += requests_open_since(&replay->requests, time);
	requests_note_gap(&replay->requests);
	thread->info.seen_until = time;
	thread->paused = true;
	replay->live.paused_count++;
	track_gap(replay, time);
}

void threads_resume(struct replay *replay, struct thread *thread, uint64_t time)
{
	thread->paused = false;
	thread->readings.counters_partial = true;
	thread->states.cpu = -1;
	usage_resume(&thread->usage);
	states_begin(thread, time);
	replay->live.paused_count--;
	track_gap(replay, time);
}

void threads_end(struct replay *replay, struct thread *thread, uint64_t time, bool exited)
{
	struct timeline_thread *info = &thread->info;

	info->end = time;
	info->exited = exited;
	exits_add(&replay->exits, thread);
	if (thread->paused) {
		replay->live.paused_count--;
	} else {
		info->seen_until = time;
		if (exited)
			holds_orphan(thread);
		uint64_t unclosed = threads_abandon_all(replay, thread, time);
		replay->totals->unclosed_regions += exited && info->selected ? unclosed : 0;
		usage_flush(thread, true);
		readings_close(thread, exited);
	}
	info->idle_ns = MIN(excess(thread->idleness.idle_ns, thread->idleness.awake_ns),
			    info->state_ns[STATE_BLOCKED] - info->blocked_ns[WAIT_NONE]);
	background_decide(replay->background, info);
	PUBLISH(thread, thread_end, info);

	g_hash_table_remove(replay->live.by_id, GUINT_TO_POINTER(info->id));
	replay->live.cache[info->id % THREAD_CACHE_SIZE] = NULL;
	TAILQ_REMOVE(&replay->live.list, thread, link);
	replay->live.by_index->pdata[info->index] = NULL;
	track_gap(replay, time);
}

void thread_free(struct thread *thread)
{
	regions_clear(&thread->regions);
	readings_clear(&thread->readings);
	g_array_unref(thread->usage.segments);
	g_array_unref(thread->off_cpu.totals);
	g_free(thread);
}
