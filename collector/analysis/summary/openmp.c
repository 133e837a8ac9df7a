/* OpenMP's parallel regions by name, over all threads and ranks, and the time outside them. */
#include "analysis/summary/table.h"

#include <math.h>

/* The run of a region that is going on. Each leader has a barrier of its own. */
struct open_run {
	uint64_t barrier;
	uint64_t wait_ns;
	uint32_t threads;
};

struct leader {
	uint64_t index;
	uint64_t parallel_ns;
};

struct openmp {
	struct summary *summary;
	GHashTable *open_runs, *leaders, *rows;
	uint64_t main_ns, parallel_ns; /* of the main threads that led a region */
	bool has_cut_runs;
};

static void on_wait(void *context, const struct wait *wait)
{
	struct openmp *openmp = context;

	if (wait->call != CALL_omp_implicit_barrier && wait->call != CALL_omp_barrier)
		return;
	struct open_run *open = pair_table_entry(openmp->open_runs, wait->object, sizeof *open);
	open->wait_ns += wait->end - wait->begin;
	/* One that leaves the barrier to run a task comes back to it. */
	open->threads += wait->call == CALL_omp_implicit_barrier && wait->result == RESULT_OK;
}

static struct openmp_row *row_of(struct openmp *openmp, uint32_t barrier)
{
	struct summary *summary = openmp->summary;
	const struct object *object =
		definitions_object(trace_definitions(summary->trace), barrier);
	struct openmp_row *row = g_hash_table_lookup(openmp->rows, object->name);

	if (!row) {
		row = g_new(struct openmp_row, 1);
		*row = (struct openmp_row){object->name, barrier, object->stack};
		g_hash_table_insert(openmp->rows, (void *)row->name, row);
		g_ptr_array_add(summary->openmp, row);
	}
	return row;
}

static void on_team_run(void *context, const struct team_run *run)
{
	struct openmp *openmp = context;
	struct open_run *open = pair_table_entry(openmp->open_runs, run->barrier, sizeof *open);
	uint64_t ns = run->end - run->begin;

	openmp->has_cut_runs |= run->is_cut;
	if (!run->is_cut) {
		struct openmp_row *row = row_of(openmp, run->barrier);
		struct leader *leader =
			pair_table_entry(openmp->leaders, run->thread->index, sizeof *leader);
		leader->parallel_ns += ns;
		row->count++;
		row->total_ns += ns;
		row->threads = MAX(row->threads, MAX(open->threads, 1));
		row->team_ns += ns * MAX(open->threads, 1);
		row->barrier_ns += MIN(open->wait_ns, ns * MAX(open->threads, 1));
	}
	*open = (struct open_run){run->barrier};
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	struct openmp *openmp = context;
	const struct leader *leader =
		g_hash_table_lookup(openmp->leaders, &(uint64_t){thread->index});

	if (!leader || !thread->is_main)
		return;
	openmp->parallel_ns += leader->parallel_ns;
	for (int state = 0; state < STATE_COUNT; state++)
		openmp->main_ns += thread->state_ns[state];
}

static struct timeline_observer start(struct summary *summary)
{
	struct openmp *openmp = g_new(struct openmp, 1);

	*openmp = (struct openmp){summary, pair_table_new(g_free), pair_table_new(g_free),
				  g_hash_table_new(g_str_hash, g_str_equal)};
	summary->openmp = g_ptr_array_new_with_free_func(g_free);
	return (struct timeline_observer){.context = openmp,
					  .wait = on_wait,
					  .team_run = on_team_run,
					  .thread_end = on_thread_end,
					  .all_threads = true};
}

static int by_time(const void *left, const void *right)
{
	const struct openmp_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return DESCENDING(a->total_ns, b->total_ns);
}

static void finish(void *context)
{
	struct openmp *openmp = context;
	struct summary *summary = openmp->summary;

	g_ptr_array_sort(summary->openmp, by_time);
	summary->serial_share = openmp->has_cut_runs || !openmp->main_ns
					? NAN
					: (double)excess(openmp->main_ns, openmp->parallel_ns) /
						  (double)openmp->main_ns;
	if (!summary_saw(summary, GROUP_OPENMP))
		g_clear_pointer(&summary->openmp, rows_free);
	g_hash_table_unref(openmp->open_runs);
	g_hash_table_unref(openmp->leaders);
	g_hash_table_unref(openmp->rows);
	g_free(openmp);
}

const struct table openmp_table = {start, finish};
