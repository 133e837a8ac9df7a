#include "output/report/json_rows.h"

static json_t *allocator_of(const struct allocator_delta *allocator)
{
	if (allocator->calls == UNMEASURED)
		return json_null();
	return json_pack("{so so so}", "calls", json_measured(allocator->calls), "bytes",
			 json_measured(allocator->bytes), "ns", json_measured(allocator->ns));
}

static void put_activity(json_t *json, const struct summary *summary,
			 const struct activity *activity)
{
	static const char *const states[STATE_COUNT] = {"running_ns", "preempted_ns", "blocked_ns"};
	json_t *blocked = json_object();

	json_put_count(json, "lifetime_ns", activity->lifetime_ns);
	for (int state = 0; state < STATE_COUNT; state++)
		json_put_count(json, states[state], activity->state_ns[state]);
	for (enum wait_class class = WAIT_NONE; class < WAIT_CLASS_COUNT; class ++)
		if (activity->blocked_ns[class] || class == WAIT_NONE)
			json_put_count(blocked, wait_class_name(class),
				       activity->blocked_ns[class]);
	json_put_count(json, "idle_ns", activity->idle_ns);
	json_put(json, "blocked_on", blocked);
	json_put_count(json, "unexplained_ns", activity->blocked_ns[WAIT_NONE]);
	json_put_count(json, "spinning_ns", activity->spinning_ns);
	json_put_count(json, "switches", activity->switches);
	json_put_count(json, "migrations", activity->migrations);
	json_put(json, "allocator", allocator_of(&activity->allocator));
	json_put_counters(json, summary, activity->counters);
	for (int state = 0; state < STATE_COUNT; state++)
		json_mark_estimate(json, states[state], activity->states_estimated);
}

json_t *json_activity(const struct summary *summary, const struct activity *activity)
{
	json_t *json = json_object();
	put_activity(json, summary, activity);
	return json;
}

json_t *json_thread_row(const struct summary *summary, const void *row, unsigned top G_GNUC_UNUSED)
{
	const struct thread_row *thread = row;
	json_t *json = json_object();

	json_put_process(json, summary, thread->process);
	json_put_count(json, "tid", thread->tid);
	json_put(json, "name", json_text(thread->name));
	json_put(json, "pool", json_text(thread->pool->label));
	json_put(json, "entry", json_text_if_any(thread->pool->entry));
	json_put_count(json, "start_ns", thread->start);
	json_put_count(json, "end_ns", thread->end);
	json_put(json, "exited", json_boolean(thread->exited));
	put_activity(json, summary, &thread->activity);
	return json;
}

json_t *json_pool_row(const struct summary *summary, const void *row, unsigned top G_GNUC_UNUSED)
{
	const struct pool_row *pool = row;
	json_t *json = json_pack("{ss ss so}", "label", pool->label, "name", pool->name, "entry",
				 json_text_if_any(pool->entry));

	json_put_count(json, "threads", pool->thread_count);
	put_activity(json, summary, &pool->activity);
	return json;
}

json_t *json_cpu_row(const struct summary *summary, const void *row, unsigned top G_GNUC_UNUSED)
{
	const struct cpu_row *cpu = row;
	json_t *json = json_pack("{so si so}", "host", json_host(summary, cpu->host), "cpu",
				 (int)cpu->cpu, "busy_ns", json_measured(cpu->busy_ns));

	json_mark_estimate(json, "busy_ns", summary->activity.states_estimated);
	return json;
}

static void put_site(json_t *json, const struct summary *summary, const struct site_row *site,
		     const char *total_key)
{
	json_put_count(json, "count", site->count);
	json_put_count(json, total_key, site->ns);
	json_put_count(json, "max_ns", site->max_ns);
	json_put_thread(json, summary, site->many_threads ? NO_THREAD : site->thread_index);
	json_put_stack(json, summary, site->stack);
}

static json_t *site_row(const struct summary *summary, const void *row, unsigned top G_GNUC_UNUSED)
{
	json_t *json = json_object();
	put_site(json, summary, row, "wait_ns");
	return json;
}

static json_t *holder_row(const struct summary *summary, const void *row, unsigned top)
{
	const struct site_row *holder = row;
	json_t *json = site_row(summary, row, top);

	json_put_count(json, "preempted_ns", holder->preempted_ns);
	json_put_count(json, "asleep_ns", holder->asleep_ns);
	json_put_count(json, "io_ns", holder->io_ns);
	json_mark_estimate(json, "preempted_ns", summary->activity.states_estimated);
	return json;
}

/* A bucket for each power of two is detail enough to draw. */
static json_t *octaves_of(const struct histogram *histogram)
{
	json_t *array = json_array();

	for (uint32_t i = 0; i < histogram->length;) {
		uint64_t start = histogram_bucket_start(histogram->buckets[i].index);
		uint64_t from = start ? 1ULL << (g_bit_storage(start) - 1) : 0;
		uint64_t last = from + (from ? from - 1 : 0), count = 0;
		for (; i < histogram->length &&
		       histogram_bucket_start(histogram->buckets[i].index) <= last;
		     i++)
			count += histogram->buckets[i].count;
		json_array_append_new(array, json_pack("{so so so}", "from_ns", json_measured(from),
						       "to_ns", json_measured(last + 1), "count",
						       json_measured(count)));
	}
	return array;
}

static void put_spread(json_t *json, const char *prefix, const struct histogram *histogram,
		       bool estimated)
{
	static const struct {
		const char *name;
		double share;
	} points[] = {{"p50_ns", 0.5}, {"p99_ns", 0.99}, {"max_ns", 1}};
	char key[32];

	for (size_t i = 0; i < G_N_ELEMENTS(points); i++) {
		g_snprintf(key, sizeof(key), "%s_%s", prefix, points[i].name);
		/* A sample gives percentiles, but says nothing of the longest. */
		bool is_known = histogram->count && !(estimated && points[i].share == 1);
		json_put_count(json, key,
			       is_known ? histogram_percentile(histogram, points[i].share)
					: UNMEASURED);
		json_mark_estimate(json, key, estimated);
	}
	g_snprintf(key, sizeof(key), "%s_histogram", prefix);
	json_put(json, key, histogram->count ? octaves_of(histogram) : json_null());
}

static void put_lock_identity(json_t *json, const struct summary *summary,
			      const struct lock_row *lock)
{
	static const char *const namings[] = {"address", "site", "variable", "user"};
	const struct object *object =
		definitions_object(trace_definitions(summary->trace), lock->object);

	json_put_count(json, "id", lock->object);
	json_put(json, "name", json_text(lock->name));
	json_put(json, "kind", json_text(object_kind_name(object->kind)));
	json_put(json, "named_by", json_text(namings[object->naming % G_N_ELEMENTS(namings)]));
	json_put(json, "group", json_text(lock->group->name));
	json_put_count(json, "locks", lock->lock_count);
	json_put_process(json, summary, object->process);
}

json_t *json_lock_row(const struct summary *summary, const void *row, unsigned top)
{
	const struct lock_row *lock = row;
	json_t *json = json_object();

	put_lock_identity(json, summary, lock);
	json_put_count(json, "acquisitions", lock->is_sampled ? UNMEASURED : lock->acquisitions);
	json_put_count(json, "read_acquisitions",
		       lock->is_sampled ? UNMEASURED : lock->read_acquisitions);
	json_put_count(json, "reacquisitions",
		       lock->is_sampled ? UNMEASURED : lock->reacquisitions);
	json_put_count(json, "failed_tries", lock->is_sampled ? UNMEASURED : lock->failed_tries);
	json_put_count(json, "contentions", lock->contentions);
	json_put_count(json, "timeouts", lock->is_sampled ? UNMEASURED : lock->timeouts);
	json_put_count(json, "wait_ns", lock->wait_ns);
	json_put_count(json, "handoff_ns", lock->handoff_ns);
	json_put_count(json, "unknown_ns", lock->unknown_ns);
	json_put_count(json, "hold_ns", lock->hold_ns);
	json_mark_estimate(json, "acquisitions", lock->acquisitions_estimated);
	json_mark_estimate(json, "contentions", lock->is_sampled || summary->totals.lost_events);
	json_mark_estimate(json, "wait_ns", lock->is_sampled || summary->totals.lost_events);
	json_mark_estimate(json, "hold_ns", lock->holds_estimated);
	put_spread(json, "wait", &lock->waits, lock->is_sampled);
	put_spread(json, "hold", &lock->holds, lock->holds_estimated);
	json_put_count(json, "longest_timed_hold_ns",
		       lock->holds.count ? lock->holds.max : UNMEASURED);
	json_put(json, "waiters", json_rows(summary, lock->waiters, top, site_row));
	json_put(json, "holders", json_rows(summary, lock->holders, top, holder_row));
	return json;
}

json_t *json_wait_row(const struct summary *summary, const void *row, unsigned top)
{
	const struct wait_row *wait = row;
	json_t *json = json_pack("{ss ss so}", "call", call_info(wait->call)->name, "class",
				 wait_class_name(wait->class), "object",
				 json_object_name(summary, wait->many_objects ? 0 : wait->object));

	json_put(json, "idle", json_boolean(wait_row_is_idle(wait)));
	json_put_count(json, "timeouts", wait->timeouts);
	json_put_count(json, "unfinished", wait->unfinished);
	json_put_count(json, "mutex_wait_ns",
		       wait->class == WAIT_CONDITION && summary->locks ? wait->mutex_wait_ns
								       : UNMEASURED);
	bool is_sampled = wait_row_is_sampled(wait);
	put_spread(json, "wait", &wait->waits, is_sampled);
	put_site(json, summary, &wait->site, "wait_ns");
	json_mark_estimate(json, "wait_ns", wait->ns_estimated);
	json_mark_estimate(json, "count", is_sampled);
	json_put_count(json, "runs", wait->class == WAIT_YIELD ? wait->waits.count : UNMEASURED);
	json_put(json, "wakers", json_rows(summary, wait->wakers, top, site_row));
	return json;
}

json_t *json_single_wait(const struct summary *summary, const void *row, unsigned top G_GNUC_UNUSED)
{
	const struct single_wait *wait = row;
	json_t *json = json_pack("{ss ss so}", "call", call_info(wait->call)->name, "class",
				 wait_class_name(wait->class), "object",
				 json_object_name(summary, wait->object));
	json_t *cause = json_null();

	json_put_count(json, "time_ns", wait->begin);
	json_put_count(json, "wait_ns", wait->end - wait->begin);
	json_put(json, "unfinished", json_boolean(wait->unfinished));
	json_put_process(json, summary, summary_thread(summary, wait->thread_index)->process);
	json_put_thread(json, summary, wait->thread_index);
	json_put_stack(json, summary, wait->stack);
	if (wait->cause_index != NO_THREAD) {
		cause = json_object();
		json_put_thread(cause, summary, wait->cause_index);
		json_put_stack(cause, summary, wait->cause_stack);
	}
	json_put(json, "cause", cause);
	return json;
}

json_t *json_openmp_row(const struct summary *summary, const void *row, unsigned top G_GNUC_UNUSED)
{
	const struct openmp_row *region = row;
	json_t *json = json_pack("{so}", "name", json_object_name(summary, region->barrier));

	json_put_stack(json, summary, region->stack);
	json_put_count(json, "count", region->count);
	json_put_count(json, "total_ns", region->total_ns);
	json_put_count(json, "threads", region->threads);
	json_put_count(json, "barrier_ns", region->barrier_ns);
	json_put(json, "imbalance", json_ratio(region->barrier_ns, region->team_ns));
	return json;
}

json_t *json_region_row(const struct summary *summary, const void *row, unsigned top G_GNUC_UNUSED)
{
	const struct region_row *region = row;
	json_t *json = json_pack("{so}", "path", json_path(region));

	if (region->thread_index != NO_THREAD) {
		json_put_process(json, summary,
				 summary_thread(summary, region->thread_index)->process);
		json_put_thread(json, summary, region->thread_index);
	}
	json_put_count(json, "count", region->count);
	json_put_count(json, "total_ns", region->total_ns);
	json_put_count(json, "self_ns", region->self_ns);
	json_put_count(json, "mean_ns", region_mean_ns(region));
	json_put_count(json, "max_ns", region->max_ns);
	json_put(json, "share_of_parent",
		 json_ratio(region->total_ns, region->parent ? region->parent->total_ns : 0));
	json_put(json, "allocator", allocator_of(&region->allocator));
	json_put_counters(json, summary, region->counters);
	return json;
}

json_t *json_mark_row(const struct summary *summary G_GNUC_UNUSED, const void *row,
		      unsigned top G_GNUC_UNUSED)
{
	const struct series_row *series = row;
	json_t *json = json_pack("{ss}", "name", series->name);

	json_put_count(json, "count", series->count);
	json_put_count(json, "first_ns", series->first_time);
	json_put_count(json, "last_ns", series->last_time);
	return json;
}

json_t *json_value_row(const struct summary *summary, const void *row, unsigned top)
{
	const struct series_row *series = row;
	json_t *json = json_mark_row(summary, row, top);

	json_put(json, "min", json_integer(series->min));
	json_put(json, "mean", json_figure(series->sum / (double)series->count));
	json_put(json, "max", json_integer(series->max));
	json_put(json, "last", json_integer(series->last));
	return json;
}

json_t *json_function_row(const struct summary *summary G_GNUC_UNUSED, const void *row,
			  unsigned top G_GNUC_UNUSED)
{
	const struct function_row *function = row;
	json_t *json = json_frame(
		function->frame
			?: &(struct frame){.function = function->name, .file = "", .module = ""});

	json_put_count(json, "ns", function->total_ns);
	json_put_count(json, "self_ns", function->self_ns);
	json_put_count(json, "system_ns", function->system_ns);
	json_mark_estimate(json, "ns", true);
	json_mark_estimate(json, "self_ns", true);
	json_mark_estimate(json, "system_ns", function->system_ns != UNMEASURED);
	return json;
}

json_t *json_allocation_row(const struct summary *summary, const void *row,
			    unsigned top G_GNUC_UNUSED)
{
	const struct allocation_row *allocation = row;
	json_t *json = json_pack("{ss}", "call", call_info(allocation->call)->name);

	put_site(json, summary, &allocation->site, "ns");
	return json;
}
