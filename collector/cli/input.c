#include "cli/input.h"

#include "base/text.h"
#include "cli/command.h"
#include "timeline/open_requests.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	FIRST_PROGRESS_US = 500000,
	PROGRESS_EVERY_US = 100000,
};

GOptionGroup *input_window_option_group(struct input *input)
{
	const GOptionEntry entries[] = {
		{"from", 0, 0, G_OPTION_ARG_STRING, &input->from,
		 "Start this far into the recording, such as 1.5s", "TIME"},
		{"to", 0, 0, G_OPTION_ARG_STRING, &input->to,
		 "Stop this far into the recording, such as 800ms", "TIME"},

		{0},
	};
	GOptionGroup *group = g_option_group_new("input", "", "", NULL, NULL);
	g_option_group_add_entries(group, entries);
	return group;
}

GOptionGroup *input_option_group(struct input *input)
{
	const GOptionEntry entries[] = {
		{"thread", 0, 0, G_OPTION_ARG_STRING_ARRAY, &input->threads,
		 "Only threads with this name in the report, pattern (pool-*) or tid; may be "
		 "repeated",
		 "NAME"},
		{0},
	};
	GOptionGroup *group = input_window_option_group(input);

	g_option_group_add_entries(group, entries);
	return group;
}

static bool read_time(const char *flag, const char *text, uint64_t *ns, GError **error)
{
	return !text || parse_duration(text, ns) ||
	       fail_usage(error, "%s is '%s', but must be a time such as 800ms, 1.5s or 5min", flag,
			  text);
}

static bool read_filter(struct input *input, GError **error)
{
	input->filter = TIMELINE_EVERYTHING;
	input->filter.thread = input->thread =
		input->threads ? g_strjoinv(THREAD_SEPARATOR, input->threads) : NULL;
	if (!read_time("--from", input->from, &input->filter.from, error) ||
	    !read_time("--to", input->to, &input->filter.to, error))
		return false;
	return input->filter.from < input->filter.to ||
	       fail_usage(error, "--to %s must be later than --from %s", input->to,
			  input->from ? input->from : "0");
}

/* The file in this folder that was written last, among those that match; or NULL. */
static char *find_newest(const char *pattern, int64_t *written_at)
{
	g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
	char *newest = NULL;
	int64_t latest = INT64_MIN;

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		struct stat status;
		if (!g_pattern_match_simple(pattern, name) || stat(name, &status) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		int64_t written =
			status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
		if (written > latest || (written == latest && g_strcmp0(name, newest) > 0)) {
			latest = written;
			g_free(newest);
			newest = g_strdup(name);
		}
	}
	*written_at = latest;
	return newest;
}

static bool choose_newest(struct input *input, GError **error)
{
	int64_t whole_at, partial_at;
	g_autofree char *partial = find_newest("*.weft*.partial", &partial_at);

	input->path = find_newest("*.weft", &whole_at) ?: g_steal_pointer(&partial);
	if (!input->path)
		return fail(error, "there is no .weft trace in this folder; name one, or make one "
				   "with `weft record -- PROGRAM`");
	command_note("reading %s", input->path);
	if (partial && partial_at > whole_at)
		command_note("%s is newer, but unfinished; name it to read it", partial);
	return true;
}

static bool choose_path(struct input *input, int argc, char **argv, GError **error)
{
	if (argc > 2)
		return fail_usage(
			error,
			"%s reads one trace, but was given '%s' and '%s'; see `weft %s --help`",
			argv[0], argv[1], argv[2], argv[0]);
	if (argc < 2)
		return choose_newest(input, error);

	input->path = g_strdup(argv[1]);
	g_autofree char *partial = g_strconcat(input->path, ".partial", NULL);
	return access(input->path, F_OK) == 0 || access(partial, F_OK) != 0 ||
	       fail(error,
		    "%s does not exist: its recording is still going on, or was cut short. "
		    "%s can be read instead",
		    input->path, partial);
}

static bool check_window(const struct input *input, GError **error)
{
	uint64_t start = trace_start_time(input->trace), end = trace_end_time(input->trace);
	bool too_late = input->filter.from > end;
	if (!too_late && input->filter.to > start)
		return true;
	g_autofree char *first = format_duration(start), *last = format_duration(end);
	return fail_usage(error, "%s %s is outside %s, which goes from %s to %s",
			  too_late ? "--from" : "--to", too_late ? input->from : input->to,
			  input->path, first, last);
}

/* A thread that lived only outside the window is no mistake: its result is empty. */
static bool check_thread(const struct input *input, const char *typed, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct timeline_filter window = {input->filter.from, input->filter.to, typed};
	struct timeline_filter all_along = {0, UINT64_MAX, typed};

	if (timeline_find_thread(input->trace, &window, names) ||
	    ((input->from || input->to) && timeline_find_thread(input->trace, &all_along, names)))
		return true;
	g_autofree void **choices = g_hash_table_get_keys_as_array(names, NULL);
	const char *nearest = text_nearest(typed, (const char *const *)choices);
	if (!nearest)
		return fail_usage(error, "%s has no threads for --thread to choose from",
				  input->path);
	return fail_usage(error, "no thread in %s matches '%s'; the nearest is '%s'", input->path,
			  typed, nearest);
}

static void clear_progress(struct input *input)
{
	if (input->shows_progress)
		fputs("\033[K", stderr);
	input->shows_progress = false;
}

static void show_progress(void *context, double done)
{
	struct input *input = context;
	int64_t now = g_get_monotonic_time();
	if (done >= 1) {
		clear_progress(input);
	} else if (now >= input->next_progress_us) {
		fprintf(stderr, "weft: reading, %2d%%\033[K\r", (int)(done * 100));
		input->shows_progress = true;
		input->next_progress_us = now + PROGRESS_EVERY_US;
	}
}

bool input_open(struct input *input, int argc, char **argv, GError **error)
{
	if (!read_filter(input, error) || !choose_path(input, argc, argv, error))
		return false;
	input->trace = trace_open(input->path, error);
	if (!input->trace)
		return false;
	if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0) {
		input->next_progress_us = g_get_monotonic_time() + FIRST_PROGRESS_US;
		trace_set_progress(input->trace, show_progress, input);
	}
	bool ok = check_window(input, error);
	for (char **typed = input->threads; ok && typed && *typed; typed++)
		ok = check_thread(input, *typed, error);
	if (ok)
		input->filter.open_requests = open_requests_at(input->trace, input->filter.from);
	return ok;
}

void input_close(struct input *input)
{
	clear_progress(input);
	if (input->trace && !trace_is_complete(input->trace))
		command_note("warning: %s", trace_damage(input->trace));
	g_clear_pointer(&input->trace, trace_close);
	g_clear_pointer(&input->filter.open_requests, g_hash_table_unref);
	g_clear_pointer(&input->path, g_free);
	g_clear_pointer(&input->from, g_free);
	g_clear_pointer(&input->to, g_free);
	g_clear_pointer(&input->thread, g_free);
	g_clear_pointer(&input->threads, g_strfreev);
}
