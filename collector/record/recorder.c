#include "record/recorder.h"

#include "base/numbers.h"
#include "base/text.h"
#include "record/host/machine.h"
#include "record/host/seccomp_probe.h"
#include "record/processes/attach.h"
#include "record/processes/pid_namespace.h"
#include "record/recorder_state.h"
#include "record/settings/counter_set.h"
#include "record/settings/run_description.h"
#include "record/settings/sampler.h"
#include "record/sink/namer.h"
#include "record/sources/counted_holds.h"
#include "record/sources/counts.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static void on_sigio(int signal)
{
	(void)signal;
	recorder_interrupt();
}

static void prepare_process(void)
{
	struct rlimit files;

	sigaction(SIGIO, &(struct sigaction){.sa_handler = on_sigio, .sa_flags = SA_RESTART}, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

static void open_perf(struct recorder *recorder, bool paused)
{
	if (seccomp_kills_for(SYS_perf_event_open)) {
		run_warn(recorder->sink.run,
			 "There are no counters%s and no view of the cores: a seccomp "
			 "filter forbids perf_event_open. Allow it there (systemd: "
			 "SystemCallFilter=perf_event_open).",
			 run_host(recorder->sink.run, 0)->has_samples ? "" : ", no CPU samples");
		return;
	}
	recorder->kernel = kernel_streams_open(
		(struct kernel_decoder){&recorder->sink, &recorder->session, recorder->processes,
					recorder->watches, recorder->looks},
		recorder->settings,
		(struct kernel_target){recorder->options.pid, recorder->options.before_exec, paused,
				       recorder->options.is_attached});
	if (recorder->options.is_attached)
		return;
	counter_set_resolve(recorder->settings->counters, &recorder->session.settings.counters,
			    recorder->sink.run);
	counter_set_prefer_usage(recorder->settings->counters, &recorder->session.settings.counters,
				 recorder->sink.run);
}

static void publish_settings(struct recorder *recorder)
{
	const struct settings *settings = recorder->settings;
	struct shared_settings *shared = &recorder->session.settings;

	/* Under a low limit on file sizes, small rings for many threads beat one large one. */
	shared->ring_bytes = settings->buffer_bytes;
	while (shared->ring_bytes > SHARED_ALIGNMENT / 2 && shared->ring_bytes > shared->size / 64)
		shared->ring_bytes /= 2;
	shared->ticks_per_ms = (uint64_t)(1e6 / recorder->session.clock.ns_per_tick);
	shared->pid_namespace = pid_namespace_of("self");
	shared->groups = settings->groups;
	shared->stack_depth = (uint32_t)MIN(settings->stack_depth, shared->ring_bytes / 64);
	shared->use_cycles = recorder->session.clock.use_cycles;
	shared->log_everything = recorder->sink.run->logs_everything;
	shared->drop_when_full = settings->drop_when_full;
	shared->has_kernel_stream = recorder->kernel != NULL;
	shared->has_switches = run_host(recorder->sink.run, 0)->has_switches;
	session_set_phase(&recorder->session,
			  recorder->sink.paused ? PHASE_PAUSED : PHASE_RECORDING);
	session_publish(&recorder->session);
}

void recorder_discard(struct recorder *recorder)
{
	/* The writer's thread first: it reads the modules that the processes own. */
	sink_clear(&recorder->sink);
	g_clear_pointer(&recorder->control, control_server_free);
	kernel_streams_free(recorder->kernel);
	g_clear_pointer(&recorder->schedule, schedule_free);
	g_clear_pointer(&recorder->slots, slot_table_free);
	session_close(&recorder->session);
	g_clear_pointer(&recorder->processes, process_table_free);
	g_clear_pointer(&recorder->watches, watch_table_free);
	g_clear_pointer(&recorder->poller, poller_free);
	g_clear_pointer(&recorder->looks, looks_free);
	g_free(recorder->trouble);
	g_free(recorder->path);
	g_free(recorder);
}

static void on_thread_adopted(void *context, struct tracked_thread *thread)
{
	struct recorder *recorder = context;

	kernel_streams_place_thread(recorder->kernel, thread);
}

static void on_thread_ending(void *context, struct tracked_thread *thread)
{
	struct recorder *recorder = context;

	/* One that dies waiting for a lock may be the first of its process to go. */
	if (thread->wait.is_open && call_info(thread->wait.call)->group == GROUP_LOCK &&
	    recorder->holders_sought_in != recorder->sink.round) {
		recorder->holders_sought_in = recorder->sink.round;
		counted_holds_look_at_all(&recorder->sink, &recorder->session, recorder->processes,
					  LOOK_LAST);
	}
	if (thread->slot) {
		counted_holds_look(&recorder->sink, &recorder->session, thread->slot, LOOK_LAST);
		counts_collect(&recorder->sink, &recorder->session, thread->slot);
		slot_report_losses(&recorder->sink, thread->slot);
	}
	poller_read_last(recorder->poller, thread);
}

static void on_pause_request(void *context, bool paused)
{
	schedule_set_paused(context, paused);
}

static void connect_parts(struct recorder *recorder, bool paused)
{
	struct sink *sink = &recorder->sink;
	struct session *session = &recorder->session;
	uint32_t pid = (uint32_t)recorder->options.pid;
	struct process_table *processes = recorder->processes = process_table_new(
		sink, session, recorder->settings->stack_depth,
		(struct thread_listener){on_thread_adopted, on_thread_ending, recorder});
	struct watch_table *watches = recorder->watches =
		watch_table_new(sink, session, processes, pid);

	recorder->poller = poller_new(sink, session, processes, watches);
	recorder->looks = looks_new(sink, session, processes);
	recorder->triggers.trace_path = recorder->path;
	sink->slow_ns = recorder->settings->snapshot_over_ns;
	recorder->slots = slot_table_new(sink, session, processes, watches, translate_record,
					 &recorder->translator);
	if (!recorder->options.is_attached)
		session->settings.sampler = sampler_choose(recorder->settings, sink->run);
	open_perf(recorder, paused);
	recorder->schedule = schedule_new(
		(struct schedule_parts){sink, session, processes, recorder->poller,
					recorder->kernel, recorder->options.inspect_hang},
		recorder->settings);
	recorder->translator = (struct translator){sink,
						   session,
						   processes,
						   watches,
						   recorder->slots,
						   recorder->poller,
						   recorder->looks,
						   pid,
						   on_pause_request,
						   recorder->schedule};
	recorder->control = control_server_new(session, watches, recorder->schedule);
}

struct recorder *recorder_new(const struct settings *settings,
			      const struct recorder_options *options, GError **error)
{
	struct recorder *recorder = g_new(struct recorder, 1);
	bool paused = settings->paused || settings->delay_ns;

	*recorder = (struct recorder){
		.settings = settings,
		.options = *options,
		.path = settings_output_path(settings,
					     options->command[0] ? options->command[0] : "program",
					     options->pid),
		.throttled_at_start = machine_throttled_ns(),
		.busy_at_start = machine_busy_ns(),
		.sink.run = run_describe(settings, options->command, options->pid),
	};
	recorder->sink.run->is_attached = options->is_attached;
	for (guint i = 0; options->warnings && i < options->warnings->len; i++)
		run_warn(recorder->sink.run, "%s", (const char *)options->warnings->pdata[i]);
	prepare_process();
	if (!session_create(&recorder->session, settings->rank, error) ||
	    !sink_start(&recorder->sink, recorder->path,
			(struct trace_writer_options){.keep_ns = settings->keep_ns,
						      .keep_bytes = settings->keep_bytes,
						      .spares_disk = true},
			error)) {
		recorder_discard(recorder);
		return NULL;
	}
	connect_parts(recorder, paused);
	recorder->sink.run->start_unix_ns = recording_clock_start(&recorder->session.clock);
	watches_add_traced(recorder->watches, (uint32_t)options->pid, false);
	poller_start(recorder->poller, &recorder->session.settings.counters,
		     (uint32_t)options->pid);
	trace_writer_set_run(recorder->sink.writer, recorder->sink.run);
	if (paused)
		sink_set_paused(&recorder->sink, true);
	publish_settings(recorder);
	if (options->is_attached)
		attach_adopt(recorder->processes, options->pid);
	return recorder;
}

struct translator *recorder_translator(struct recorder *recorder)
{
	return &recorder->translator;
}

const char *recorder_session(const struct recorder *recorder)
{
	return recorder->session.variable;
}

void recorder_admit(const struct recorder *recorder, int socket)
{
	control_admit(&recorder->session, socket);
}

char *recorder_describe_processes(const struct recorder *recorder)
{
	return watches_describe(recorder->watches);
}

const char *recorder_trouble(const struct recorder *recorder)
{
	return recorder->trouble;
}

const char *recorder_path(const struct recorder *recorder)
{
	return recorder->path;
}

struct run *recorder_run(struct recorder *recorder)
{
	return recorder->sink.run;
}

static void complete_run(struct recorder *recorder)
{
	/* Relaxed: a plain tally. */
	uint32_t without_slot = atomic_load_explicit(
		&recorder->session.header->threads_without_slot, memory_order_relaxed);

	if (without_slot)
		run_warn(recorder->sink.run,
			 "The locks and waits of %u threads were not observed: there was no memory "
			 "for their rings. Lower WEFT_BUFFER, or raise `ulimit -v` or `ulimit -f`.",
			 without_slot);
	if (!kernel_streams_can_sample(recorder->kernel))
		/* Relaxed: a plain set of flags. */
		sampler_warn_of_gaps(atomic_load_explicit(&recorder->session.header->unsampled,
							  memory_order_relaxed),
				     recorder->sink.run);
	poller_complete_run(recorder->poller);
	processes_warn_of_untraced(recorder->processes);
	looks_complete_run(recorder->looks);
	namer_finish(recorder->sink.namer, recorder->sink.run);
	run_host(recorder->sink.run, 0)->busy_ns =
		excess(machine_busy_ns(), recorder->busy_at_start);
	run_host(recorder->sink.run, 0)->throttled_ns =
		machine_throttled_ns() - recorder->throttled_at_start;
	recorder->sink.run->overhead_ns =
		overhead_estimate(&recorder->sink.tallies, recorder->sink.run->sample_hz);
	recorder->sink.run->collector_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	trace_writer_set_run(recorder->sink.writer, recorder->sink.run);
}

static char *describe_file(const struct recorder *recorder, const struct trace_totals *totals)
{
	g_autofree char *events = format_count(totals->events), *size = format_size(totals->bytes);
	g_autofree char *quoted = text_shell_word(recorder->path);
	return g_strdup_printf("recorded %s events (%s); read them with: weft report %s", events,
			       size, quoted);
}

/* mpirun's own trace would take the name of rank 0's. */
static bool is_mere_launcher(const struct recorder *recorder)
{
	/* Relaxed: a plain flag. */
	return atomic_load_explicit(&recorder->session.header->ranks_departed,
				    memory_order_relaxed) == RANKS_DEPARTED;
}

static bool close_trace(struct recorder *recorder, char **closing_line)
{
	struct trace_writer *writer = g_steal_pointer(&recorder->sink.writer);
	g_autoptr(GError) error = NULL;
	struct trace_totals totals;

	if (is_mere_launcher(recorder)) {
		trace_writer_discard(writer);
		return true;
	}
	/* The run is as long as its threads were, not as long as it took us to notice. */
	if (!trace_writer_finish(writer, processes_end_time(recorder->processes), &totals,
				 &error)) {
		*closing_line = g_strdup(error->message);
		return false;
	}
	if (totals.is_cut_short && !recorder->trouble)
		*closing_line =
			g_strdup_printf("%s has taken half of the free disk space, and lacks "
					"the end of the run. " DISK_ADVICE,
					recorder->path);
	else if (!recorder->settings->quiet)
		*closing_line = describe_file(recorder, &totals);
	return true;
}

bool recorder_finish(struct recorder *recorder, char **closing_line)
{
	struct shared_header *header = recorder->session.header;

	*closing_line = NULL;
	session_set_phase(&recorder->session, PHASE_FINISHING);
	schedule_read_all(recorder->schedule);
	complete_run(recorder);

	bool is_whole = close_trace(recorder, closing_line);
	g_autofree char *printable = *closing_line ? text_printable(*closing_line) : NULL;
	if (printable && !recorder->options.before_exec)
		g_snprintf(header->closing_line, sizeof header->closing_line, "weft: %.1000s\n",
			   printable);
	slots_answer_leaving(recorder->slots, printable && !recorder->options.before_exec
						      ? ANSWER_PRINT_CLOSING_LINE
						      : ANSWER_DONE);
	recorder_discard(recorder);
	return is_whole;
}
