/* The members of the JSON report, in order. */
#include "output/report/json_analyses.h"
#include "output/report/json_rows.h"
#include "output/report/report.h"
#include "output/report/requests.h"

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
	json_put_ending(json, run);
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

/* An exec replaces a process and keeps its parent. The bound is for a file whose links loop. */
static uint64_t parent_pid(const struct definitions *definitions, const struct process *process)
{
	const struct process *parent = definitions_process(definitions, process->parent);

	for (int execs = 0; parent->pid == process->pid && execs < 1000; execs++)
		parent = definitions_process(definitions, parent->parent);
	return parent->pid && parent->pid != process->pid ? parent->pid : UNMEASURED;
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
		json_put_count(json, "parent_pid", parent_pid(definitions, process));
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

static void add_tables(struct sink *sink, unsigned top)
{
	const struct summary *summary = sink->summary;
	g_autoptr(GPtrArray) threads = summary_busiest_threads(summary, top);
	g_autoptr(GPtrArray) groups = shared_groups_of(summary);
	g_autoptr(GPtrArray) slowest = summary_slowest_waits(summary);
	g_autoptr(GPtrArray) regions = summary_largest_regions(summary->regions, top);
	g_autoptr(GPtrArray) thread_regions = summary_largest_regions(summary->thread_regions, top);

	sink_add(sink, "counters", counters_of(summary));
	sink_add(sink, "processes", processes_of(summary, top));
	sink_add(sink, "totals", json_activity(summary, &summary->activity));
	sink_rows(sink, "requests", summary->requests, top, json_request_row);
	sink_rows(sink, "pools", summary->pools, top, json_pool_row);
	sink_rows(sink, "threads", threads, top, json_thread_row);
	sink_rows(sink, "cpus", summary->cpus, 0, json_cpu_row);
	sink_rows(sink, "locks", summary->locks, top, json_lock_row);
	sink_rows(sink, "lock_groups", groups, top, json_lock_row);
	sink_rows(sink, "waits", summary->waits, top, json_wait_row);
	sink_rows(sink, "slowest_waits", slowest, top, json_single_wait);
	sink_rows(sink, "unfinished_waits", summary->unfinished_waits, top, json_single_wait);
	sink_rows(sink, "regions", regions, top, json_region_row);
	sink_rows(sink, "thread_regions", thread_regions, top, json_region_row);
	sink_rows(sink, "openmp_regions", summary->openmp, top, json_openmp_row);
	sink_add(sink, "openmp_serial_share", json_figure(summary->serial_share));
	sink_rows(sink, "values", summary->values, top, json_value_row);
	sink_rows(sink, "marks", summary->marks, top, json_mark_row);
	sink_rows(sink, "functions", summary->functions, top, json_function_row);
	sink_rows(sink, "slow_allocations", summary->allocations, top, json_allocation_row);
	sink_add(sink, "calls", calls_of(summary));
}

void report_write_json(const struct analysis *analysis, unsigned top, FILE *out)
{
	struct sink *sink = &(struct sink){.summary = analysis->summary, .out = out};

	sink_add(sink, "schema", json_integer(1));
	sink_add(sink, "run", run_of(analysis));
	sink_add(sink, "hosts", hosts_of(trace_run(analysis->trace)));
	add_tables(sink, top);
	json_add_path(sink, analysis, top);
	json_add_findings(sink, analysis, top);
	sink_close(sink);
	fputc('\n', out);
}
