#include "analysis/parallelism.h"

#include "timeline/numbers.h"

struct pool {
	uint64_t key; /* the process and the entry function */
	uint64_t running_ns;
	struct load_balance balance;
};

struct parallelism_meter {
	uint64_t from, slice_ns;
	GArray *slices;
	GHashTable *pools;
	uint64_t state_ns[STATE_COUNT];
};

struct parallelism_meter *parallelism_meter_new(struct trace *trace,
						const struct timeline_filter *filter,
						unsigned slice_count)
{
	struct parallelism_meter *meter = g_new0(struct parallelism_meter, 1);
	uint64_t to;

	timeline_window(trace, filter, &meter->from, &to);
	meter->slice_ns = excess(to - meter->from, 1) / MAX(slice_count, 1) + 1;
	meter->slices = g_array_new(false, false, sizeof(struct parallelism_slice));
	meter->pools = pair_table_new(g_free);
	for (struct parallelism_slice slice = {.end = meter->from}; slice.end < to;) {
		slice.begin = slice.end;
		slice.end += MIN(meter->slice_ns, to - slice.begin);
		g_array_append_val(meter->slices, slice);
	}
	return meter;
}

static void on_span(void *context, const struct span *span)
{
	struct parallelism_meter *meter = context;
	meter->state_ns[span->state] += span->end - span->begin;
	for (uint64_t i = excess(span->begin, meter->from) / meter->slice_ns;
	     i < meter->slices->len; i++) {
		struct parallelism_slice *slice =
			&g_array_index(meter->slices, struct parallelism_slice, i);
		uint64_t ns = excess(MIN(span->end, slice->end), MAX(span->begin, slice->begin));
		slice->state_ns[span->state] += ns;
		if (span->state == STATE_BLOCKED && span->wait_class == WAIT_LOCK)
			slice->lock_wait_ns += ns;
		if (span->end <= slice->end)
			break;
	}
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	struct parallelism_meter *meter = context;
	if (!thread->selected || !thread->entry_stack)
		return;
	struct pool *pool = pair_table_entry(
		meter->pools, pair_key(thread->process, thread->entry_stack), sizeof *pool);
	struct load_balance *balance = &pool->balance;
	uint64_t running = thread->state_ns[STATE_RUNNING];
	bool first = balance->thread_count++ == 0;

	pool->running_ns += running;
	balance->process = thread->process;
	balance->entry_stack = thread->entry_stack;
	balance->min_ns = first ? running : MIN(balance->min_ns, running);
	if (first || running > balance->max_ns) {
		balance->max_ns = running;
		balance->name = thread->name;
		balance->busiest_index = thread->index;
	}
}

struct timeline_observer parallelism_meter_observer(struct parallelism_meter *meter)
{
	return (struct timeline_observer){
		.context = meter, .span = on_span, .thread_end = on_thread_end};
}

static int busiest_first(const void *left, const void *right)
{
	const struct pool *a = left, *b = right;
	return compare_numbers(b->running_ns, a->running_ns) ?: compare_numbers(a->key, b->key);
}

static GArray *balance_pools(GHashTable *pools)
{
	GArray *balances = g_array_new(false, false, sizeof(struct load_balance));
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(pools), busiest_first);
	for (const GList *link = sorted; link; link = link->next) {
		const struct pool *pool = link->data;
		struct load_balance balance = pool->balance;
		if (balance.thread_count < 2)
			continue;
		balance.mean_ns = pool->running_ns / balance.thread_count;
		balance.balance =
			balance.max_ns ? (double)balance.mean_ns / (double)balance.max_ns : 1;
		g_array_append_val(balances, balance);
	}
	return balances;
}

struct parallelism *parallelism_meter_finish(struct parallelism_meter *meter,
					     const struct timeline_totals *totals)
{
	struct parallelism *parallelism = g_new(struct parallelism, 1);
	double recorded = (double)MAX(totals->recorded_ns, 1);
	uint64_t running = meter->state_ns[STATE_RUNNING];

	*parallelism = (struct parallelism){
		.average = (double)running / recorded,
		.average_runnable = (double)(running + meter->state_ns[STATE_PREEMPTED]) / recorded,
		.slices = meter->slices,
		.pools = balance_pools(meter->pools),
	};
	g_hash_table_unref(meter->pools);
	g_free(meter);
	return parallelism;
}

void parallelism_free(struct parallelism *parallelism)
{
	if (!parallelism)
		return;
	g_array_unref(parallelism->slices);
	g_array_unref(parallelism->pools);
	g_free(parallelism);
}
