#include "output/top/interval.h"

#include "analysis/deadlocks.h"
#include "base/numbers.h"
#include "output/report/json_analyses.h"
#include "output/report/json_rows.h"
#include "output/report/requests.h"
#include "timeline/open_requests.h"

enum {
	/* A row for each of 100,000 locks would take longer to write than an interval lasts. */
	MOST_LOCKS = 1000,
};

uint64_t activity_use_ns(const struct activity *activity, enum use use)
{
	uint64_t lock = activity->blocked_ns[WAIT_LOCK],
		 io = excess(activity->blocked_ns[WAIT_IO], activity->idle_by_class[WAIT_IO]);
	uint64_t rest = excess(activity->state_ns[STATE_BLOCKED], lock + io);
	uint64_t wait = excess(rest, activity->idle_ns + activity->blocked_ns[WAIT_JOIN]);
	const uint64_t uses[USE_COUNT] = {
		[USE_RUNNING] = activity->state_ns[STATE_RUNNING],
		[USE_PREEMPTED] = activity->state_ns[STATE_PREEMPTED],
		[USE_LOCK] = lock,
		[USE_IO] = io,
		[USE_WAIT] = wait,
		[USE_IDLE] = rest - wait,
	};
	return uses[use];
}

struct analysis *interval_new(struct trace *trace, uint64_t from, GHashTable *open_requests)
{
	struct analysis *interval = g_new0(struct analysis, 1);
	struct deadlock_finder *finder = deadlock_finder_new(trace);
	struct timeline_observer observers[] = {deadlock_finder_observer(finder),
						open_requests_observer(open_requests)};

	interval->trace = trace;
	interval->filter = (struct timeline_filter){
		.from = from, .to = UINT64_MAX, .open_requests = open_requests};
	interval->summary =
		summary_with(trace, &interval->filter, observers, G_N_ELEMENTS(observers));
	interval->deadlocks = deadlock_finder_finish(finder);
	return interval;
}

void interval_free(struct analysis *interval)
{
	if (!interval)
		return;
	deadlocks_free(interval->deadlocks);
	summary_free(interval->summary);
	trace_close(interval->trace);
	g_free(interval);
}

static json_t *table(const struct summary *summary, const GPtrArray *rows, json_row_maker make)
{
	return rows ? json_rows(summary, rows, 0, make) : json_null();
}

json_t *interval_json(const struct analysis *interval)
{
	const struct summary *summary = interval->summary;
	const struct timeline_totals *totals = &summary->totals;
	json_t *line = json_object();

	json_put_count(line, "time_ns", totals->to);
	json_put_count(line, "interval_ns", totals->to - totals->from);
	json_put_count(line, "recorded_ns", totals->recorded_ns);
	json_put_count(line, "lost_events", totals->lost_events);
	json_put_count(line, "lost_kernel_events", totals->lost_kernel_events);
	json_put(line, "total", json_activity(summary, &summary->activity));
	json_put(line, "threads", table(summary, summary->threads, json_thread_row));
	json_put(line, "cpus", table(summary, summary->cpus, json_cpu_row));
	json_put(line, "locks",
		 summary->locks ? json_rows(summary, summary->locks, MOST_LOCKS, json_lock_row)
				: json_null());
	json_put_count(line, "lock_count", summary->locks ? summary->locks->len : UNMEASURED);
	json_put(line, "requests",
		 summary->requests
			 ? json_rows(summary, summary->requests, MOST_LOCKS, json_request_row)
			 : json_null());
	json_put(line, "waits",
		 summary->waits ? json_rows(summary, summary->waits, MOST_LOCKS, json_wait_row)
				: json_null());
	json_put(line, "deadlocks", json_deadlocks(interval, 0));
	return line;
}
