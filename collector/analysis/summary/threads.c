#include "analysis/summary/table.h"
#include "timeline/gaps.h"

static void thread_row_free(void *pointer)
{
	struct thread_row *row = pointer;
	if (row)
		g_free(row->activity.counters);
	g_free(row);
}

static void on_start(void *context, const struct timeline_thread *thread,
		     const struct timeline_thread *creator G_GNUC_UNUSED)
{
	struct summary *summary = context;
	struct thread_row *row = g_new0(struct thread_row, 1);

	activity_init(summary, &row->activity);
	if (thread->index >= summary->all_threads->len)
		g_ptr_array_set_size(summary->all_threads, (gint)thread->index + 1);
	summary->all_threads->pdata[thread->index] = row;
}

static void note_stack(struct summary *summary, const struct timeline_thread *thread,
		       uint32_t number)
{
	struct thread_row *row = summary->all_threads->pdata[thread->index];
	if (row->first_stack)
		return;
	const struct stack *stack = definitions_stack(trace_definitions(summary->trace), number);
	if (stack->extent == STACK_WHOLE && stack->depth)
		row->first_stack = number;
}

static void on_sample(void *context, const struct timeline_thread *thread, int cpu G_GNUC_UNUSED,
		      const struct event *event)
{
	note_stack(context, thread, event->stack);
}

static void on_wait(void *context, const struct wait *wait)
{
	note_stack(context, wait->thread, wait->stack);
}

static void on_span(void *context, const struct span *span)
{
	struct summary *summary = context;
	struct thread_row *row = summary->all_threads->pdata[span->thread->index];

	if (span->state == STATE_RUNNING &&
	    (span->wait_class == WAIT_LOCK || call_spins(span->call)))
		row->activity.spinning_ns += span->end - span->begin;
	else if (span->state == STATE_BLOCKED && span->idle)
		row->activity.idle_by_class[span->wait_class] += span->end - span->begin;
}

static void on_gap(void *context, uint64_t begin, uint64_t end)
{
	gaps_add(((struct summary *)context)->gaps, begin, end);
}

static void on_end(void *context, const struct timeline_thread *thread)
{
	struct summary *summary = context;
	struct thread_row *row = summary->all_threads->pdata[thread->index];
	struct activity *activity = &row->activity;

	row->index = thread->index;
	row->process = thread->process;
	row->tid = thread->tid;
	row->name = thread->name;
	row->entry_stack = thread->entry_stack;
	row->start = thread->start;
	row->seen_until = thread->seen_until;
	row->end = thread->end;
	row->exited = thread->exited;

	memcpy(activity->state_ns, thread->state_ns, sizeof(activity->state_ns));
	memcpy(activity->blocked_ns, thread->blocked_ns, sizeof(activity->blocked_ns));
	activity->lifetime_ns = thread_recorded_ns(thread);
	activity->idle_ns = thread->idle_ns;
	activity->states_estimated = thread->states_estimated;
	activity->switches = thread->switches;
	activity->migrations = thread->migrations;
	activity->allocator = thread->allocator;
	counters_add(summary, activity->counters, thread->counters, true);
	if (thread->selected)
		g_ptr_array_add(summary->threads, row);
}

static struct timeline_observer start(struct summary *summary)
{
	summary->all_threads = g_ptr_array_new_with_free_func(thread_row_free);
	summary->threads = g_ptr_array_new();
	return (struct timeline_observer){.context = summary,
					  .thread_start = on_start,
					  .event = on_sample,
					  .event_kinds = EVENT_BIT(EVENT_SAMPLE),
					  .wait = on_wait,
					  .span = on_span,
					  .thread_end = on_end,
					  .gap = on_gap};
}

static int by_index(const void *left, const void *right)
{
	const struct thread_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return compare_numbers(a->index, b->index);
}

static void finish(void *context)
{
	struct summary *summary = context;

	g_ptr_array_sort(summary->threads, by_index);
	activity_init(summary, &summary->activity);
	for (guint i = 0; i < summary->threads->len; i++) {
		const struct thread_row *row = summary->threads->pdata[i];
		activity_add(summary, &summary->activity, &row->activity, i == 0);
	}
	pools_gather(summary);
}

const struct table threads_table = {start, finish};
