/* What all formats share: wrong usage, failed writes, and totals that equal the report's. */
#include "export/scenario.h"
#include "support/script.h"

static const char *const one_file_formats[] = {"perfetto", "callgrind", "pprof",
					       "folded",   "dot",       "units"};

static void expect_refusal(const char *arguments, int status, const char *message)
{
	struct outcome outcome = shell("$WEFT export %s", arguments);
	cr_expect_eq(outcome.status, status, "%s: %d, %s", arguments, outcome.status, outcome.err);
	expect_contains(outcome.err, message);
	cr_expect_str_eq(shell_ok("ls -A"), "t.weft\n");
}

Test(command, wrong_usage_is_named_and_leaves_nothing, .init = write_contended_run)
{
	expect_refusal("t.weft -o out", 2, "needs --format");
	expect_refusal("t.weft --format perfeto -o out", 2, "did you mean 'perfetto'");
	expect_refusal("t.weft --format pprof --weight blam -o out", 2, "did you mean 'blame'");
	expect_refusal("t.weft --format dot --weight cpu -o out", 2, "--weight is for");
	expect_refusal("t.weft --format pprof --by-thread -o out", 2, "are for folded");
	expect_refusal("t.weft --format paraver", 2, "base name");
	expect_refusal("t.weft --format paraver -o nowhere/t", 1, "nowhere/t.prv");
	expect_refusal("t.weft --format folded -o t.weft", 2, "overwrite its input");
	expect_refusal("none.weft --format folded -o out", 1, "none.weft");
}

Test(command, a_full_disk_is_a_failure, .init = write_contended_run)
{
	for (size_t i = 0; i < G_N_ELEMENTS(one_file_formats); i++) {
		g_autofree char *arguments =
			g_strdup_printf("t.weft --format %s -o /dev/full", one_file_formats[i]);
		expect_refusal(arguments, 1, "No space left");
	}
	struct outcome outcome =
		shell("ln -s /dev/full t.row && $WEFT export t.weft --format paraver -o t");
	cr_expect_eq(outcome.status, 1);
	cr_expect_str_eq(shell_ok("ls -A"), "t.row\nt.weft\n");
}

Test(command, hostile_names_stay_text, .init = write_hostile_run)
{
	const char *const formats[] = {"callgrind", "folded --by-thread --by-object -w wait", "dot",
				       "units"};
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		char *text = shell_ok("$WEFT export t.weft --format %s", formats[i]);
		expect_contains(text, "evil");
		cr_expect(g_utf8_validate(text, -1, NULL), "%s", formats[i]);
		cr_expect_null(strpbrk(text, "\x1b\r"), "%s", formats[i]);
		cr_expect_null(strstr(text, "\nevil"), "%s", formats[i]);
	}
	cr_expect_str_eq(
		shell_ok("$WEFT export t.weft -f folded -w wait | awk -F';' '{ print NF }'"),
		"2\n");
}

static double sum_of(json_t *report, const char *table, const char *key)
{
	double sum = 0;
	for (size_t i = 0; i < json_array_size(json_object_get(report, table)); i++)
		sum += json_number_at(json_array_get(json_object_get(report, table), i), key);
	return sum;
}

static double exported(const char *options, const char *filter, const char *awk_program)
{
	return g_strtod(
		shell_ok("$WEFT export t.weft %s %s | awk '%s END { printf \"%%.0f\", sum }'",
			 filter, options, awk_program),
		NULL);
}

static void expect_totals_of_report(const char *filter)
{
	json_t *report = shell_json("$WEFT report t.weft --json %s", filter);
	double running = sum_of(report, "threads", "running_ns");
	double lock_waits = sum_of(report, "locks", "wait_ns");
	double waits = lock_waits + sum_of(report, "waits", "wait_ns");
	cr_assert(running > 0 && lock_waits > 0 && waits > lock_waits);

	const char *last_field = "{ sum += $NF }";
	cr_expect_eq(exported("-f folded -w wait", filter, last_field), waits);
	cr_expect_eq(exported("-f folded -w blame", filter, last_field), lock_waits);
	if (shell("$WEFT export t.weft -f folded -w cpu").status == 0)
		cr_expect_eq(exported("-f folded", filter, last_field), running);
	cr_expect_eq(exported("-f paraver -o t && tr : ' ' <t.prv", filter,
			      "$1 == 1 && $8 == 1 { sum += $7 - $6 }"),
		     running);
}

Test(command, totals_of_a_recording_equal_those_of_the_report)
{
	record("", "export/turns");
	expect_totals_of_report("");
	expect_totals_of_report("--thread 'taker-*'");
}

Test(command, totals_of_a_window_equal_those_of_the_report, .init = write_contended_run)
{
	expect_totals_of_report("--from 250ns --to 770ns");
}

Test(command, blame_that_was_not_recorded_is_refused)
{
	struct script *script = script_new();
	script_run(script)->groups &= ~GROUP_BIT(GROUP_LOCK);
	script_thread(script, 0, "app", NULL);
	script_write(script, 1000, "t.weft");
	expect_refusal("t.weft --format folded --weight blame -o out", 1, "the `lock` group");
}
