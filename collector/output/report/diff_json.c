#include "output/report/diff.h"
#include "output/report/json_values.h"

typedef json_t *(*side_maker)(const struct summary *summary, const void *row);

/* The amount, and under NAME_per_s its rate. */
static void put_with_rate(json_t *json, const struct summary *summary, const char *key,
			  uint64_t amount)
{
	g_autofree char *rate_key = g_strconcat(key, "_per_s", NULL);

	json_put_count(json, key, amount);
	json_put(json, rate_key,
		 amount == UNMEASURED ? json_null() : json_figure(diff_rate(summary, amount)));
}

static json_t *run_side(const struct summary *summary, const void *row G_GNUC_UNUSED)
{
	json_t *json =
		json_pack("{so so sb}", "file", json_text(trace_name(summary->trace)), "command",
			  json_command(summary), "complete", trace_is_complete(summary->trace));

	json_put_ending(json, trace_run(summary->trace));
	json_put_count(json, "wall_ns", summary->totals.to - summary->totals.from);
	json_put_count(json, "recorded_ns", summary->totals.recorded_ns);
	put_with_rate(json, summary, "running_ns", summary->activity.state_ns[STATE_RUNNING]);
	put_with_rate(json, summary, "lock_wait_ns", diff_lock_wait_ns(summary));
	return json;
}

static json_t *lock_side(const struct summary *summary, const void *row)
{
	const struct lock_row *lock = row;
	json_t *json = json_pack("{ss}", "name", lock->name);

	json_put_count(json, "locks", lock->lock_count);
	put_with_rate(json, summary, "acquisitions", lock->acquisitions);
	put_with_rate(json, summary, "contentions", lock->contentions);
	put_with_rate(json, summary, "wait_ns", lock->wait_ns);
	put_with_rate(json, summary, "hold_ns", lock->hold_ns);
	json_put(json, "wait_ns_per_acquisition", json_ratio(lock->wait_ns, lock->acquisitions));
	json_put_count(json, "wait_p99_ns",
		       lock->waits.count ? histogram_percentile(&lock->waits, 0.99) : UNMEASURED);
	json_mark_estimate(json, "acquisitions", lock->acquisitions_estimated);
	json_mark_estimate(json, "hold_ns", lock->holds_estimated);
	return json;
}

static json_t *pool_side(const struct summary *summary, const void *row)
{
	const struct pool_row *pool = row;
	const struct activity *activity = &pool->activity;
	json_t *json = json_pack("{ss}", "name", pool->label);

	json_put_count(json, "threads", pool->thread_count);
	json_put_count(json, "lifetime_ns", activity->lifetime_ns);
	put_with_rate(json, summary, "running_ns", activity->state_ns[STATE_RUNNING]);
	put_with_rate(json, summary, "preempted_ns", activity->state_ns[STATE_PREEMPTED]);
	put_with_rate(json, summary, "blocked_ns", activity->state_ns[STATE_BLOCKED]);
	put_with_rate(json, summary, "blocked_on_locks_ns",
		      summary->locks ? activity->blocked_ns[WAIT_LOCK] : UNMEASURED);
	json_mark_estimate(json, "running_ns", activity->states_estimated);
	json_mark_estimate(json, "preempted_ns", activity->states_estimated);
	json_mark_estimate(json, "blocked_ns", activity->states_estimated);
	return json;
}

static json_t *region_side(const struct summary *summary, const void *row)
{
	const struct region_row *region = row;
	json_t *json = json_pack("{so}", "path", json_path(region));

	put_with_rate(json, summary, "count", region->count);
	put_with_rate(json, summary, "total_ns", region->total_ns);
	put_with_rate(json, summary, "self_ns", region->self_ns);
	json_put_count(json, "mean_ns", region_mean_ns(region));
	return json;
}

static json_t *changes_between(json_t *old, json_t *new)
{
	json_t *changes = json_object(), *before;
	const char *key;

	json_object_foreach(old, key, before)
	{
		json_t *after = json_object_get(new, key);
		if (json_is_number(before) && json_is_number(after))
			json_put(changes, key,
				 json_figure(100 * diff_change(json_number_value(before),
							       json_number_value(after))));
	}
	return changes;
}

static void put_sides(json_t *json, json_t *old, json_t *new)
{
	json_put(json, "old", old ?: json_null());
	json_put(json, "new", new ?: json_null());
	json_put(json, "change_percent", old && new ? changes_between(old, new) : json_null());
}

static json_t *table_of(const struct diff *diff, const struct diff_options *options,
			const GPtrArray *rows, side_maker side)
{
	if (!rows)
		return json_null();
	json_t *array = json_array();

	for (guint i = 0; i < json_row_count(rows->len, options->top); i++) {
		const struct diff_row *row = rows->pdata[i];
		json_t *json = json_pack("{ss ss sb}", "name", row->name, "status",
					 !row->old   ? "added"
					 : !row->new ? "removed"
						     : "matched",
					 "regression", row->worsening > options->limit);
		put_sides(json, row->old ? side(diff->old, row->old) : NULL,
			  row->new ? side(diff->new, row->new) : NULL);
		json_array_append_new(array, json);
	}
	return array;
}

static json_t *request_side(const struct request_row *row)
{
	return json_pack("{so so sf sI so so}", "name", json_text(row->name), "count",
			 json_measured(row->lengths.count), "per_second", request_rate(row),
			 "mean_ns", (json_int_t)diff_request_mean(row), "p50_ns",
			 json_measured(histogram_percentile(&row->lengths, 0.5)), "p99_ns",
			 json_measured(histogram_percentile(&row->lengths, 0.99)));
}

static json_t *requests_of(const struct diff_requests *requests, const struct diff_options *options)
{
	json_t *parts = json_array(),
	       *json = json_pack("{sb so}", "regression",
				 MAX(MAX(requests->mean_worsening, requests->tail_worsening),
				     requests->rate_worsening) > options->limit,
				 "parts", parts);

	put_sides(json, request_side(requests->old), request_side(requests->new));
	for (guint i = 0; i < json_row_count(requests->waits->len, options->top); i++) {
		const struct diff_wait *wait = requests->waits->pdata[i];
		json_array_append_new(parts, json_pack("{so sI sI}", "name", json_text(wait->name),
						       "old_ns", (json_int_t)wait->old_ns, "new_ns",
						       (json_int_t)wait->new_ns));
	}
	return json;
}

void diff_write_json(const struct diff *diff, const struct diff_options *options, FILE *out)
{
	g_autoptr(GPtrArray) regressions = diff_regressions(diff, options->limit);
	json_t *json = json_pack("{si}", "schema", 1);

	put_sides(json, run_side(diff->old, NULL), run_side(diff->new, NULL));
	json_put(json, "speedup",
		 diff->is_unfinished ? json_null()
		 : diff->requests    ? json_figure(request_rate(diff->requests->new) /
						   request_rate(diff->requests->old))
				     : json_ratio(diff->old->totals.recorded_ns,
						  diff->new->totals.recorded_ns));
	json_put(json, "obstacle", json_text(diff->obstacle));
	json_put(json, "same_work", json_boolean(diff->same_work));
	json_put(json, "warnings", json_texts(diff->warnings));
	json_put(json, "limit_percent", json_figure(100 * options->limit));
	json_put(json, "regressions", json_texts(regressions));
	json_put(json, "requests",
		 diff->requests ? requests_of(diff->requests, options) : json_null());
	json_put(json, "locks", table_of(diff, options, diff->locks, lock_side));
	json_put(json, "threads", table_of(diff, options, diff->threads, pool_side));
	json_put(json, "regions", table_of(diff, options, diff->regions, region_side));
	json_dumpf(json, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
	fputc('\n', out);
	json_decref(json);
}
