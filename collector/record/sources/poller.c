#include "record/sources/poller.h"

#include "base/numbers.h"
#include "record/host/affinity.h"
#include "record/host/machine.h"
#include "record/sources/counter_copies.h"
#include "record/sources/earnings.h"

#include <errno.h>

#define POLL_INTERVAL MILLISECONDS(100)
/* With many threads, polls are spaced out to take no more than this share of a core. */
enum {
	POLL_COST_DIVISOR = 100
};

struct poller {
	struct source source;
	struct sink *sink;
	const struct session *session;
	const struct process_table *processes;
	const struct watch_table *watches;
	struct affinity *affinity;
	struct counter_copies *copies;
	struct earnings earnings;
	uint64_t next_poll;
	uint64_t threads_without_counters, threads_unread;
	int counter_error;
};

static void take_reading(struct source *source, const struct record *record)
{
	struct poller *poller = source->context;
	struct tracked_thread *thread =
		processes_find_thread(poller->processes, (uint32_t)record->object);

	if (!thread || thread->id != record->object >> 32 || thread->readings.is_final)
		return;
	if (record->kind == RECORD_USAGE)
		poller_take_usage(poller, thread, record->body);
	else
		poller_take_counters(poller, thread, record->body, record->argument_count, false);
}

struct poller *poller_new(struct sink *sink, const struct session *session,
			  const struct process_table *processes, const struct watch_table *watches)
{
	struct poller *poller = g_new(struct poller, 1);
	*poller = (struct poller){{.take = take_reading, .context = poller},
				  sink,
				  session,
				  processes,
				  watches,
				  affinity_new()};
	return poller;
}

void poller_start(struct poller *poller, struct counter_plan *plan, uint32_t first_pid)
{
	poller->copies =
		counter_copies_new(plan, poller->session->name, poller->watches, first_pid);
}

void poller_free(struct poller *poller)
{
	g_clear_pointer(&poller->copies, counter_copies_free);
	queue_clear(&poller->source.queue);
	affinity_free(poller->affinity);
	g_free(poller);
}

struct source *poller_source(struct poller *poller)
{
	return &poller->source;
}

void poller_take_usage(struct poller *poller, struct tracked_thread *thread, const uint64_t *values)
{
	uint64_t since_start[USAGE_VALUE_COUNT];

	for (size_t i = 0; i < USAGE_VALUE_COUNT; i++) {
		uint64_t *base = &thread->readings.base[i], *latest = &thread->readings.latest[i];
		since_start[i] = USAGE_UNKNOWN;
		if (values[i] == USAGE_UNKNOWN)
			continue;
		if (*base == USAGE_UNKNOWN)
			*base = values[i];
		/* Seen from outside, a running thread's CPU time lags by up to a scheduler tick. */
		*latest = MAX(*latest, MAX(values[i], *base));
		since_start[i] = *latest - *base;
	}
	sink_emit(poller->sink, &(struct event){.kind = EVENT_USAGE,
						.thread = thread->id,
						.values = since_start,
						.value_count = USAGE_VALUE_COUNT});
}

void poller_take_counters(struct poller *poller, struct tracked_thread *thread,
			  const uint64_t *values, size_t count, bool is_own)
{
	/* A thread stamps before it reads, so ours can be the older reading with the later stamp.
	 */
	if (!count || count > COUNTER_MAX_VALUES ||
	    (!is_own && values[0] <= thread->readings.counters_enabled_ns))
		return;
	thread->readings.counters_enabled_ns = values[0];

	uint64_t since_start[USAGE_READING_LENGTH];
	if (poller->session->settings.counters.reads_usage && count == USAGE_READING_LENGTH) {
		uint64_t *base = thread->readings.counter_base;
		if (base[0] == USAGE_UNKNOWN)
			memcpy(base, values, sizeof since_start);
		for (size_t i = 0; i < count; i++)
			since_start[i] = excess(values[i], base[i]);
		values = since_start;
	}
	sink_emit(poller->sink, &(struct event){.kind = EVENT_COUNTERS,
						.thread = thread->id,
						.values = values,
						.value_count = (uint32_t)count});
}

static uint64_t status_field(const char *status, const char *label)
{
	const char *line = status ? strstr(status, label) : NULL;
	return line ? g_ascii_strtoull(line + strlen(label), NULL, 10) : USAGE_UNKNOWN;
}

static bool read_usage(const struct poller *poller, const struct tracked_thread *thread,
		       bool with_switches, uint64_t values[static USAGE_VALUE_COUNT])
{
	uint32_t pid = thread->process->definition.pid;
	g_autofree char *schedstat = machine_read("/proc/%u/task/%u/schedstat", pid, thread->tid);
	char *rest = schedstat;
	if (!schedstat || thread->process->exec_pending)
		return false;

	values[USAGE_CPU_NS] = g_ascii_strtoull(rest, &rest, 10);
	values[USAGE_RUN_QUEUE_NS] = g_ascii_strtoull(rest, &rest, 10);
	/* A kernel that keeps no such figures prints zeros, even for the number of time slices. */
	if (!g_ascii_strtoull(rest, NULL, 10))
		return false;
	g_autofree char *status =
		with_switches && !poller->session->settings.has_switches
			? machine_read("/proc/%u/task/%u/status", pid, thread->tid)
			: NULL;
	values[USAGE_VOLUNTARY_SWITCHES] = status_field(status, "\nvoluntary_ctxt_switches:");
	values[USAGE_INVOLUNTARY_SWITCHES] = status_field(status, "\nnonvoluntary_ctxt_switches:");
	return true;
}

/* `usage` is the reading that was just taken, or NULL if there is none. */
static size_t read_counters(struct poller *poller, struct tracked_thread *thread,
			    const uint64_t *usage, uint64_t values[static COUNTER_MAX_VALUES + 1])
{
	/* Fields of the stat file, counted from the end of the name. */
	enum {
		MINOR_FAULTS = 8,
		MAJOR_FAULTS = 10
	};

	if (!poller->session->settings.counters.reads_usage)
		return counter_copies_read(poller->copies, thread, values);
	if (!thread->slot || !usage)
		return 0;
	g_autofree char *stat =
		machine_read("/proc/%u/task/%u/stat", thread->process->definition.pid, thread->tid);
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", MAJOR_FAULTS + 2);
	if (g_strv_length(fields) <= MAJOR_FAULTS)
		return 0;
	return usage_reading(values, usage[USAGE_CPU_NS],
			     g_ascii_strtoull(fields[MINOR_FAULTS], NULL, 10) +
				     g_ascii_strtoull(fields[MAJOR_FAULTS], NULL, 10));
}

static void queue_reading(struct poller *poller, const struct tracked_thread *thread,
			  enum record_kind kind, const uint64_t *values, size_t count)
{
	struct record header = {.kind = (uint8_t)kind,
				.argument_count = (uint8_t)count,
				.time = recording_clock_now(&poller->session->clock),
				.object = (uint64_t)thread->id << 32 | thread->tid};
	memcpy(queue_add(&poller->source.queue, header, count)->body, values,
	       count * sizeof *values);
}

static void note_affinity(struct poller *poller, struct tracked_thread *thread, uint64_t cpu_ns)
{
	uint64_t before = thread->readings.polled_cpu_ns ?: thread->readings.base[USAGE_CPU_NS];

	thread->readings.polled_cpu_ns = cpu_ns;
	affinity_note(poller->affinity, (pid_t)thread->tid, excess(cpu_ns, before));
}

static void poll_thread(struct poller *poller, struct tracked_thread *thread, bool forced)
{
	uint64_t usage[USAGE_VALUE_COUNT], values[COUNTER_MAX_VALUES + 1];

	if (thread->readings.is_final ||
	    (poller->session->settings.has_switches && !thread->on_cpu &&
	     !thread->has_run_since_poll && !forced))
		return;
	thread->has_run_since_poll = false;
	bool has_usage = read_usage(poller, thread, forced, usage);
	if (has_usage) {
		queue_reading(poller, thread, RECORD_USAGE, usage, USAGE_VALUE_COUNT);
		note_affinity(poller, thread, usage[USAGE_CPU_NS]);
	}
	size_t count = read_counters(poller, thread, has_usage ? usage : NULL, values);
	if (count)
		queue_reading(poller, thread, RECORD_COUNTERS, values, count);
}

void poller_poll(struct poller *poller, bool forced)
{
	uint64_t began = recording_clock_now(&poller->session->clock),
		 cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	counter_copies_receive(poller->copies);
	if (!forced && (began < poller->next_poll || poller->sink->paused))
		return;

	g_autoptr(GPtrArray) threads = processes_threads(poller->processes);
	for (guint i = 0; i < threads->len; i++)
		poll_thread(poller, threads->pdata[i], forced);
	earnings_pay(&poller->earnings, poller->sink, poller->session, threads);
	uint64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
	/* Sooner while the run is young, so that a short one that is killed has readings too. */
	poller->next_poll = began + MAX(MIN(POLL_INTERVAL, began), cost * POLL_COST_DIVISOR);
}

void poller_read_now(struct poller *poller, struct tracked_thread *thread)
{
	uint64_t usage[USAGE_VALUE_COUNT], values[COUNTER_MAX_VALUES + 1];

	if (thread->readings.is_final)
		return;
	bool has_usage = read_usage(poller, thread, true, usage);
	if (has_usage)
		poller_take_usage(poller, thread, usage);
	size_t count = read_counters(poller, thread, has_usage ? usage : NULL, values);
	poller_take_counters(poller, thread, values, count, false);
}

void poller_read_last(struct poller *poller, struct tracked_thread *thread)
{
	uint64_t values[COUNTER_MAX_VALUES + 1];

	/* After an exec they have gone on counting, for the next program. */
	if (!thread->readings.is_final && !thread->process->replaced) {
		size_t count = counter_copies_read(poller->copies, thread, values);
		poller_take_counters(poller, thread, values, count, false);
		poller->threads_unread += !count && thread->readings.counter_fds &&
					  !thread->readings.counters_enabled_ns;
	}
	counter_copies_close(poller->copies, thread);
}

void poller_note_missing_counters(struct poller *poller, int error_number)
{
	poller->threads_without_counters++;
	poller->counter_error = error_number;
}

void poller_complete_run(struct poller *poller)
{
	affinity_describe(poller->affinity, run_host(poller->sink->run, 0));
	if (poller->threads_unread)
		run_warn(poller->sink->run,
			 "The counters of %" G_GUINT64_FORMAT
			 " killed %s could not be read: weft had no copies of them yet, or was "
			 "refused them.",
			 poller->threads_unread,
			 poller->threads_unread == 1 ? "thread" : "threads");
	if (!poller->threads_without_counters)
		return;
	g_autofree char *reason = poller->counter_error == EMFILE
					  ? g_strdup("weft keeps to an eighth of the program's "
						     "descriptors; raise `ulimit -n` for more")
					  : machine_explain_perf_error(poller->counter_error);
	run_warn(poller->sink->run, "%" G_GUINT64_FORMAT " %s no counters: %s.",
		 poller->threads_without_counters,
		 poller->threads_without_counters == 1 ? "thread has" : "threads have", reason);
}
