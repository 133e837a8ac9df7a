/* weft_value() and weft_mark(), by name. */
#include "analysis/summary/table.h"

struct series {
	struct summary *summary;
	GHashTable *values, *marks; /* by name */
};

static void add(struct summary *summary, GHashTable *by_name, GPtrArray *rows,
		const struct event *event)
{
	const char *name = definitions_string(trace_definitions(summary->trace), event->object);
	struct series_row *row = g_hash_table_lookup(by_name, name);

	if (!row) {
		row = g_new(struct series_row, 1);
		*row = (struct series_row){.name = name,
					   .first_time = event->time,
					   .min = event->value,
					   .max = event->value};
		g_hash_table_insert(by_name, (void *)name, row);
		g_ptr_array_add(rows, row);
	}
	row->count++;
	row->last_time = event->time;
	row->min = MIN(row->min, event->value);
	row->max = MAX(row->max, event->value);
	row->last = event->value;
	row->sum += (double)event->value;
}

static void on_event(void *context, const struct timeline_thread *thread G_GNUC_UNUSED,
		     int cpu G_GNUC_UNUSED, const struct event *event)
{
	struct series *series = context;

	if (event->kind == EVENT_VALUE)
		add(series->summary, series->values, series->summary->values, event);
	else if (event->kind == EVENT_MARK)
		add(series->summary, series->marks, series->summary->marks, event);
}

static struct timeline_observer start(struct summary *summary)
{
	struct series *series = g_new(struct series, 1);

	*series = (struct series){summary, g_hash_table_new(g_str_hash, g_str_equal),
				  g_hash_table_new(g_str_hash, g_str_equal)};
	if (!summary_saw(summary, GROUP_USER))
		return (struct timeline_observer){.context = series};
	summary->values = g_ptr_array_new_with_free_func(g_free);
	summary->marks = g_ptr_array_new_with_free_func(g_free);
	return (struct timeline_observer){.context = series,
					  .event = on_event,
					  .event_kinds =
						  EVENT_BIT(EVENT_VALUE) | EVENT_BIT(EVENT_MARK)};
}

static int by_count(const void *left, const void *right)
{
	const struct series_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return DESCENDING(a->count, b->count);
}

static void finish(void *context)
{
	struct series *series = context;

	if (series->summary->values) {
		g_ptr_array_sort(series->summary->values, by_count);
		g_ptr_array_sort(series->summary->marks, by_count);
	}
	g_hash_table_unref(series->values);
	g_hash_table_unref(series->marks);
	g_free(series);
}

const struct table series_table = {start, finish};
