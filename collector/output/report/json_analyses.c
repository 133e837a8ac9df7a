#include "output/report/json_analyses.h"

#include "output/report/json_values.h"

#include <math.h>

/* json_rows() for an array that holds the rows themselves. null for NULL. */
static json_t *elements_of(const struct summary *summary, GArray *array, unsigned top,
			   json_row_maker make)
{
	if (!array)
		return json_null();
	json_t *json = json_array();

	for (guint i = 0; i < json_row_count(array->len, top); i++)
		json_array_append_new(
			json, make(summary,
				   array->data + (size_t)i * g_array_get_element_size(array), top));
	return json;
}

static json_t *finding_row(const struct summary *summary, const void *row,
			   unsigned top G_GNUC_UNUSED)
{
	const struct finding *finding = row;
	json_t *json = json_pack(
		"{ss so so so so}", "kind", finding_kind_name(finding->kind), "subject",
		json_text(finding->subject), "predicted_speedup",
		json_figure(finding->predicted_speedup > 0 ? finding->predicted_speedup : NAN),
		"text", json_text(finding->text), "whatif", json_text(finding->whatif));

	json_put(json, "function", json_text_if_any(finding->function));
	json_put(json, "file", json_text_if_any(finding->file));
	json_put_count(json, "line", finding->line ?: UNMEASURED);
	json_put_count(json, "delay_ns", finding->delay_ns);
	json_put_count(json, "id", finding->object ?: UNMEASURED);
	json_put_count(json, "from_ns", finding->begin);
	json_put_count(json, "to_ns", finding->end);
	json_put_thread(json, summary, finding->thread_index);
	json_mark_estimate(json, "predicted_speedup", true);
	return json;
}

static json_t *findings_member(const struct analysis *analysis, unsigned top)
{
	const struct findings *findings = analysis->findings;
	return elements_of(analysis->summary, findings ? findings->items : NULL, top, finding_row);
}

static json_t *assessment_member(const struct analysis *analysis, unsigned top G_GNUC_UNUSED)
{
	const struct findings *findings = analysis->findings;
	if (!findings)
		return json_null();
	return json_pack("{so ss so}", "verdict", json_text(findings->verdict), "ranked_by",
			 findings->ranked_by_delay ? "delay" : "speedup", "notes",
			 json_texts(findings->notes));
}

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
	json_put(json, "holders", elements_of(summary, lock->holders, top, path_holder_row));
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

static json_t *path_member(const struct analysis *analysis, unsigned top)
{
	const struct summary *summary = analysis->summary;
	const struct critical_path *path = analysis->critical_path;
	if (!path)
		return json_null();

	return json_pack(
		"{so so so so so}", "length_ns", json_measured(path->length_ns), "activities",
		activities_of(path->activity_ns), "threads",
		elements_of(summary, path->threads, top, path_thread_row), "locks",
		elements_of(summary, summary->locks ? path->locks : NULL, top, path_lock_row),
		"functions", elements_of(summary, path->functions, top, path_function_row));
}

static json_t *slice_row(const struct summary *summary G_GNUC_UNUSED, const void *row,
			 unsigned top G_GNUC_UNUSED)
{
	const struct parallelism_slice *slice = row;
	uint64_t length_ns = slice->end - slice->begin;

	return json_pack("{so so so so so}", "from_ns", json_measured(slice->begin), "to_ns",
			 json_measured(slice->end), "running",
			 json_ratio(slice->state_ns[STATE_RUNNING], length_ns), "preempted",
			 json_ratio(slice->state_ns[STATE_PREEMPTED], length_ns), "blocked",
			 json_ratio(slice->state_ns[STATE_BLOCKED], length_ns));
}

static json_t *balance_row(const struct summary *summary, const void *row,
			   unsigned top G_GNUC_UNUSED)
{
	const struct load_balance *pool = row;
	json_t *json = json_object();

	json_put_process(json, summary, pool->process);
	json_put_thread(json, summary, pool->busiest_index);
	json_put_count(json, "threads", pool->thread_count);
	json_put_count(json, "min_ns", pool->min_ns);
	json_put_count(json, "mean_ns", pool->mean_ns);
	json_put_count(json, "max_ns", pool->max_ns);
	json_put(json, "balance", json_figure(pool->balance));
	return json;
}

static json_t *parallelism_member(const struct analysis *analysis, unsigned top)
{
	const struct parallelism *parallelism = analysis->parallelism;
	if (!parallelism)
		return json_null();

	return json_pack(
		"{so so so so}", "average", json_figure(parallelism->average), "average_runnable",
		json_figure(parallelism->average_runnable), "load_balance",
		elements_of(analysis->summary, parallelism->pools, top, balance_row), "slices",
		elements_of(analysis->summary, parallelism->slices, 0, slice_row));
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

static json_t *work_member(const struct analysis *analysis, unsigned top G_GNUC_UNUSED)
{
	const struct work_summary *work = analysis->work;
	if (!work)
		return json_null();

	return json_pack("{so so so}", "units", json_measured(work->units), "tasks",
			 json_measured(summary_saw(analysis->summary, GROUP_USER) ? work->tasks
										  : UNMEASURED),
			 "cores", elements_of(analysis->summary, work->cores, 0, core_work_row));
}

/* A thread of a cycle: what it holds and since where, and what it wants. */
static json_t *link_of(const struct summary *summary, uint32_t thread_index, uint32_t held,
		       uint32_t held_stack, uint32_t wanted, uint32_t stack)
{
	json_t *json = json_object(), *taken = json_object();

	json_put_process(json, summary, summary_thread(summary, thread_index)->process);
	json_put_thread(json, summary, thread_index);
	json_put(json, "holds", json_object_name(summary, held));
	json_put(json, "wants", json_object_name(summary, wanted));
	json_put_stack(json, summary, stack);
	json_put_stack(taken, summary, held_stack);
	json_put(json, "held_at", taken);
	return json;
}

static json_t *cycle_of(const struct summary *summary, uint32_t process, json_t *links)
{
	json_t *locks = json_array(), *tids = json_array(), *link;
	json_t *json = json_pack("{so so}", "locks", locks, "tids", tids);
	size_t i;

	json_array_foreach(links, i, link)
	{
		if (json_is_string(json_object_get(link, "holds")))
			json_array_append(locks, json_object_get(link, "holds"));
		json_array_append(tids, json_object_get(link, "tid"));
	}
	json_put_process(json, summary, process);
	json_put(json, "threads", links);
	return json;
}

static json_t *member_row(const struct summary *summary, const void *row,
			  unsigned top G_GNUC_UNUSED)
{
	const struct deadlock_member *member = row;
	json_t *json = link_of(summary, member->thread_index, member->held, member->held_stack,
			       member->wanted, member->stack);

	json_put(json, "call", json_string(call_info(member->call)->name));
	json_put_count(json, "time_ns", member->since);
	return json;
}

static json_t *deadlock_row(const struct summary *summary, const void *row,
			    unsigned top G_GNUC_UNUSED)
{
	const struct deadlock *deadlock = row;
	json_t *json = cycle_of(summary,
				g_array_index(deadlock->members, struct deadlock_member, 0).process,
				elements_of(summary, deadlock->members, 0, member_row));

	json_put_count(json, "time_ns", deadlock->time);
	return json;
}

static json_t *deadlocks_member(const struct analysis *analysis, unsigned top)
{
	const struct deadlocks *deadlocks = analysis->deadlocks;
	return elements_of(analysis->summary, deadlocks ? deadlocks->cycles : NULL, top,
			   deadlock_row);
}

static json_t *step_row(const struct summary *summary, const void *row, unsigned top G_GNUC_UNUSED)
{
	const struct inversion_step *step = row;
	json_t *json = link_of(summary, step->thread_index, step->held, step->held_stack,
			       step->wanted, step->wanted_stack);

	json_put_count(json, "time_ns", step->time);
	return json;
}

static json_t *inversion_row(const struct summary *summary, const void *row,
			     unsigned top G_GNUC_UNUSED)
{
	GArray *steps = ((const struct inversion *)row)->steps;
	return cycle_of(summary, g_array_index(steps, struct inversion_step, 0).process,
			elements_of(summary, steps, 0, step_row));
}

static json_t *inversions_member(const struct analysis *analysis, unsigned top)
{
	const struct inversions *inversions = analysis->inversions;
	return elements_of(analysis->summary, inversions ? inversions->cycles : NULL, top,
			   inversion_row);
}

const struct json_member json_analyses[] = {
	{"critical_path", path_member},
	{"parallelism", parallelism_member},
	{"work", work_member},
	{"findings", findings_member},
	{"assessment", assessment_member},
	{"deadlocks", deadlocks_member},
	{"lock_order_inversions", inversions_member},
	{0},
};
