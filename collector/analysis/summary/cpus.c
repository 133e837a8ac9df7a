#include "analysis/summary/table.h"

struct cpus {
	struct summary *summary;
	GHashTable *by_number;
};

static void on_span(void *context, const struct span *span)
{
	struct cpus *cpus = context;
	if (span->state != STATE_RUNNING || span->cpu < 0)
		return;

	const struct definitions *definitions = trace_definitions(cpus->summary->trace);
	uint32_t host = definitions_process(definitions, span->thread->process)->host;
	void *key = GSIZE_TO_POINTER((gsize)host * TRACE_MAX_CPUS + (gsize)span->cpu);
	struct cpu_row *row = g_hash_table_lookup(cpus->by_number, key);
	if (!row) {
		row = g_new(struct cpu_row, 1);
		*row = (struct cpu_row){.host = host, .cpu = (uint32_t)span->cpu};
		g_hash_table_insert(cpus->by_number, key, row);
		g_ptr_array_add(cpus->summary->cpus, row);
	}
	row->busy_ns += span->end - span->begin;
}

static struct timeline_observer start(struct summary *summary)
{
	const GArray *hosts = trace_run(summary->trace)->hosts;
	struct cpus *cpus = g_new(struct cpus, 1);

	*cpus = (struct cpus){summary, g_hash_table_new(NULL, NULL)};
	for (guint i = 0; i < hosts->len && !summary->cpus; i++)
		if (g_array_index(hosts, struct run_host, i).has_switches)
			summary->cpus = g_ptr_array_new_with_free_func(g_free);
	return (struct timeline_observer){.context = cpus, .span = summary->cpus ? on_span : NULL};
}

static int by_number(const void *left, const void *right)
{
	const struct cpu_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return compare_numbers(a->host, b->host) ?: compare_numbers(a->cpu, b->cpu);
}

static void finish(void *context)
{
	struct cpus *cpus = context;
	if (cpus->summary->cpus)
		g_ptr_array_sort(cpus->summary->cpus, by_number);
	g_hash_table_unref(cpus->by_number);
	g_free(cpus);
}

const struct table cpus_table = {start, finish};
