#include "support/harness.h"
#include "support/script.h"

#include <criterion/criterion.h>
#include <string.h>

static void write_trace(const char *path, const char *thread)
{
	struct script *s = script_new();
	script_hold(script_thread(s, 0, thread, NULL), 1000, 2000, "lock", "main");
	script_write(s, 2000000000, path);
}

static void expect_said(const char *arguments, int status, const char *words)
{
	struct outcome outcome = shell("LC_ALL=C $WEFT report %s", arguments);
	cr_expect(outcome.status == status && strstr(outcome.err, words), "report %s exited %d: %s",
		  arguments, outcome.status, outcome.err);
}

Test(input, the_newest_trace_is_the_default)
{
	expect_said("", 1, "no .weft trace in this folder");
	write_trace("a.weft", "newer");
	write_trace("b.weft", "older");
	shell_ok("touch -d yesterday b.weft; mkdir c.weft");
	expect_said("", 0, "reading a.weft");
	json_find(json_object_get(shell_json("$WEFT report --json"), "threads"), "name", "newer");
	shell_ok("touch -d tomorrow d.weft.partial");
	expect_said("", 0, "d.weft.partial is newer");
}

Test(input, a_cut_trace_is_read_with_a_warning)
{
	write_trace("whole", "main");
	shell_ok("head -c -3 whole > t.weft.partial");
	expect_said("t.weft", 1, "t.weft.partial can be read instead");
	expect_said("", 0, "warning: ");
}

Test(input, bad_filters_are_wrong_usage)
{
	write_trace("t.weft", "worker");
	expect_said("t.weft --from 5m", 2, "--from is '5m'");
	expect_said("t.weft --from 1s --to 800ms", 2, "must be later");
	expect_said("t.weft --from 3s", 2, "to 2.00 s");
	expect_said("t.weft --thread wroker", 2, "the nearest is 'worker'");
	expect_said("t.weft t.weft", 2, "reads one trace");
	expect_said("missing.weft", 1, "missing.weft");
}

Test(input, names_need_not_be_ascii_in_the_c_locale)
{
	write_trace("größe\xff.weft", "größe");
	json_t *report = shell_json("LC_ALL=C $WEFT report --json --thread größe größe\xff.weft");
	json_find(json_object_get(report, "threads"), "name", "größe");
}

Test(input, a_thread_is_chosen_by_what_the_report_calls_it)
{
	shell_ok("$WEFT record -o t.weft $PROGRAMS/hazards/workers 3 10");
	cr_expect_eq(
		json_array_size(member(shell_json("$WEFT report --json --thread allocate_and_work"),
				       "threads")),
		3);
	cr_expect_eq(
		json_array_size(member(shell_json("$WEFT report --json --thread 'workers (main)'"),
				       "threads")),
		1);
}
