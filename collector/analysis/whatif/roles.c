#include "analysis/whatif/roles.h"

#include "symbols/frames.h"

/* All of C++'s or Rust's threads start in one function of the runtime, so look past that one. */
void roles_assign(struct graph *graph)
{
	const struct definitions *definitions = trace_definitions(graph->trace);
	g_autoptr(GHashTable) roles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < graph->threads->len; i++) {
		struct graph_thread *thread = graph_thread(graph, i);
		const char *entry = definitions_outermost(definitions, thread->entry_stack);
		g_autofree char *pattern = thread_name_pattern(
			thread->is_main && definitions_process(definitions, thread->process)->title
				? definitions_process(definitions, thread->process)->name
				: thread->name);
		if (!*entry && !thread->is_main)
			entry = definitions_outermost(definitions, thread->whole_stack);
		if (*entry && !thread->is_main && !strstr(entry, "+0x") &&
		    thread_is_unnamed(thread->name,
				      definitions_process(definitions, thread->process)))
			thread->name = entry;
		/* The process that starts all others is not one of them. */
		char *key = g_strdup_printf(
			"%d %s %s", thread->is_main + (thread->is_main && thread->family == i),
			entry, pattern);
		thread->role = GPOINTER_TO_UINT(g_hash_table_lookup(roles, key)) ?: i + 1;
		g_hash_table_insert(roles, key, GUINT_TO_POINTER(thread->role));
	}
}
