#include "analysis/core_work.h"

#include "base/numbers.h"

#include <math.h>

struct core {
	uint64_t key; /* the host, and the core plus one */
	struct core_work work;
};

struct core_table {
	const struct run *run;
	GHashTable *cores;
	struct core *last;
	uint64_t units, tasks;
};

struct core_table *core_table_new(const struct run *run)
{
	struct core_table *table = g_new(struct core_table, 1);
	*table = (struct core_table){.run = run, .cores = pair_table_new(g_free)};
	return table;
}

struct core_work *core_table_at(struct core_table *table, uint32_t host, int cpu)
{
	uint64_t key = pair_key(host, (uint32_t)(cpu + 1));
	if (!table->last || table->last->key != key)
		table->last = pair_table_entry(table->cores, key, sizeof(struct core));

	struct core_work *work = &table->last->work;
	if (!work->counters) {
		work->host = host;
		work->cpu = cpu;
		work->counters = g_new0(struct counter_delta, table->run->counters->len + 1);
		for (guint i = 0; i < table->run->counters->len; i++)
			work->counters[i].value = UNMEASURED;
	}
	return work;
}

void core_table_add_unit(struct core_table *table, uint32_t host, const struct work_unit *unit)
{
	table->units++;
	table->tasks += unit->is_task;
	if (!unit->running_ns && unit->cpu < 0)
		return;
	struct core_work *work = core_table_at(table, host, unit->cpu);
	work->units++;
	for (guint i = 0; i < table->run->counters->len; i++) {
		struct counter_delta *sum = &work->counters[i], added = unit->counters[i];
		sum->estimated |= added.estimated || added.value == UNMEASURED;
		if (added.value != UNMEASURED)
			sum->value = added.value + (sum->value == UNMEASURED ? 0 : sum->value);
	}
}

static double counted(const struct run *run, const struct core_work *work, const char *name)
{
	for (guint i = 0; i < run->counters->len; i++)
		if (g_ascii_strcasecmp(run_counter(run, i)->name, name) == 0 &&
		    work->counters[i].value != UNMEASURED)
			return (double)work->counters[i].value;
	return NAN;
}

struct work_summary *core_table_finish(struct core_table *table, uint64_t recorded_ns)
{
	struct work_summary *summary = g_new(struct work_summary, 1);
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(table->cores), compare_keys);

	*summary = (struct work_summary){table->units, table->tasks,
					 g_array_new(false, false, sizeof(struct core_work))};
	for (const GList *link = sorted; link; link = link->next) {
		struct core_work work = ((const struct core *)link->data)->work;
		uint64_t busy = work.work_ns + work.sync_ns + work.scheduling_ns;
		double cycles = counted(table->run, &work, "cycles");
		work.idle_ns = work.cpu < 0 ? UNMEASURED : excess(recorded_ns, busy);
		work.ipc = cycles > 0 ? counted(table->run, &work, "instructions") / cycles : NAN;
		g_array_append_val(summary->cores, work);
	}
	g_hash_table_unref(table->cores);
	g_free(table);
	return summary;
}

void work_summary_free(struct work_summary *summary)
{
	if (!summary)
		return;
	for (guint i = 0; i < summary->cores->len; i++)
		g_free(g_array_index(summary->cores, struct core_work, i).counters);
	g_array_unref(summary->cores);
	g_free(summary);
}
