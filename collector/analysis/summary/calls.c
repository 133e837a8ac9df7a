/* How often each call was made, and the slow calls of the allocator. */
#include "analysis/summary/table.h"

static void add_allocation(struct summary *summary, const struct timeline_thread *thread,
			   const struct event *event)
{
	uint32_t stack = sites_same_stack(summary->tables->sites, event->stack);
	void **slot = sites_slot(summary->tables->sites, summary->allocations, stack, event->call);

	if (!*slot) {
		struct allocation_row *row = g_new0(struct allocation_row, 1);
		row->call = event->call;
		row->site.stack = stack;
		g_ptr_array_add(summary->allocations, row);
		*slot = row;
	}
	site_add(&((struct allocation_row *)*slot)->site, thread->index,
		 (uint64_t)MAX(event->value, 0));
}

/* A call counts at its first event. Unlocks and allocations are not all logged or counted. */
static uint64_t calls_in(const struct event *event, enum call_role role)
{
	switch (event->kind) {
	case EVENT_COUNT:
		return role == ROLE_UNLOCK ? 0 : (uint64_t)MAX(event->value, 0);
	case EVENT_CALL:
		return role != ROLE_ALLOCATE;
	case EVENT_WAIT_BEGIN:
		return !(event->flags & FLAG_CARRIED) && role != ROLE_IO;
	case EVENT_ACQUIRE:
		return !(event->flags & (FLAG_CARRIED | FLAG_LATE | FLAG_WAITED)) &&
		       role != ROLE_CONDITION_WAIT;
	default:
		return 0;
	}
}

static void on_event(void *context, const struct timeline_thread *thread, int cpu G_GNUC_UNUSED,
		     const struct event *event)
{
	struct summary *summary = context;
	if (event->call == CALL_none || event->call >= CALL_COUNT)
		return;

	enum call_role role = call_info(event->call)->role;
	summary->calls[event->call] += calls_in(event, role);
	if (role == ROLE_ALLOCATE && event->kind == EVENT_CALL && summary->allocations)
		add_allocation(summary, thread, event);
}

static void on_wait(void *context, const struct wait *wait)
{
	if (call_info(wait->call)->role == ROLE_IO && !wait->carried)
		((struct summary *)context)->calls[wait->call]++;
}

static struct timeline_observer start(struct summary *summary)
{
	if (summary_saw(summary, GROUP_ALLOC))
		summary->allocations = g_ptr_array_new_with_free_func(g_free);
	return (struct timeline_observer){
		.context = summary,
		.event = on_event,
		.event_kinds = EVENT_BIT(EVENT_ACQUIRE) | EVENT_BIT(EVENT_COUNT) |
			       EVENT_BIT(EVENT_CALL) | EVENT_BIT(EVENT_WAIT_BEGIN),
		.wait = on_wait};
}

static int by_time(const void *left, const void *right)
{
	const struct allocation_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return site_compare(&a->site, &b->site);
}

static void finish(void *context)
{
	struct summary *summary = context;
	if (summary->allocations)
		g_ptr_array_sort(summary->allocations, by_time);
}

const struct table calls_table = {start, finish};
