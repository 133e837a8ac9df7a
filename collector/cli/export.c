#include "output/export/export.h"
#include "cli/command.h"
#include "cli/input.h"

static bool write_export(const struct export_format *format, struct export_job *job,
			 const struct input *input, GError **error)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	job->trace = input->trace;
	job->filter = input->filter;
	job->input_path = input->path;
	job->notes = notes;
	if (!export_run(format, job, error))
		return false;
	for (guint i = 0; i < notes->len; i++)
		command_note("%s", (const char *)notes->pdata[i]);
	return true;
}

static int run(const struct command *command, int argc, char **argv)
{
	g_autofree char *format_name = NULL, *output = NULL, *weight = NULL;
	gboolean by_thread = FALSE, by_object = FALSE;
	const GOptionEntry entries[] = {
		{"format", 'f', 0, G_OPTION_ARG_STRING, &format_name,
		 "perfetto, paraver, callgrind, pprof, folded, dot, units or csv", "FORMAT"},
		{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
		 "The file, or Paraver's base name (default: standard output)", "OUT"},
		{"weight", 'w', 0, G_OPTION_ARG_STRING, &weight,
		 "For pprof and folded: cpu (the default), wait, blame or a counter", "WEIGHT"},
		{"by-thread", 0, 0, G_OPTION_ARG_NONE, &by_thread,
		 "For folded: start each stack with its thread's name", NULL},
		{"by-object", 0, 0, G_OPTION_ARG_NONE, &by_object,
		 "For folded: end each stack with the lock or call that was waited for", NULL},
		{0},
	};
	struct input input = {0};
	g_autoptr(GError) error = NULL;
	const struct export_format *format = NULL;

	bool done =
		command_parse(command, entries, input_option_group(&input), &argc, &argv, &error) &&
		(format = export_format_find(format_name, &error)) &&
		input_open(&input, argc, argv, &error);
	struct export_job job = {.output_path = output,
				 .weight = weight,
				 .by_thread = by_thread,
				 .by_object = by_object};
	done = done && write_export(format, &job, &input, &error);
	input_close(&input);
	return done ? 0 : command_fail(error);
}

COMMAND(.name = "export", .position = 60, .arguments = "[FILE] --format FORMAT [-o OUT]",
	.summary = "Convert a trace for Perfetto, Paraver, KCachegrind, pprof and others",
	.description =
		"Formats:\n"
		"  perfetto    the timeline, for ui.perfetto.dev\n"
		"  paraver     the timeline, as OUT.prv, OUT.pcf, OUT.row and views in OUT.*.cfg\n"
		"  callgrind   a call graph of CPU time, waiting, blame and counters\n"
		"  pprof       stacks of one --weight, for `go tool pprof`\n"
		"  folded      stacks of one --weight, for flame graphs\n"
		"  units, csv  the work units as CSV\n"
		"  dot         the work units and their dependencies, for Graphviz\n"
		"\n"
		"Examples:\n"
		"  weft export app.weft --format perfetto -o app.pftrace\n"
		"  weft export app.weft --format callgrind --thread 'worker-*' -o callgrind.out\n"
		"  weft export app.weft --format pprof --weight blame -o blame.pb.gz\n"
		"  weft export app.weft --format dot --from 1s --to 1.1s | dot -Tsvg > units.svg\n",
	.run = run)
