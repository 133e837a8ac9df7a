#include "record/control/schedule.h"

#include "record/control/control_protocol.h"
#include "record/control/hang.h"
#include "record/sources/counted_holds.h"
#include "record/sources/counts.h"
#include "record/sources/samples.h"

#define COUNT_INTERVAL MILLISECONDS(100)
/* What a killed collector can lose. */
#define FLUSH_INTERVAL MILLISECONDS(250)
/* Large count tables are read less often, to take no more than this share of a core. */
enum {
	COUNT_COST_DIVISOR = 50
};

struct schedule {
	struct schedule_parts parts;
	GQueue actions; /* by time */
	uint64_t next_count, last_flush;
};

static gint compare_actions(gconstpointer left, gconstpointer right, gpointer unused)
{
	(void)unused;
	return ((const struct action *)left)->time <= ((const struct action *)right)->time ? -1 : 1;
}

static void add(struct schedule *schedule, struct action action)
{
	struct action *copy = g_new(struct action, 1);
	*copy = action;
	g_queue_insert_sorted(&schedule->actions, copy, compare_actions, NULL);
}

struct schedule *schedule_new(struct schedule_parts parts, const struct settings *settings)
{
	struct schedule *schedule = g_new0(struct schedule, 1);

	schedule->parts = parts;
	if (settings->delay_ns)
		add(schedule, (struct action){.kind = ACTION_RESUME, .time = settings->delay_ns});
	if (settings->duration_ns)
		add(schedule, (struct action){.kind = ACTION_END,
					      .time = settings->delay_ns + settings->duration_ns});
	return schedule;
}

void schedule_free(struct schedule *schedule)
{
	g_autoptr(GError) ended = g_error_new(WEFT_ERROR, ERROR_FAILED, CONTROL_ENDED);

	for (struct action *action; (action = g_queue_pop_head(&schedule->actions)); g_free(action))
		if (action->done)
			action->done(action->context, ended);
	g_free(schedule);
}

void schedule_now(struct schedule *schedule, struct action action)
{
	if (action.kind == ACTION_SNAPSHOT)
		poller_poll(schedule->parts.poller, true);
	action.time = recording_clock_now(&schedule->parts.session->clock);
	add(schedule, action);
}

uint64_t schedule_next(const struct schedule *schedule)
{
	const struct action *next = schedule->actions.head ? schedule->actions.head->data : NULL;
	return next ? next->time : UINT64_MAX;
}

static void read_totals(struct schedule *schedule)
{
	g_autoptr(GPtrArray) threads = processes_threads(schedule->parts.processes);

	counts_collect_all(schedule->parts.sink, schedule->parts.session,
			   schedule->parts.processes);
	for (guint i = 0; i < threads->len; i++)
		poller_read_now(schedule->parts.poller, threads->pdata[i]);
}

void schedule_read_all(struct schedule *schedule)
{
	counted_holds_look_at_all(schedule->parts.sink, schedule->parts.session,
				  schedule->parts.processes, LOOK_LAST);
	read_totals(schedule);
}

static void steer_perf_samples(const struct schedule *schedule)
{
	const struct schedule_parts *parts = &schedule->parts;

	if (kernel_streams_can_sample(parts->kernel))
		kernel_streams_set_sampling(
			parts->kernel,
			!parts->sink->paused &&
				(!parts->session->settings.sampler.period_ns ||
				 samples_lack_timers(parts->processes, parts->sink->time)));
}

/* No wrapper tells of I/O during a pause, so those that are blocked in it are for a look to find.
 */
static void note_resume(const struct schedule *schedule)
{
	g_autoptr(GPtrArray) threads = processes_threads(schedule->parts.processes);

	for (guint i = 0; i < threads->len; i++) {
		struct tracked_thread *thread = threads->pdata[i];
		thread->look.was_paused = !thread->on_cpu && !thread->wait.is_open;
		thread->look.blocked_at = thread->look.was_paused ? schedule->parts.sink->time : 0;
	}
}

void schedule_set_paused(struct schedule *schedule, bool paused)
{
	if (paused == schedule->parts.sink->paused)
		return;
	if (!paused)
		counted_holds_look_at_all(schedule->parts.sink, schedule->parts.session,
					  schedule->parts.processes, LOOK_AT_RESUME);
	read_totals(schedule);
	kernel_streams_set_paused(schedule->parts.kernel, paused);
	sink_set_paused(schedule->parts.sink, paused);
	if (!paused)
		note_resume(schedule);
	steer_perf_samples(schedule);
	session_set_phase(schedule->parts.session, paused ? PHASE_PAUSED : PHASE_RECORDING);
}

static void act(struct schedule *schedule, const struct action *action)
{
	struct sink *sink = schedule->parts.sink;

	if (action->kind == ACTION_SNAPSHOT) {
		counts_collect_all(sink, schedule->parts.session, schedule->parts.processes);
		sink_store_new_warnings(sink);
		trace_writer_snapshot(sink->writer, action->fd, MIN(action->since, sink->time),
				      sink->time, action->done, action->context);
		/* Else counts that are read next would have its last moment, yet not be in it. */
		sink->time++;
		return;
	}
	/* The wrappers are on before the trace is, or it would lack what they skip in between. */
	if (action->kind == ACTION_RESUME && sink->paused && !action->are_wrappers_on) {
		struct action rest = *action;
		rest.are_wrappers_on = true;
		session_set_phase(schedule->parts.session, PHASE_RECORDING);
		schedule_now(schedule, rest);
		return;
	}
	schedule_set_paused(schedule, action->kind == ACTION_PAUSE);
	if (action->done)
		action->done(action->context, NULL);
}

static void do_periodic_work(struct schedule *schedule)
{
	struct sink *sink = schedule->parts.sink;

	steer_perf_samples(schedule);
	counted_holds_look_at_all(sink, schedule->parts.session, schedule->parts.processes,
				  LOOK_AGAIN_LATER);
	if (sink->time >= schedule->next_count && !sink->paused) {
		uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		counts_collect_all(sink, schedule->parts.session, schedule->parts.processes);
		uint64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
		schedule->next_count = sink->time + MAX(COUNT_INTERVAL, cost * COUNT_COST_DIVISOR);
	}
	if (sink->time >= schedule->last_flush + FLUSH_INTERVAL) {
		schedule->last_flush = sink->time;
		sink_store_new_warnings(sink);
		trace_writer_flush(sink->writer, sink->time);
		hang_check(sink, schedule->parts.processes, schedule->parts.inspect_hang);
	}
	if (ids_are_due_for_sweep(sink->ids, sink->time)) {
		counts_keep_ids(sink, schedule->parts.processes);
		processes_sweep_ids(schedule->parts.processes);
	}
}

bool schedule_act(struct schedule *schedule)
{
	while (schedule_next(schedule) <= schedule->parts.sink->time) {
		g_autofree struct action *action = g_queue_pop_head(&schedule->actions);
		if (action->kind == ACTION_END)
			return false;
		act(schedule, action);
	}
	do_periodic_work(schedule);
	if (ids_have_room(schedule->parts.sink->ids))
		return true;
	run_cut_short(schedule->parts.sink->run,
		      "it has as many names, stacks and locks as a trace can hold. Use fewer "
		      "distinct names, or keep a shorter part with --keep.");
	return false;
}
