#include "output/report/report.h"

#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"

static int run(const struct command *command, int argc, char **argv)
{
	gboolean json = FALSE, per_thread = FALSE, per_lock = FALSE;
	g_autofree char *top = NULL;
	const GOptionEntry entries[] = {
		{"json", 0, 0, G_OPTION_ARG_NONE, &json,
		 "Print JSON, with every row unless --top is given", NULL},
		{"top", 0, 0, G_OPTION_ARG_STRING, &top, "Show N rows of each table", "N"},
		{"per-thread", 0, 0, G_OPTION_ARG_NONE, &per_thread,
		 "List threads, their regions and counters one by one", NULL},
		{"per-lock", 0, 0, G_OPTION_ARG_NONE, &per_lock,
		 "List the locks of one site or array one by one", NULL},
		{0},
	};
	struct report_options options = {.terminal = terminal_of_stdout()};
	struct input input = {0};
	g_autoptr(GError) error = NULL;

	if (command_parse(command, entries, input_option_group(&input), &argc, &argv, &error) &&
	    terminal_parse_top(top, &options.top, &error) &&
	    input_open(&input, argc, argv, &error)) {
		struct analysis *analysis = analysis_run(input.trace, &input.filter, NULL, 0);
		options.per_thread = per_thread || input.filter.thread;
		options.per_lock = per_lock;
		if (json)
			report_write_json(analysis, options.top, stdout);
		else
			report_write_text(analysis, &options, stdout);
		analysis_free(analysis);
	}
	input_close(&input);
	return error ? command_fail(error) : 0;
}

COMMAND(.name = "report", .position = 20, .arguments = "[FILE]",
	.summary = "Say what the program waited for, who is to blame and what a fix would gain",
	.description = "Without FILE, it reads the newest trace in this folder.\n"
		       "\n"
		       "Examples:\n"
		       "  weft report                          the findings, then the tables\n"
		       "  weft report --top 20 server.weft     more rows of each table\n"
		       "  weft report --from 1.5s --to 2s      only that half second\n"
		       "  weft report --thread 'worker*'       only those threads, one by one\n"
		       "  weft report --json | jq '.locks[0]'  the lock with the most waiting\n",
	.run = run)
