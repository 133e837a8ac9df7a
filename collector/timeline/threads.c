/* A thread's life in the replay: its start, its gaps and its end. */
#include "timeline/holds.h"

#include <string.h>

/* A gap is a time in which every live thread is paused. */
static void track_gap(struct replay *replay, uint64_t time)
{
	guint live = g_hash_table_size(replay->threads);
	bool in_gap = replay->gap_begin != UINT64_MAX;
	if (!in_gap && live && live == replay->paused_count) {
		replay->gap_begin = time;
	} else if (in_gap && live > replay->paused_count) {
		replay->totals->recorded_ns -= time - replay->gap_begin;
		replay->gap_begin = UINT64_MAX;
	}
}

static struct thread *thread_new(const struct replay *replay, const struct event *event)
{
	const struct process *process = definitions_process(replay->definitions, event->object);
	const GArray *hosts = replay->run->hosts;
	struct thread *thread = g_new0(struct thread, 1);

	thread->counters = g_new0(struct counter_delta, replay->run->counters->len + 1);
	for (guint i = 0; i < replay->run->counters->len; i++)
		thread->counters[i].value = UNMEASURED;
	thread->host = process->host;
	thread->has_switches = process->host < hosts->len &&
			       g_array_index(hosts, struct run_host, process->host).has_switches;
	thread->told = (struct timeline_thread){
		.index = replay->totals->thread_count,
		.id = event->thread,
		.process = event->object,
		.tid = (uint32_t)event->value,
		.name = process->name,
		.entry_stack = event->stack,
		.selected =
			!replay->selection ||
			g_hash_table_contains(replay->selection, GUINT_TO_POINTER(event->thread)),
		.start = event->time,
		.creator_index = NO_THREAD,
		.states_estimated = !thread->has_switches,
		.switches = UNMEASURED,
		.migrations = UNMEASURED,
		.counters = thread->counters,
		.allocator = {UNMEASURED, UNMEASURED, UNMEASURED},
	};
	thread->cpu = -1;
	thread->running_share = 1;
	thread->usage_due = thread->counters_partial = event->flags & FLAG_CARRIED;
	thread->segments = g_array_new(false, false, sizeof(struct segment));
	thread->clock = g_array_new(false, false, sizeof(struct absence_clock));
	states_begin(thread, event->time);
	return thread;
}

/* Returns the creator if it is still alive. */
static const struct thread *find_creator(struct replay *replay, struct timeline_thread *thread,
					 const struct event *event)
{
	void *key = GUINT_TO_POINTER(event->other);
	const struct thread *creator = g_hash_table_lookup(replay->threads, key);
	const struct ended_thread *ended = g_hash_table_lookup(replay->ended, key);
	uint64_t asked = excess(event->time, event->value_count ? event->values[0] : 0);

	if (!event->other && replay->last_ended.tid == thread->tid && replay->last_ended.tid)
		ended = &replay->last_ended; /* exec */
	if (creator) {
		thread->creator_index = creator->told.index;
		thread->created_at = MAX(asked, creator->told.start);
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
		event->flags & FLAG_CARRIED ? NULL : find_creator(replay, &thread->told, event);

	replay->totals->thread_count++;
	replay->totals->selected_count += thread->told.selected;
	g_hash_table_insert(replay->threads, GUINT_TO_POINTER(event->thread), thread);
	TAILQ_INSERT_TAIL(&replay->live, thread, link);
	track_gap(replay, event->time);
	TELL(replay->starts, &thread->told, thread_start, &thread->told,
	     creator ? &creator->told : NULL);
	return thread;
}

uint64_t threads_abandon_all(struct replay *replay, struct thread *thread, uint64_t time)
{
	waits_abandon(replay, thread, time);
	holds_abandon(replay, thread, time);
	thread->last_operation = time;
	return regions_abandon(replay, thread, time);
}

void threads_pause(struct replay *replay, struct thread *thread, uint64_t time)
{
	threads_abandon_all(replay, thread, time);
	usage_flush(replay, thread, true);
	readings_close(replay, thread, false);
	thread->paused = true;
	replay->paused_count++;
	track_gap(replay, time);
}

void threads_resume(struct replay *replay, struct thread *thread, uint64_t time)
{
	thread->paused = false;
	thread->usage_due = thread->counters_partial = true;
	thread->cpu = -1;
	memset(thread->told_since_usage, 0, sizeof thread->told_since_usage);
	memset(thread->owed, 0, sizeof thread->owed);
	states_begin(thread, time);
	replay->paused_count--;
	track_gap(replay, time);
}

void threads_end(struct replay *replay, struct thread *thread, uint64_t time, bool exited)
{
	struct timeline_thread *told = &thread->told;

	told->end = time;
	told->exited = exited;
	if (thread->paused) {
		replay->paused_count--;
	} else {
		if (exited)
			holds_orphan(thread);
		uint64_t unclosed = threads_abandon_all(replay, thread, time);
		replay->totals->unclosed_regions += exited && told->selected ? unclosed : 0;
		usage_flush(replay, thread, true);
		readings_close(replay, thread, exited);
	}
	TELL(replay->ends, told, thread_end, told);

	struct ended_thread *ended = g_new(struct ended_thread, 1);
	*ended = replay->last_ended = (struct ended_thread){time, told->index, told->tid};
	g_hash_table_insert(replay->ended, GUINT_TO_POINTER(told->id), ended);
	g_hash_table_remove(replay->threads, GUINT_TO_POINTER(told->id));
	replay->thread_cache[told->id % THREAD_CACHE_SIZE] = NULL;
	TAILQ_REMOVE(&replay->live, thread, link);
	track_gap(replay, time);
}

void thread_free(struct thread *thread)
{
	regions_free(thread);
	g_array_unref(thread->segments);
	g_array_unref(thread->clock);
	g_free(thread->latest.counters.values);
	g_free(thread->base.counters.values);
	g_free(thread->counters);
	g_free(thread);
}
