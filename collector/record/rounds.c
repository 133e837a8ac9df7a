/* A round of the recorder: sleep, drain, merge, and do what has come due. */

#include "base/numbers.h"
#include "record/processes/attach.h"
#include "record/recorder.h"
#include "record/recorder_state.h"
#include "record/sources/titles.h"

#define ROUND_INTERVAL MILLISECONDS(20)
/* Unwind rules are learnt in the first rounds, and until then stacks come as whole copies. */
#define FIRST_ROUND_INTERVAL MILLISECONDS(2)
/* A backlog is merged this much at a time, so that the rings are emptied in between. */
#define ROUND_REACH MILLISECONDS(30)
#define ADOPTION_INTERVAL MILLISECONDS(200)
/* When someone waits for the merge, and the merge for a thread. */
#define URGENT_INTERVAL (MILLISECONDS(1) / 4)
/* Covers a stamp whose busy flag, or kernel record, is still on its way to us. */
enum {
	MERGE_LAG_NS = 20000
};

void recorder_interrupt(void)
{
	session_ring_doorbell();
}

void recorder_wake(struct recorder *recorder)
{
	session_ring_doorbell();
	futex_wake(&recorder->session.header->doorbell);
}

static bool is_urgent(const struct recorder *recorder, uint64_t now)
{
	return schedule_next(recorder->schedule) <= now ||
	       watches_are_unsettled(recorder->watches) ||
	       recorder->sink.time < recorder->called_at;
}

static void drain_and_merge(struct recorder *recorder)
{
	g_autoptr(GPtrArray) sources = g_ptr_array_new();

	watches_check(recorder->watches);
	uint64_t now = recording_clock_update(&recorder->session.clock);
	/* The lag is only worth waiting out for someone who waits for the merge. */
	if (!is_urgent(recorder, now))
		now = excess(now, MERGE_LAG_NS);
	while (recording_clock_now(&recorder->session.clock) < now + MERGE_LAG_NS)
		continue;
	struct courtesy courtesy =
		courtesy_begin(run_host(recorder->sink.run, 0)->usable_cpus,
			       recorder->is_behind ? 0 : excess(now, recorder->drained_at),
			       &recorder->session.header->doorbell, recorder->doorbell);
	recorder->drained_at = now;
	recorder->sink.round++;
	uint64_t limit = slots_drain(recorder->slots, sources, now);
	kernel_streams_drain(recorder->kernel, sources);
	g_ptr_array_add(sources, poller_source(recorder->poller));
	uint64_t reach = recorder->sink.time + ROUND_REACH;
	limit = MIN(limit, reach);
	merge_sources(&recorder->sink, &recorder->session.clock, (struct source **)sources->pdata,
		      sources->len, MIN(limit, schedule_next(recorder->schedule)), courtesy);
	recorder->is_behind = recorder->sink.time == reach;
	watches_settle(recorder->watches);
	slots_recycle(recorder->slots);
}

static uint64_t time_to_sleep(const struct recorder *recorder)
{
	uint64_t now = recording_clock_now(&recorder->session.clock),
		 next = schedule_next(recorder->schedule);
	uint64_t interval = CLAMP(now / 4, FIRST_ROUND_INTERVAL, ROUND_INTERVAL);

	if (recorder->is_behind)
		return 0;
	if (is_urgent(recorder, now))
		return URGENT_INTERVAL;
	return MIN(MIN(interval, kernel_streams_drain_interval(recorder->kernel)), next - now);
}

static bool has_room(struct recorder *recorder)
{
	enum trace_room room = trace_writer_room(recorder->sink.writer);

	if (room == ROOM_SHORT)
		run_warn(recorder->sink.run,
			 "Less was kept than --keep asks for, since a trace takes at most half of "
			 "the free disk space.");
	if (room < ROOM_GONE)
		return true;
	recorder->trouble = g_strdup_printf(
		room == ROOM_GONE
			? "%s has taken half of the free disk space, so the recording ends "
			  "here and the program runs on. " DISK_ADVICE
			: "%s cannot be written any further, so the recording ends here "
			  "and the program runs on.",
		recorder->path);
	return false;
}

bool recorder_has_caught_up(const struct recorder *recorder)
{
	return !recorder->is_behind && !watches_are_unsettled(recorder->watches);
}

static void look_around(struct recorder *recorder)
{
	/* Without the kernel's stream, nothing tells of an attached process's new threads. */
	if (recorder->options.is_attached && !recorder->kernel &&
	    recorder->sink.time >= recorder->next_adoption) {
		attach_adopt(recorder->processes, recorder->options.pid);
		recorder->next_adoption = recorder->sink.time + ADOPTION_INTERVAL;
	}
	looks_poll(recorder->looks);
	titles_update(&recorder->sink, recorder->processes, recorder->settings);
	triggers_check(&recorder->triggers, &recorder->sink);
}

bool recorder_step(struct recorder *recorder)
{
	session_sleep(&recorder->session, recorder->doorbell, recorder->sleep_ns);
	uint32_t doorbell = session_doorbell(&recorder->session);
	/* Whoever rang may be waiting for an answer until the merge has come this far. */
	if (doorbell != recorder->doorbell)
		recorder->called_at = recording_clock_now(&recorder->session.clock);
	recorder->doorbell = doorbell;

	control_server_serve(recorder->control);
	poller_poll(recorder->poller, false);
	drain_and_merge(recorder);
	look_around(recorder);
	if (!schedule_act(recorder->schedule) || !watches_any_left(recorder->watches) ||
	    !has_room(recorder))
		return false;
	if (!watches_are_unsettled(recorder->watches))
		slots_answer_leaving(recorder->slots, ANSWER_DONE);
	recorder->sleep_ns = time_to_sleep(recorder);
	return true;
}
