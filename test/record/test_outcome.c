/* What a trace says of its command and of how that ended, and where the trace itself goes. */
#include "support/assertions.h"
#include "support/harness.h"

#include <signal.h>

static const char *const launchers[] = {"WEFT_OUTPUT=t.weft $WEFT record --",
					"WEFT_OUTPUT=t.weft LD_PRELOAD=$LIBWEFT"};

#define FOR_EACH_LAUNCHER(launcher)                                                                \
	for (const char *const *launcher = launchers;                                              \
	     launcher < launchers + G_N_ELEMENTS(launchers); launcher++)
/* A bare preload's collector finishes after a program that was killed. */
#define AWAIT_TRACE "until [ -e t.weft ]; do sleep 0.02; done; "

static json_t *run_of_trace(void)
{
	return member(
		shell_json(AWAIT_TRACE "$WEFT verify t.weft >&2 && $WEFT report --json t.weft"),
		"run");
}

Test(outcome, the_exit_status_is_recorded)
{
	static const char *const ways[] = {"return", "_exit", "quick_exit", "exit_group"};

	FOR_EACH_LAUNCHER(launcher)
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		assert_number(shell("%s $PROGRAMS/record/endings %s", *launcher, ways[i]).status,
			      3);
		json_t *run = run_of_trace();
		assert_number(json_number_at(run, "exit_status"), 3);
		cr_assert(json_is_null(member(run, "exit_signal")));
	}
	cr_assert(strstr(shell_ok("$WEFT report t.weft"), "The program exited with status 3."));
}

Test(outcome, a_death_by_signal_is_recorded)
{
	FOR_EACH_LAUNCHER(launcher)
	{
		shell("rm -f t.weft; ulimit -c 0; %s sh -c 'kill -SEGV $$'; true", *launcher);
		json_t *run = run_of_trace();
		cr_assert(json_is_null(member(run, "exit_status")));
		/* Before Linux 6.15 only its parent is sure to learn which signal it was. */
		if (launcher == launchers || !json_is_null(member(run, "exit_signal")))
			assert_number(json_number_at(run, "exit_signal"), SIGSEGV);
		else
			cr_assert_str_eq(json_string_value(member(run, "ending")), "vanished");
	}
	shell("%s $PROGRAMS/record/endings flush", launchers[0]);
	assert_number(json_number_at(run_of_trace(), "exit_signal"), SIGPIPE);
}

Test(outcome, a_program_that_outlives_its_recording_has_no_ending)
{
	shell_ok("$WEFT record -o t.weft --duration 10ms -- sh -c '" AWAIT_TRACE "'");
	json_t *run = run_of_trace();
	cr_assert(json_is_null(member(run, "exit_status")) && json_is_null(member(run, "ending")));
}

Test(outcome, a_comparison_passes_no_run_that_failed_or_was_cut)
{
	static const char *const bad[] = {"crashed", "failed", "stopped", "cut"};

	shell("ulimit -c 0; r() { $WEFT record -o $1.weft -- sh -c \"$2\"; }; r good true; "
	      "r crashed 'kill -SEGV $$'; r failed false; r stopped 'kill $$'; "
	      "head -c -20 good.weft > cut.weft");
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		struct outcome outcome =
			shell("$WEFT diff --fail-above 1e6 good.weft %s.weft", bad[i]);
		assert_number(outcome.status, 1);
		cr_assert(strstr(outcome.err, bad[i]) && !strstr(outcome.out, "The new run"),
			  "%s%s", outcome.out, outcome.err);
		assert_number(shell("$WEFT diff --fail-above 1e6 %s.weft good.weft", bad[i]).status,
			      1);
	}
	assert_number(shell("$WEFT diff --fail-above 10 crashed.weft crashed.weft").status, 1);
	shell_ok("$WEFT diff --fail-above 10 stopped.weft stopped.weft");
	shell_ok("$WEFT merge good.weft crashed.weft -o both.weft && "
		 "! $WEFT diff --fail-above 10 both.weft both.weft");
}

Test(outcome, a_comparison_passes_no_run_that_was_recorded_in_part)
{
	shell_ok("$WEFT record -o whole.weft sleep 0.1 && "
		 "$WEFT record -o part.weft --duration 50ms sleep 0.5");
	struct outcome outcome = shell("$WEFT diff --fail-above 10 whole.weft part.weft");

	cr_assert(outcome.status == 1 && strstr(outcome.err, "ran on"), "%s", outcome.err);
}

Test(outcome, a_crash_of_a_child_is_told)
{
	/* Its parent never waits for it, so that every kernel can say how it ended. */
	shell_ok("ulimit -c 0; $WEFT record -o t.weft -- sh -c "
		 "'sh -c \"sleep 0.1; kill -SEGV \\$\\$\" & exec sleep 0.5'");

	cr_assert(strstr(shell_ok("$WEFT report t.weft"), "child process was killed by signal 11"));
}

Test(outcome, a_secret_in_a_title_is_not_stored_as_a_threads_name)
{
	shell_ok("T=hunter2 $WEFT record -o t.weft -- sh -c 'printf secret=$T > /proc/$$/comm'");

	cr_assert_null(strstr(shell_ok("$WEFT dump t.weft"), "hunter2"));
}

static const char *command_shown(const char *variables)
{
	return shell_ok("%s $WEFT report t.weft | head -1", variables);
}

Test(outcome, secrets_are_not_stored)
{
	FOR_EACH_LAUNCHER(launcher)
	{
		const char *command = "sh -c : --password=hunter2";

		shell_ok("%s %s", *launcher, command);
		cr_assert_str_eq(command_shown("WEFT_ARGUMENTS=all"), "sh -c : --password=***\n");
		shell_ok("WEFT_ARGUMENTS=none %s %s", *launcher, command);
		cr_assert_str_eq(command_shown("WEFT_ARGUMENTS=all"), "sh\n");
		shell_ok("WEFT_ARGUMENTS=all %s %s", *launcher, command);
		cr_assert_str_eq(command_shown(""), "sh -c : --password=hunter2\n");
		cr_assert_str_eq(command_shown("WEFT_ARGUMENTS=masked"),
				 "sh -c : --password=***\n");
	}
}

Test(outcome, a_file_that_is_no_trace_is_not_replaced)
{
	shell_ok("$WEFT record -o a.weft true; cp a.weft b.weft; echo notes > t.weft");
	FOR_EACH_LAUNCHER(launcher)
	cr_assert(strstr(shell("%s /bin/true", *launcher).err, "t.weft exists and is no trace"));
	assert_number(shell("$WEFT merge a.weft -o t.weft").status, 2);
	assert_number(shell("$WEFT record -- sh -c '$WEFT ctl $$ snapshot -o t.weft'").status, 2);
	cr_assert_str_eq(shell_ok("cat t.weft"), "notes\n");

	assert_number(shell("$WEFT html a.weft -o b.weft").status, 2);
	assert_number(shell("$WEFT export a.weft --format folded -o b.weft").status, 2);
	shell_ok("cmp a.weft b.weft");

	shell_ok(": > t.weft; $WEFT record -o t.weft true && $WEFT verify t.weft");
	struct outcome outcome = shell("$WEFT record -o late sh -c 'echo result > late'; cat late");
	cr_assert(g_str_equal(outcome.out, "result\n") && strstr(outcome.err, "late.partial"));
}

Test(outcome, a_restart_keeps_what_a_crash_left)
{
	FOR_EACH_LAUNCHER(launcher)
	cr_assert_str_eq(
		shell_ok("echo crashed > t.weft.partial; %s /bin/true; cat t.weft.*", *launcher),
		"crashed\n");
}

Test(outcome, a_descriptor_is_appended_to)
{
	static const char *const commands[] = {
		"$WEFT record -o /dev/stdout true >> log",
		"$WEFT record -o /dev/fd/7 true 7>> log",
		"WEFT_OUTPUT=/dev/stdout LD_PRELOAD=$LIBWEFT /bin/true >> log",
		"$WEFT merge t.weft -o - >> log",
	};

	shell_ok("$WEFT record -o t.weft true");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		cr_assert_str_eq(shell_ok("echo first > log; %s && tail -n +2 log > rest && "
					  "$WEFT verify rest >&2 && head -1 log",
					  commands[i]),
				 "first\n");
	shell_ok("echo first > log; $WEFT html t.weft -o /dev/fd/7 7>> log && "
		 "head -1 log | grep first && grep -q '</html>' log");
	assert_number(shell("$WEFT record -o /dev/fd/4 true").status, 125);
}

Test(outcome, a_partial_file_that_is_deleted_comes_back)
{
	FOR_EACH_LAUNCHER(launcher)
	shell_ok("%s rm t.weft.partial && $WEFT verify t.weft && rm t.weft", *launcher);
	shell_ok("mkdir out && $WEFT record -o out/t.weft rm -r out && $WEFT verify out/t.weft");
	cr_assert_str_eq(shell_ok("find . -type f"), "./out/t.weft\n");
}

/* Runs a script in a folder that is a disk of 256 KiB, and copies t.weft out. */
static char *on_small_disk(const char *script)
{
	const char *mount =
		"unshare -rm bash -ec 'mount -t tmpfs -o size=256k none disk; cd disk; ";

	if (shell("mkdir -p disk; %s'", mount).status != 0)
		cr_skip_test("mounts in a user namespace are not allowed here");
	return shell_ok("%s%s; cp t.weft ..; stat -c %%s t.weft'", mount, script);
}

Test(outcome, half_of_the_disk_is_left_and_the_user_is_told_at_once)
{
	FOR_EACH_LAUNCHER(launcher)
	{
		char *size = on_small_disk(g_strdup_printf(
			"WEFT_DETAIL=all %s sh -c \"until grep -q half.of.the.free ../err; do "
			"$PROGRAMS/record/counter 2 20000; done; head -c 120000 /dev/zero > log\" "
			"2>&1 >/dev/null | cat > ../err; test -s log",
			*launcher));
		cr_assert_leq(g_ascii_strtod(size, NULL), 128 << 10);
		json_t *run = run_of_trace();
		cr_assert(json_is_true(member(run, "cut_short")) &&
			  json_number_at(run, "events") > 0);
		assert_number(shell("$WEFT diff --fail-above 10 t.weft t.weft").status, 1);
	}
}

Test(outcome, a_flight_recording_keeps_what_fits)
{
	on_small_disk("$WEFT record -q -o t.weft --keep 1h --detail all -- "
		      "$PROGRAMS/record/counter 2 300000 > /dev/null");
	json_t *run = run_of_trace();
	cr_assert(json_is_false(member(run, "cut_short")) && json_number_at(run, "from_ns") > 0);
}
