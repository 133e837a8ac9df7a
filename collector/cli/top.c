/* weft top: asks the recording for a snapshot of each interval, and shows it. */
#include "base/text.h"
#include "cli/command.h"
#include "cli/live.h"
#include "cli/terminal.h"
#include "output/top/screen.h"
#include "timeline/open_requests.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	SHORTEST_INTERVAL_NS = 10000000,
	/* Where every core is busy, the program comes first. */
	NICENESS = 10,
};

struct options {
	gboolean json, batch;
	uint64_t interval_ns;
	guint64 count;
};

struct top {
	struct options options;
	struct control *control;
	struct screen *screen; /* NULL when printing */
	struct history *history;
	struct analysis *interval;
	GHashTable *open_requests;
	uint64_t seen_until; /* in the recording's time */
};

static struct trace *take_snapshot(struct top *top, uint64_t from, GError **error)
{
	int fd = memfd_create("weft top", MFD_CLOEXEC);
	if (fd < 0) {
		(void)fail(error, "cannot make room for a snapshot: %s", g_strerror(errno));
		return NULL;
	}
	if (!control_snapshot(top->control, fd, from, error)) {
		close(fd);
		return NULL;
	}
	struct trace *trace = trace_open_fd(fd, "the snapshot", error);
	if (trace)
		top->seen_until = trace_end_time(trace);
	return trace;
}

static bool gather(struct top *top, GError **error)
{
	/* A window includes its end, and the counts stamped there belong to that one alone. */
	uint64_t from = top->seen_until + 1;
	struct trace *trace = take_snapshot(top, from, error);
	if (!trace)
		return false;
	interval_free(top->interval);
	top->interval = interval_new(trace, from, top->open_requests);
	history_add(top->history, top->interval->summary);
	return true;
}

static bool print(const struct top *top, GError **error)
{
	if (top->options.json) {
		json_t *line = interval_json(top->interval);
		json_dumpf(line, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
		json_decref(line);
		putchar('\n');
	} else {
		struct terminal terminal = terminal_of_stdout();
		struct sheet *sheet = sheet_new(&terminal);
		view_draw(&VIEW_AT_START, top->interval, top->history, sheet, 0);
		fputs(sheet->text->str, stdout);
		sheet_free(sheet);
	}
	return (fflush(stdout) == 0 && !ferror(stdout)) ||
	       fail(error, "cannot write to standard output: %s", g_strerror(errno));
}

/* Returns false if the user quits. */
static bool wait_until(const struct top *top, int64_t deadline_us)
{
	if (top->screen)
		return screen_show(top->screen, top->interval, top->history, deadline_us);
	g_usleep((gulong)MAX(0, deadline_us - g_get_monotonic_time()));
	return true;
}

static bool watch(struct top *top, GError **error)
{
	int64_t began = g_get_monotonic_time();
	struct trace *present = take_snapshot(top, UINT64_MAX, error);
	if (!present)
		return false;
	trace_close(present);

	int64_t interval_us = (int64_t)(top->options.interval_ns / 1000);
	for (guint64 shown = 0; shown < top->options.count; shown++) {
		if (!wait_until(top, began + interval_us))
			return true;
		began = g_get_monotonic_time();
		if (!gather(top, error) || (!top->screen && !print(top, error)))
			return false;
	}
	if (top->screen)
		wait_until(top, began + interval_us);
	return true;
}

static bool open_and_watch(struct top *top, GError **error)
{
	if (!top->options.json && !top->options.batch && isatty(STDIN_FILENO) &&
	    isatty(STDOUT_FILENO)) {
		top->screen = screen_open(terminal_of_stdout(), error);
		if (!top->screen)
			return false;
	}
	setpriority(PRIO_PROCESS, 0, MAX(NICENESS, getpriority(PRIO_PROCESS, 0)));
	top->history = history_new();
	top->open_requests = open_requests_new();
	bool watched = watch(top, error);
	screen_close(top->screen);
	interval_free(top->interval);
	history_free(top->history);
	g_hash_table_unref(top->open_requests);

	if (watched || !control_has_ended(top->control))
		return watched;
	g_clear_error(error);
	command_note("the recording has ended");
	return true;
}

static bool read_options(const struct command *command, int *argc, char ***argv,
			 struct options *options, GError **error)
{
	g_autofree char *interval = NULL, *count = NULL;
	const GOptionEntry entries[] = {
		{"interval", 'd', 0, G_OPTION_ARG_STRING, &interval,
		 "The length of an interval, such as 0.5 or 200ms; default 1", "SECONDS"},
		{"count", 'n', 0, G_OPTION_ARG_STRING, &count, "Stop after N intervals", "N"},
		{"json", 0, 0, G_OPTION_ARG_NONE, &options->json,
		 "Print a line of JSON for each interval", NULL},
		{"batch", 'b', 0, G_OPTION_ARG_NONE, &options->batch,
		 "Print each interval as text, as without a terminal", NULL},
		{0},
	};
	if (!command_parse(command, entries, NULL, argc, argv, error))
		return false;
	if (!parse_duration(interval ? interval : "1s", &options->interval_ns) ||
	    options->interval_ns < SHORTEST_INTERVAL_NS)
		return fail_usage(error,
				  "--interval is '%s', but must be a time from 0.01 seconds up",
				  interval);
	if (count && (!parse_count(count, &options->count) || !options->count))
		return fail_usage(error, "--count is '%s', but must be a whole number from 1 up",
				  count);
	return *argc == 2 || fail_usage(error, "top takes one PID; see `weft top --help`");
}

static int run(const struct command *command, int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct top top = {.options.count = G_MAXUINT64};

	if (!read_options(command, &argc, &argv, &top.options, &error))
		return command_fail(error);
	top.control = live_connect_or_attach(argv[1], &error);
	if (!top.control)
		return command_fail(error);
	bool watched = open_and_watch(&top, &error);
	control_close(top.control);
	return watched ? 0 : command_fail(error);
}

COMMAND(.name = "top", .position = 70, .arguments = "PID",
	.summary = "Watch a recording live: threads, cores, locks and deadlocks",
	.description =
		"PID is any process of a recording, or else one to attach to. Each screen shows\n"
		"one interval alone.\n"
		"Press h for the keys, and q to quit.\n\n"
		"Examples:\n"
		"  weft record --keep 30s -- ./server &\n"
		"  weft top $!\n"
		"  weft top 4242 --json --interval 0.5 --count 10\n",
	.run = run)
