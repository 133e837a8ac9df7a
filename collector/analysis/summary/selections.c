/* Parts of the tables, for a reader who wants only the top rows. */
#include "analysis/summary/table.h"

static GPtrArray *borrow(const GPtrArray *rows)
{
	GPtrArray *copy = g_ptr_array_sized_new(rows->len);
	g_ptr_array_extend(copy, (GPtrArray *)rows, NULL, NULL);
	return copy;
}

static GPtrArray *first_by(const GPtrArray *rows, GCompareFunc compare, unsigned top)
{
	GPtrArray *first = borrow(rows);
	g_ptr_array_sort(first, compare);
	g_ptr_array_set_size(first, (gint)MIN(top, first->len));
	return first;
}

static int by_running_time(const void *left, const void *right)
{
	const struct thread_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return DESCENDING(a->activity.state_ns[STATE_RUNNING], b->activity.state_ns[STATE_RUNNING]);
}

GPtrArray *summary_busiest_threads(const struct summary *summary, unsigned top)
{
	return top ? first_by(summary->threads, by_running_time, top) : borrow(summary->threads);
}

static int by_length(const void *left, const void *right)
{
	const struct single_wait *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return DESCENDING(a->end - a->begin, b->end - b->begin);
}

GPtrArray *summary_slowest_waits(const struct summary *summary)
{
	if (!summary->slowest_other_waits)
		return NULL;
	GPtrArray *waits = borrow(summary->slowest_other_waits);
	if (summary->slowest_lock_waits)
		g_ptr_array_extend(waits, summary->slowest_lock_waits, NULL, NULL);
	g_ptr_array_sort(waits, by_length);
	return waits;
}

/* A parent is no smaller than its child and comes first, so it is never left out before it. */
static int by_total(const void *left, const void *right)
{
	const struct region_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return DESCENDING(a->total_ns, b->total_ns);
}

GPtrArray *summary_largest_regions(const GPtrArray *regions, unsigned top)
{
	if (!regions || !top)
		return regions ? borrow(regions) : NULL;
	GPtrArray *largest = first_by(regions, by_total, top);
	g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < largest->len; i++)
		g_hash_table_add(chosen, largest->pdata[i]);
	g_ptr_array_set_size(largest, 0);
	for (guint i = 0; i < regions->len; i++)
		if (g_hash_table_contains(chosen, regions->pdata[i]))
			g_ptr_array_add(largest, regions->pdata[i]);
	return largest;
}
