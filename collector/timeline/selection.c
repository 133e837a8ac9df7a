/*
 * A thread gets its name, or asks to be ignored, some time after it starts. So choosing threads
 * takes a pass of its own, which only a filter or an ignored thread has to pay for.
 */
#include "timeline/replay.h"

#include <fnmatch.h>
#include <string.h>

struct candidate {
	uint32_t tid;
	const char *name;
	bool ignored;
};

bool timeline_thread_matches(const char *pattern, const char *name, uint32_t tid)
{
	guint64 number;
	if (!pattern || strcmp(pattern, name) == 0)
		return true;
	if (g_ascii_string_to_unsigned(pattern, 10, 0, UINT32_MAX, &number, NULL))
		return number == tid;
	return fnmatch(pattern, name, 0) == 0;
}

static gboolean is_left_out(void *id, void *value, void *filter)
{
	const struct candidate *candidate = value;
	(void)id;
	return candidate->ignored ||
	       !timeline_thread_matches(((const struct timeline_filter *)filter)->thread,
					candidate->name, candidate->tid);
}

static void take_event(GHashTable *candidates, const struct definitions *definitions,
		       const struct event *event)
{
	void *key = GUINT_TO_POINTER(event->thread);
	struct candidate *candidate;

	if (event->kind == EVENT_THREAD_START) {
		candidate = g_new0(struct candidate, 1);
		candidate->tid = (uint32_t)event->value;
		candidate->name = definitions_process(definitions, event->object)->name;
		g_hash_table_insert(candidates, key, candidate);
	} else if (event->kind == EVENT_THREAD_NAME) {
		if ((candidate = g_hash_table_lookup(candidates, key)))
			candidate->name = definitions_string(definitions, event->object);
	} else if (event->kind == EVENT_THREAD_IGNORE) {
		if ((candidate = g_hash_table_lookup(candidates, key)))
			candidate->ignored = true;
	}
}

GHashTable *selection_new(struct trace *trace, const struct timeline_filter *filter)
{
	if (!filter->thread && !trace_ignores_threads(trace))
		return NULL;

	GHashTable *candidates = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct trace_cursor *cursor = trace_cursor_new(trace, filter->from, filter->to);
	for (const struct event *event; (event = trace_cursor_next(cursor));)
		take_event(candidates, trace_definitions(trace), event);
	trace_cursor_free(cursor);

	struct timeline_filter wanted = *filter;
	g_hash_table_foreach_remove(candidates, is_left_out, &wanted);
	return candidates;
}
