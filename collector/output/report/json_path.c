#include "output/report/json_analyses.h"

static json_t *activities_of(const uint64_t *activity_ns)
{
	json_t *json = json_object();
	for (enum path_activity activity = 0; activity < PATH_ACTIVITY_COUNT; activity++)
		json_put_count(json, path_activity_name(activity), activity_ns[activity]);
	return json;
}

static json_t *path_thread_row(const struct summary *summary, const void *row,
			       unsigned top G_GNUC_UNUSED)
{
	const struct path_thread *thread = row;
	json_t *json = json_object();

	json_put_process(json, summary, thread->process);
	json_put_count(json, "tid", thread->tid);
	json_put(json, "name", json_text(thread->name));
	json_put_count(json, "ns", thread->ns);
	json_put(json, "activities", activities_of(thread->activity_ns));
	return json;
}

static json_t *path_holder_row(const struct summary *summary, const void *row,
			       unsigned top G_GNUC_UNUSED)
{
	const struct path_holder *holder = row;
	json_t *json = json_object();

	json_put_count(json, "ns", holder->ns);
	json_put_count(json, "contended_ns", holder->contended_ns);
	json_put_stack(json, summary, holder->stack);
	return json;
}

static json_t *path_lock_row(const struct summary *summary, const void *row, unsigned top)
{
	const struct path_lock *lock = row;
	json_t *json = json_object();

	json_put_count(json, "id", lock->object);
	json_put(json, "name", json_object_name(summary, lock->object));
	json_put_count(json, "ns", lock->ns);
	json_put_count(json, "contended_ns", lock->contended_ns);
	json_put_count(json, "handoff_ns", lock->handover_ns);
	json_put(json, "holders", json_elements(summary, lock->holders, top, path_holder_row));
	return json;
}

static json_t *path_function_row(const struct summary *summary, const void *row,
				 unsigned top G_GNUC_UNUSED)
{
	const struct path_function *function = row;
	json_t *json =
		json_frame(definitions_frame(trace_definitions(summary->trace), function->frame));

	json_put(json, "function", json_text(function->function));
	json_put_count(json, "ns", function->ns);
	json_put_count(json, "self_ns", function->self_ns);
	json_put_count(json, "running_ns", function->running_ns);
	json_mark_estimate(json, "ns", function->running_ns > 0);
	json_mark_estimate(json, "self_ns", function->running_ns > 0);
	return json;
}

static void add_critical_path(struct sink *outer, const struct critical_path *path, unsigned top)
{
	struct sink sink = sink_open(outer, "critical_path");

	sink_add(&sink, "length_ns", json_measured(path->length_ns));
	sink_add(&sink, "activities", activities_of(path->activity_ns));
	sink_elements(&sink, "threads", path->threads, top, path_thread_row);
	sink_elements(&sink, "locks", sink.summary->locks ? path->locks : NULL, top, path_lock_row);
	sink_elements(&sink, "functions", path->functions, top, path_function_row);
	sink_close(&sink);
}

static json_t *slice_row(const struct summary *summary G_GNUC_UNUSED, const void *row,
			 unsigned top G_GNUC_UNUSED)
{
	const struct parallelism_slice *slice = row;
	uint64_t length_ns = slice->recorded_ns;

	return json_pack("{so so so so so}", "from_ns", json_measured(slice->begin), "to_ns",
			 json_measured(slice->end), "running",
			 json_ratio(slice->state_ns[STATE_RUNNING], length_ns), "preempted",
			 json_ratio(slice->state_ns[STATE_PREEMPTED], length_ns), "blocked",
			 json_ratio(slice->state_ns[STATE_BLOCKED], length_ns));
}

static json_t *balance_row(const struct summary *summary, const void *row,
			   unsigned top G_GNUC_UNUSED)
{
	const struct pool_row *pool = row;
	json_t *json = json_pack("{ss}", "pool", pool->label);

	json_put_process(json, summary, summary_thread(summary, pool->busiest_index)->process);
	json_put_thread(json, summary, pool->busiest_index);
	json_put_count(json, "threads", pool->thread_count);
	json_put_count(json, "min_ns", pool->least_running_ns);
	json_put_count(json, "mean_ns",
		       pool->activity.state_ns[STATE_RUNNING] / pool->thread_count);
	json_put_count(json, "max_ns", pool->most_running_ns);
	json_put(json, "balance", json_figure(pool_balance(pool)));
	return json;
}

static void add_parallelism(struct sink *outer, const struct parallelism *parallelism, unsigned top)
{
	struct sink sink = sink_open(outer, "parallelism");
	g_autoptr(GPtrArray) pools = g_ptr_array_new();

	for (guint i = 0; i < sink.summary->pools->len; i++)
		if (((struct pool_row *)sink.summary->pools->pdata[i])->thread_count > 1)
			g_ptr_array_add(pools, sink.summary->pools->pdata[i]);

	sink_add(&sink, "average", json_figure(parallelism->average));
	sink_add(&sink, "average_runnable", json_figure(parallelism->average_runnable));
	sink_rows(&sink, "load_balance", pools, top, balance_row);
	sink_elements(&sink, "slices", parallelism->slices, 0, slice_row);
	sink_close(&sink);
}

static json_t *core_work_row(const struct summary *summary, const void *row,
			     unsigned top G_GNUC_UNUSED)
{
	const struct core_work *core = row;
	json_t *json = json_pack("{so so}", "host", json_host(summary, core->host), "cpu",
				 core->cpu < 0 ? json_null() : json_integer(core->cpu));

	json_put_count(json, "units", core->units);
	json_put_count(json, "work_ns", core->work_ns);
	json_put_count(json, "sync_ns", core->sync_ns);
	json_put_count(json, "scheduling_ns", core->scheduling_ns);
	json_put_count(json, "queued_ns", core->queued_ns);
	json_put_count(json, "idle_ns", core->idle_ns);
	json_put(json, "ipc", json_figure(core->ipc));
	json_put_counters(json, summary, core->counters);
	return json;
}

static void add_work(struct sink *outer, const struct work_summary *work)
{
	struct sink sink = sink_open(outer, "work");

	sink_add(&sink, "units", json_measured(work->units));
	sink_add(&sink, "tasks",
		 json_measured(summary_saw(sink.summary, GROUP_USER) ? work->tasks : UNMEASURED));
	sink_elements(&sink, "cores", work->cores, 0, core_work_row);
	sink_close(&sink);
}

void json_add_path(struct sink *sink, const struct analysis *analysis, unsigned top)
{
	add_critical_path(sink, analysis->critical_path, top);
	add_parallelism(sink, analysis->parallelism, top);
	add_work(sink, analysis->work);
}
