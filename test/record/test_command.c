/* Both ways of recording, as a user meets them. */
#include "support/assertions.h"
#include "support/harness.h"

Test(record, a_bare_preload_leaves_one_whole_trace_and_says_so)
{
	struct outcome outcome =
		shell("LD_PRELOAD=$LIBWEFT $PROGRAMS/record/counter 2 10 && ls && $WEFT verify");
	assert_number(outcome.status, 0);
	cr_assert(g_regex_match_simple("^20\ncounter\\.\\d+\\.weft\ncounter\\.\\d+\\.weft is whole",
				       outcome.out, 0, 0),
		  "%s", outcome.out);
	cr_assert(strstr(outcome.err, "weft report counter."), "%s", outcome.err);
}

Test(record, quiet_prints_nothing)
{
	cr_assert_str_eq(shell("WEFT_QUIET=1 LD_PRELOAD=$LIBWEFT $PROGRAMS/record/counter 1 1").err,
			 "");
	cr_assert_str_eq(shell("$WEFT record -q true").err, "");
}

Test(record, children_are_in_the_same_file)
{
	static const char *const launchers[] = {"", "$PROGRAMS/cli/without_perf"};

	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
		shell_ok("%s $WEFT record -o t.weft -- sh -c '$PROGRAMS/record/counter 2 100 & "
			 "$PROGRAMS/record/counter 1 7; wait' && $WEFT verify t.weft",
			 launchers[i]);
		json_t *locks = json_object_get(shell_json("$WEFT report --json t.weft"), "locks"),
		       *lock;
		double total = 0;
		size_t index;
		json_array_foreach(locks, index, lock) total +=
			json_number_at(lock, "acquisitions");
		assert_number(total, 2 * 207);
		cr_assert_str_eq(shell_ok("ls"), "t.weft\n");
	}
}

Test(record, exits_as_the_command_did)
{
	assert_number(shell("$WEFT record -- sh -c 'exit 42'").status, 42);
	assert_number(shell("$WEFT record -- sh -c 'kill -TERM $$'").status, 128 + 15);
	assert_number(shell("rm *.weft; $WEFT record -- ./missing").status, 127);
	assert_number(shell("$WEFT record -- /dev/null").status, 126);
	assert_number(shell("$WEFT record").status, 2);
	cr_assert_str_eq(shell_ok("ls"), "");
}

Test(record, a_bad_setting_stops_record_but_not_a_bare_preload)
{
	struct outcome outcome =
		shell("$WEFT record -e lokc -- touch ran; status=$?; ls; exit $status");
	assert_number(outcome.status, 2);
	cr_assert_str_eq(outcome.out, "");
	cr_assert(strstr(outcome.err, "lokc") && strstr(outcome.err, "lock"), "%s", outcome.err);

	json_t *report = record_and_report("WEFT_EVENTS=lokc", "record/counter 1 5");
	json_t *warning =
		json_array_get(json_object_get(json_object_get(report, "run"), "warnings"), 0);
	cr_assert(strstr(json_string_value(warning), "lokc"));
	json_find(json_object_get(report, "locks"), "name", "shared_lock");
}

Test(record, an_unwritable_output_is_found_before_the_run)
{
	struct outcome outcome = shell("$WEFT record -o missing/t.weft -- echo ran");
	assert_number(outcome.status, 125);
	cr_assert_str_eq(outcome.out, "");
	cr_assert(strstr(outcome.err, "missing/t.weft"), "%s", outcome.err);

	outcome = shell("WEFT_OUTPUT=missing/t.weft LD_PRELOAD=$LIBWEFT sh -c 'echo ran >&2'");
	assert_number(outcome.status, 0);
	cr_assert(g_str_has_suffix(outcome.err, "unrecorded.\nran\n"), "%s", outcome.err);
}

static double usable_cpus(void)
{
	json_t *hosts = member(shell_json("$WEFT report --json t.weft"), "hosts");
	return json_number_at(json_array_get(hosts, 0), "usable_cpus");
}

Test(record, usable_cores_follow_a_launcher_that_narrows_them)
{
	const char *work = "$PROGRAMS/record/counter 1 10000000";
	const char *one_core = "taskset -c $(taskset -cp $$ | grep -o '[0-9]*$')";

	need_program("taskset");
	shell_ok("$WEFT record -o t.weft -- %s %s", one_core, work);
	assert_number(usable_cpus(), 1);

	shell_ok("$WEFT record -o t.weft -- %s", work);
	assert_number(
		usable_cpus(),
		g_ascii_strtod(shell_ok("env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc"), NULL));
}

Test(record, the_program_is_not_overwritten_by_its_trace)
{
	shell_ok("cp $PROGRAMS/record/counter app");
	assert_number(shell("$WEFT record -o app ./app 1 1").status, 2);
	shell_ok("cmp app $PROGRAMS/record/counter");
}
