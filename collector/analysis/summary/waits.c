/* Waits for anything but a lock, by call site: a condition may be made for one wait alone. */
#include "analysis/summary/table.h"

/* Past this many rows, wakers are told apart by stack alone: a program may join a million. */
enum {
	MOST_WAKERS_BY_THREAD = 64
};

struct waits {
	struct summary *summary;
	GHashTable *cut_waits;
	GHashTable *last_yields; /* struct wait_row, by thread index */
};

static void wait_row_free(void *pointer)
{
	struct wait_row *row = pointer;
	histogram_clear(&row->waits);
	rows_free(row->wakers);
	g_free(row);
}

static struct wait_row *row_of(struct summary *summary, const struct wait *wait)
{
	uint32_t stack = sites_same_stack(summary->tables->sites, wait->stack);
	void **slot = sites_slot(summary->tables->sites, summary->waits, stack, wait->call);

	if (!*slot) {
		struct wait_row *row = g_new0(struct wait_row, 1);
		row->call = wait->call;
		row->class = wait->class;
		row->site.stack = stack;
		row->object = wait->object;
		g_ptr_array_add(summary->waits, row);
		*slot = row;
	}
	return *slot;
}

static void on_wait(void *context, const struct wait *wait)
{
	struct waits *waits = context;
	if (wait->class == WAIT_LOCK || wait->class == WAIT_WEFT || wait->for_gil)
		return;

	struct wait_row *row = row_of(waits->summary, wait);
	uint64_t ns = wait->end - wait->begin;

	site_add(&row->site, wait->thread->index, ns);
	row->idle_ns += wait->idle ? ns : 0;
	row->ns_estimated |= wait->sampled;
	if (pieces_add_wait(waits->cut_waits, &row->waits, wait)) {
		row->site.count--;
		row->unfinished -= row->unfinished > 0;
	}
	row->site.count += wait->calls - 1;
	if (wait->class == WAIT_YIELD)
		g_hash_table_insert(waits->last_yields, GUINT_TO_POINTER(wait->thread->index), row);
	row->many_objects |= row->object != wait->object;
	row->unfinished += wait->unfinished;
	row->timeouts += !wait->unfinished && wait->result == RESULT_TIMED_OUT;
	if (wait->waker_index == NO_THREAD)
		return;

	if (wait->releaser_index != NO_THREAD)
		row->mutex_wait_ns += excess(wait->release_time, wait->wake_time);

	bool crowded = row->wakers && row->wakers->len >= MOST_WAKERS_BY_THREAD;
	site_add(sites_row(waits->summary->tables->sites, &row->wakers, wait->waker_stack,
			   crowded ? NO_THREAD : wait->waker_index),
		 wait->waker_index, ns);
}

/* The first release counted a flood of yields without timing it. They are like those before. */
static void on_counted(void *context, const struct counted *counted)
{
	struct waits *waits = context;
	if (call_info(counted->call)->role != ROLE_YIELD)
		return;

	struct wait_row *row =
		g_hash_table_lookup(waits->last_yields, GUINT_TO_POINTER(counted->thread->index));
	if (!row)
		return;
	double ns = (double)counted->count * (double)row->site.ns / (double)MAX(row->site.count, 1);
	row->site.ns += (uint64_t)MIN(ns, (double)(counted->end - counted->begin));
	row->site.count += counted->count;
	row->ns_estimated = true;
}

static struct timeline_observer start(struct summary *summary)
{
	struct waits *waits = g_new(struct waits, 1);

	*waits = (struct waits){summary, pair_table_new(g_free), g_hash_table_new(NULL, NULL)};
	summary->waits = g_ptr_array_new_with_free_func(wait_row_free);
	return (struct timeline_observer){.context = waits, .wait = on_wait, .counted = on_counted};
}

static int by_time(const void *left, const void *right)
{
	const struct wait_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return wait_row_is_idle(a) - wait_row_is_idle(b) ?: site_compare(&a->site, &b->site);
}

static void finish(void *context)
{
	struct waits *waits = context;
	struct summary *summary = waits->summary;

	g_ptr_array_sort(summary->waits, by_time);
	for (guint i = 0; i < summary->waits->len; i++)
		sites_sort(((struct wait_row *)summary->waits->pdata[i])->wakers);
	if (summary->waits->len == 0 && !summary_saw(summary, GROUP_THREAD))
		g_clear_pointer(&summary->waits, rows_free);
	g_hash_table_unref(waits->cut_waits);
	g_hash_table_unref(waits->last_yields);
	g_free(waits);
}

const struct table waits_table = {start, finish};
