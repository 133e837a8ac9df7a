/* The members of the JSON report, in order. */
#include "output/report/json_analyses.h"
#include "output/report/json_rows.h"
#include "output/report/report.h"

/* Members go either into an object or straight out. */
struct sink {
	const struct summary *summary;
	unsigned top;
	json_t *object;
	FILE *out;
	bool started;
};

static void write_value(json_t *value, FILE *out)
{
	g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
	fputs(text, out);
	json_decref(value);
}

static void write_key(struct sink *sink, const char *key)
{
	fprintf(sink->out, "%s\n  \"%s\": ", sink->started ? "," : "{", key);
	sink->started = true;
}

static void add(struct sink *sink, const char *key, json_t *value)
{
	if (sink->object) {
		json_put(sink->object, key, value);
	} else {
		write_key(sink, key);
		write_value(value, sink->out);
	}
}

static void add_rows(struct sink *sink, const char *key, const GPtrArray *rows, unsigned top,
		     json_row_maker make)
{
	if (!rows || !rows->len || sink->object) {
		add(sink, key, rows ? json_rows(sink->summary, rows, top, make) : json_null());
		return;
	}
	write_key(sink, key);
	for (guint i = 0; i < json_row_count(rows->len, top) && !ferror(sink->out); i++) {
		fputs(i ? ",\n    " : "[\n    ", sink->out);
		write_value(make(sink->summary, rows->pdata[i], top), sink->out);
	}
	fputs("\n  ]", sink->out);
}

static json_t *groups_of(const struct run *run)
{
	static const char *const names[] = {
#define X(id, name, ...) name,
		EVENT_GROUPS(X)
#undef X
	};
	json_t *array = json_array();

	for (unsigned group = 0; group < GROUP_COUNT; group++)
		if (run->groups & GROUP_BIT(group))
			json_array_append_new(array, json_string(names[group]));
	return array;
}

static json_t *run_of(const struct analysis *analysis)
{
	const struct run *run = trace_run(analysis->trace);
	const struct timeline_totals *totals = &analysis->summary->totals;
	json_t *json = json_object();

	json_put(json, "command", json_command(analysis->summary));
	json_put_count(json, "wall_ns", totals->to - totals->from);
	json_put_count(json, "events", totals->events);
	json_put_count(json, "lost_events", totals->lost_events);
	json_put_count(json, "lost_kernel_events", totals->lost_kernel_events);
	json_put(json, "complete", json_boolean(trace_is_complete(analysis->trace)));
	json_put(json, "warnings", json_texts(analysis->warnings));
	json_put_count(json, "from_ns", totals->from);
	json_put_count(json, "to_ns", totals->to);
	json_put_count(json, "recorded_ns", totals->recorded_ns);
	json_put(json, "thread_filter", json_text(analysis->filter.thread));
	json_put(json, "start_unix_ns", json_integer(run->start_unix_ns));
	json_put(json, "weft_version", json_text(run->weft_version));
	json_put(json, "groups", groups_of(run));
	json_put(json, "detail", json_string(run->logs_everything ? "all" : "auto"));
	json_put_count(json, "sample_hz",
		       analysis->summary->functions ? run->sample_hz : UNMEASURED);
	json_put(json, "usable_cores", json_figure(summary_usable_cores(analysis->summary)));
	json_put_count(json, "stall_ns", totals->stall_ns);
	json_put_count(json, "overhead_ns", run->overhead_ns ?: UNMEASURED);
	json_put_count(json, "collector_cpu_ns", run->collector_cpu_ns ?: UNMEASURED);
	json_put(json, "overhead_share", json_figure(analysis_overhead_share(analysis)));
	json_mark_estimate(json, "overhead_ns", true);
	json_mark_estimate(json, "overhead_share", true);
	return json;
}

static json_t *hosts_of(const struct run *run)
{
	json_t *array = json_array();

	for (guint i = 0; i < run->hosts->len; i++) {
		const struct run_host *host = run_host(run, i);
		json_t *json = json_pack("{so}", "host", json_text(host->name));
		json_put_count(json, "cpus", host->cpu_count);
		json_put_count(json, "usable_cpus", host->usable_cpus);
		json_put(json, "cpu_quota",
			 host->cpu_quota > 0 ? json_figure(host->cpu_quota) : json_null());
		json_put_count(json, "throttled_ns",
			       host->cpu_quota > 0 ? host->throttled_ns : UNMEASURED);
		json_array_append_new(array, json);
	}
	return array;
}

static json_t *counters_of(const struct summary *summary)
{
	const GArray *counters = trace_run(summary->trace)->counters;
	json_t *array = json_array();

	for (guint i = 0; i < counters->len; i++) {
		const struct run_counter *counter = &g_array_index(counters, struct run_counter, i);
		json_t *json =
			json_pack("{so sb so sb}", "name", json_text(counter->name), "available",
				  counter->source != COUNTER_UNAVAILABLE, "reason",
				  json_text(counter->reason), "user_only", counter->user_only);
		json_put_count(json, "total", summary->activity.counters[i].value);
		json_mark_estimate(json, "total", summary->activity.counters[i].estimated);
		json_array_append_new(array, json);
	}
	return array;
}

static json_t *processes_of(const struct summary *summary, unsigned top)
{
	const struct definitions *definitions = trace_definitions(summary->trace);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	json_t *array = json_array();

	for (guint i = 0; i < summary->threads->len && (!top || json_array_size(array) < top);
	     i++) {
		uint32_t id = ((const struct thread_row *)summary->threads->pdata[i])->process;
		if (!g_hash_table_add(seen, GUINT_TO_POINTER(id)))
			continue;
		const struct process *process = definitions_process(definitions, id);
		json_t *json = json_object();
		json_put_process(json, summary, id);
		json_put(json, "name", json_text(process->name));
		json_put_count(json, "parent_pid",
			       definitions_process(definitions, process->parent)->pid
				       ?: UNMEASURED);
		json_put(json, "traced", json_boolean(process->traced));
		json_array_append_new(array, json);
	}
	return array;
}

static json_t *calls_of(const struct summary *summary)
{
	if (!summary_saw(summary, GROUP_THREAD))
		return json_null();
	json_t *json = json_object();
	for (unsigned call = 1; call < CALL_COUNT; call++)
		if (summary->calls[call])
			json_put_count(json, call_info(call)->name, summary->calls[call]);
	return json;
}

/* A lock that is alone is under "locks" already. */
static GPtrArray *shared_groups_of(const struct summary *summary)
{
	if (!summary->lock_groups)
		return NULL;
	GPtrArray *groups = g_ptr_array_new();
	for (guint i = 0; i < summary->lock_groups->len; i++)
		if (((struct lock_row *)summary->lock_groups->pdata[i])->lock_count > 1)
			g_ptr_array_add(groups, summary->lock_groups->pdata[i]);
	return groups;
}

static void add_tables(struct sink *sink)
{
	const struct summary *summary = sink->summary;
	unsigned top = sink->top;
	g_autoptr(GPtrArray) threads = summary_busiest_threads(summary, top);
	g_autoptr(GPtrArray) groups = shared_groups_of(summary);
	g_autoptr(GPtrArray) slowest = summary_slowest_waits(summary);
	g_autoptr(GPtrArray) regions = summary_largest_regions(summary->regions, top);
	g_autoptr(GPtrArray) thread_regions = summary_largest_regions(summary->thread_regions, top);

	add(sink, "counters", counters_of(summary));
	add(sink, "processes", processes_of(summary, top));
	add(sink, "totals", json_activity(summary, &summary->activity));
	add_rows(sink, "pools", summary->pools, top, json_pool_row);
	add_rows(sink, "threads", threads, top, json_thread_row);
	add_rows(sink, "cpus", summary->cpus, 0, json_cpu_row);
	add_rows(sink, "locks", summary->locks, top, json_lock_row);
	add_rows(sink, "lock_groups", groups, top, json_lock_row);
	add_rows(sink, "waits", summary->waits, top, json_wait_row);
	add_rows(sink, "slowest_waits", slowest, top, json_single_wait);
	add_rows(sink, "unfinished_waits", summary->unfinished_waits, top, json_single_wait);
	add_rows(sink, "regions", regions, top, json_region_row);
	add_rows(sink, "thread_regions", thread_regions, top, json_region_row);
	add_rows(sink, "values", summary->values, top, json_value_row);
	add_rows(sink, "marks", summary->marks, top, json_mark_row);
	add_rows(sink, "functions", summary->functions, top, json_function_row);
	add_rows(sink, "slow_allocations", summary->allocations, top, json_allocation_row);
	add(sink, "calls", calls_of(summary));
}

static void add_all(struct sink *sink, const struct analysis *analysis)
{
	add(sink, "schema", json_integer(1));
	add(sink, "run", run_of(analysis));
	add(sink, "hosts", hosts_of(trace_run(analysis->trace)));
	add_tables(sink);
	for (const struct json_member *member = json_analyses; member->key; member++)
		add(sink, member->key, member->make(analysis, sink->top));
}

void report_write_json(const struct analysis *analysis, unsigned top, FILE *out)
{
	add_all(&(struct sink){.summary = analysis->summary, .top = top, .out = out}, analysis);
	fputs("\n}\n", out);
}

json_t *report_json(const struct analysis *analysis, unsigned top)
{
	struct sink sink = {.summary = analysis->summary, .top = top, .object = json_object()};
	add_all(&sink, analysis);
	return sink.object;
}
