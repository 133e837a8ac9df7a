#include "analysis/summary/table.h"
#include "timeline/gaps.h"

enum {
	MOST_RIVALS = 256
};

/* In the order in which they finish: the others read the threads. */
static const struct table *const tables[] = {
	&threads_table, &cpus_table,     &locks_table,  &waits_table,
	&slowest_table, &regions_table,  &series_table, &functions_table,
	&calls_table,   &requests_table, &openmp_table,
};

struct summary *summary_with(struct trace *trace, const struct timeline_filter *filter,
			     const struct timeline_observer *others, size_t other_count)
{
	const size_t own_count = G_N_ELEMENTS(tables);
	struct summary *summary = g_new0(struct summary, 1);
	g_autofree struct timeline_observer *observers =
		g_new(struct timeline_observer, own_count + other_count);

	summary->trace = trace;
	summary->gaps = gaps_new();
	summary->tables = g_new0(struct summary_tables, 1);
	summary->tables->names = g_string_chunk_new(4096);
	summary->tables->site_by_stack = g_hash_table_new(NULL, NULL);
	summary->tables->sites = sites_new(trace_definitions(trace));
	for (size_t i = 0; i < own_count; i++)
		observers[i] = tables[i]->start(summary);
	for (size_t i = 0; i < other_count; i++)
		observers[own_count + i] = others[i];

	timeline_replay(trace, filter, observers, own_count + other_count, &summary->totals);

	for (size_t i = 0; i < own_count; i++)
		tables[i]->finish(observers[i].context);
	g_clear_pointer(&summary->tables->sites, sites_free);
	return summary;
}

struct summary *summary_of(struct trace *trace, const struct timeline_filter *filter)
{
	return summary_with(trace, filter, NULL, 0);
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	GPtrArray *all[] = {
		summary->all_threads,
		summary->threads,
		summary->pools,
		summary->cpus,
		summary->locks,
		summary->lock_groups,
		summary->tables->shared_groups,
		summary->waits,
		summary->slowest_lock_waits,
		summary->slowest_other_waits,
		summary->unfinished_waits,
		summary->regions,
		summary->thread_regions,
		summary->values,
		summary->marks,
		summary->functions,
		summary->allocations,
		summary->requests,
		summary->openmp,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		rows_free(all[i]);
	g_array_unref(summary->gaps);
	g_free(summary->activity.counters);
	g_string_chunk_free(summary->tables->names);
	g_hash_table_unref(summary->tables->site_by_stack);
	g_free(summary->tables->lock_by_object);
	g_free(summary->tables);
	g_free(summary);
}

const char *summary_intern(struct summary *summary, const char *text)
{
	return g_string_chunk_insert_const(summary->tables->names, text);
}

const struct thread_row *summary_thread(const struct summary *summary, uint32_t index)
{
	return index < summary->all_threads->len ? summary->all_threads->pdata[index] : NULL;
}

const struct lock_row *summary_lock(const struct summary *summary, uint32_t object)
{
	return summary->tables->lock_by_object[object];
}

const struct frame *summary_site(const struct summary *summary, uint32_t stack)
{
	GHashTable *known = summary->tables->site_by_stack;
	const struct frame *site = g_hash_table_lookup(known, GUINT_TO_POINTER(stack));

	if (!site) {
		site = definitions_site(trace_definitions(summary->trace), stack);
		g_hash_table_insert(known, GUINT_TO_POINTER(stack), (void *)site);
	}
	return site;
}

static size_t frames_from_site(const struct summary *summary, uint32_t id,
			       const struct frame **frames)
{
	const struct definitions *definitions = trace_definitions(summary->trace);
	const struct stack *stack = definitions_stack(definitions, id);
	size_t count = 0;

	frames[0] = summary_site(summary, id);
	for (uint32_t i = 0; i < stack->depth && count < TELLING_FRAMES; i++) {
		const struct frame *frame = definitions_frame(definitions, stack->frames[i]);
		if (count ? !frame_is_wrapper(frame) : frame == frames[0])
			frames[count++] = frame;
	}
	return MAX(count, 1);
}

size_t summary_telling_frames(const struct summary *summary, uint32_t stack,
			      const struct frame *frames[static TELLING_FRAMES])
{
	size_t count = frames_from_site(summary, stack, frames), needed = 1;

	for (guint i = 0; summary->waits && i < MIN(summary->waits->len, MOST_RIVALS); i++) {
		const struct frame *others[TELLING_FRAMES];
		size_t other_count = frames_from_site(
			       summary,
			       ((const struct wait_row *)summary->waits->pdata[i])->site.stack,
			       others),
		       same = 0;
		while (same < MIN(count, other_count) &&
		       g_str_equal(frames[same]->function, others[same]->function))
			same++;
		needed = same < MIN(count, other_count) ? MAX(needed, same + 1) : needed;
	}
	return needed;
}

bool summary_saw(const struct summary *summary, enum event_group group)
{
	const struct definitions *definitions = trace_definitions(summary->trace);

	if (!(trace_run(summary->trace)->groups & GROUP_BIT(group)))
		return false;
	for (uint32_t id = 1; id < definitions_limit(definitions, DEFINITION_PROCESS); id++)
		if (definitions_process(definitions, id)->traced)
			return true;
	return false;
}

double summary_usable_cores(const struct summary *summary)
{
	const GArray *hosts = trace_run(summary->trace)->hosts;
	double cores = 0;

	for (guint i = 0; i < hosts->len; i++) {
		const struct run_host *host = &g_array_index(hosts, struct run_host, i);
		cores += host->cpu_quota > 0 ? MIN(host->cpu_quota, host->usable_cpus)
					     : host->usable_cpus;
	}
	return cores;
}
