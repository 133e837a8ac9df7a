#include "trace/verify.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"

#include <stdio.h>

static void print_if_any(const char *what, uint64_t count)
{
	g_autofree char *amount = format_count(count);

	if (count > 0)
		printf("  %s: %s\n", what, amount);
}

static void print_sound(const struct trace *trace, const struct verdict *verdict)
{
	g_autofree char *name = text_printable(trace_name(trace));
	g_autofree char *events = format_count(verdict->events);
	g_autofree char *threads = format_count(verdict->threads);
	g_autofree char *length = format_duration(trace_end_time(trace) - trace_start_time(trace));

	printf("%s is whole and consistent: %s event%s of %s thread%s in %s\n", name, events,
	       verdict->events == 1 ? "" : "s", threads, verdict->threads == 1 ? "" : "s", length);
	print_if_any("waits that never ended", verdict->unfinished_waits);
	print_if_any("events lost while recording", verdict->lost_events);
	print_if_any("kernel records lost while recording", verdict->lost_kernel_events);
	print_if_any("events that only a newer weft knows", verdict->unknown_events);
}

static void print_problems(const struct trace *trace, const struct verdict *verdict)
{
	g_autofree char *more = format_count(verdict->problem_count - verdict->problems->len);

	for (guint i = 0; i < verdict->problems->len; i++)
		command_note("%s", (const char *)verdict->problems->pdata[i]);
	if (verdict->problem_count > verdict->problems->len)
		command_note("and %s more", more);
	command_note("%s fails verification; the other commands read what is sound in it",
		     trace_name(trace));
}

static int run_verify(const struct command *command, int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct input input = {0};
	struct verdict verdict;

	if (!command_parse(command, NULL, NULL, &argc, &argv, &error) ||
	    !input_open(&input, argc, argv, &error)) {
		input_close(&input);
		return command_fail(error);
	}
	trace_verify(input.trace, &verdict);
	(verdict.problem_count ? print_problems : print_sound)(input.trace, &verdict);
	verdict_clear(&verdict);
	/* Damage has been told already. */
	g_clear_pointer(&input.trace, trace_close);
	input_close(&input);
	return verdict.problem_count ? ERROR_FAILED : 0;
}

COMMAND(.name = "verify", .position = 100, .arguments = "[FILE]",
	.summary = "Check that a trace is whole and consistent",
	.description =
		"It checks the checksum of every byte, the order of the events, that what they\n"
		"refer to is defined, and that threads, waits and pauses pair up. It exits 0\n"
		"only if all of that holds.\n\n"
		"Examples:\n"
		"  weft verify server.4242.weft\n"
		"  weft verify run.weft && scp run.weft laptop:\n",
	.run = run_verify)
