#include "live/drive.h"
#include "trace/trace.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

static json_t *report(const char *file)
{
	return shell_json("$WEFT verify %s >&2 && $WEFT report --json %s", file, file);
}

static void expect_acquisitions(const char *file, double first, double second, double third)
{
	json_t *json = report(file);
	const char *locks[] = {"first_lock", "second_lock", "third_lock"};
	double expected[] = {first, second, third};
	for (int i = 0; i < 3; i++)
		cr_expect_eq(acquisitions_of(json, locks[i]), expected[i], "%s in %s: %.0f",
			     locks[i], file, acquisitions_of(json, locks[i]));
}

static double number_in(const char *file)
{
	return g_ascii_strtod(shell_ok("cat %s", file), NULL);
}

Test(ctl, what_happens_in_a_pause_is_left_out)
{
	shell_ok(SCENARIO(
		"start; say first 300000; $WEFT ctl $pid pause; $WEFT ctl $pid pause;"
		"say second 300000; say first 7; $WEFT ctl $pid resume; say third 300000; finish"));
	expect_acquisitions("t.weft", 300000, 0, 300000);
}

Test(ctl, a_snapshot_is_whole_and_the_recording_goes_on)
{
	shell_ok(SCENARIO("start; say first 300000; $WEFT ctl $pid snapshot -o early.weft;"
			  "say second 20; $WEFT ctl $pid snapshot -o - | cat > piped.weft; say "
			  "first 5; finish"));
	expect_acquisitions("early.weft", 300000, 0, 0);
	expect_acquisitions("piped.weft", 300000, 20, 0);
	expect_acquisitions("t.weft", 300005, 20, 0);
	cr_expect_str_eq(shell_ok("stat -c %%a early.weft; ls -A"),
			 "600\nanswers\nearly.weft\norders\npiped.weft\nt.weft\n");
}

Test(ctl, a_failed_snapshot_harms_nothing)
{
	const char *statuses = shell_ok(SCENARIO(
		"start; say first 1; for out in /dev/full missing/s.weft t.weft.partial; do "
		"$WEFT ctl $pid snapshot -o $out || echo $?; done; say first 1; finish"));
	cr_expect_str_eq(statuses, "1\n1\n2\n");
	expect_acquisitions("t.weft", 2, 0, 0);
}

Test(ctl, a_child_s_pid_steers_the_recording_too)
{
	shell_ok(SCENARIO("start; say fork; await $WEFT ctl $answer pause; say first 3; finish"));
	expect_acquisitions("t.weft", 0, 0, 0);
}

Test(ctl, wrong_targets_and_actions_get_clear_errors)
{
	static const struct {
		const char *command;
		int status;
		const char *words;
	} cases[] = {
		{"ctl $OLD pause", 1, "not being recorded"},
		{"top --json 4194999", 1, "4194999"},
		{"ctl 4194999 pause", 1, "4194999"},
		{"ctl 12x pause", 2, "'12x'"},
		{"ctl 0 pause", 2, "'0'"},
		{"ctl $$ puase", 2, "'pause'"},
		{"ctl $$", 2, "pause, resume or snapshot"},
		{"ctl $$ snapshot", 2, "-o"},
		{"ctl $$ pause -o x", 2, "-o"},
		{"top", 2, "PID"},
		{"top $$ --interval 0", 2, "--interval"},
		{"top $$ --count 0", 2, "--count"},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = shell("OLD=%d; $WEFT %s", getppid(), cases[i].command);
		cr_expect(outcome.status == cases[i].status && strstr(outcome.err, cases[i].words),
			  "%s exited %d: %s", cases[i].command, outcome.status, outcome.err);
	}
}

Test(ctl, another_user_is_refused)
{
	if (shell("setpriv --reuid=65534 --regid=65534 --clear-groups true").status != 0)
		cr_skip_test("only root can be another user");
	const char *said = shell_ok(SCENARIO("chmod 755 .; cp $WEFT weft; start; for command in "
					     "\"ctl $pid pause\" \"top --json $pid\"; do "
					     "setpriv --reuid=65534 --regid=65534 --clear-groups "
					     "./weft $command 2>&1 || echo exit $?;"
					     "done; say first 1; finish"));
	cr_expect(g_regex_match_simple("^(weft: .*another user.*\nexit 1\n){2}$", said, 0, 0), "%s",
		  said);
	expect_acquisitions("t.weft", 1, 0, 0);
}

Test(gaps, a_wait_across_a_gap_counts_once_and_only_for_its_recorded_time)
{
	shell_ok(SCENARIO(
		"start; say hog; say starve; sleep 0.05; $WEFT ctl $pid pause; sleep 0.2;"
		"$WEFT ctl $pid resume; sleep 0.05; say release; echo $answer > waited; finish"));
	json_t *lock = json_find(json_object_get(report("t.weft"), "locks"), "name", "hot_lock");
	/* The program's own clock is read a little outside the wait, so this bound is safe. */
	cr_expect_leq(json_number_at(lock, "wait_ns"), number_in("waited") - 195e6);
	cr_expect_geq(json_number_at(lock, "wait_ns"), 95e6);
	cr_expect_geq(json_number_at(lock, "hold_ns"), 95e6);
	cr_expect_eq(json_number_at(lock, "acquisitions"), 2);
	cr_expect_eq(json_number_at(lock, "contentions"), 1);
	cr_expect_str_eq(blamed_function(lock), "hog");
}

Test(gaps, a_hold_and_a_wait_that_began_in_a_gap_are_known_after_it)
{
	shell_ok(SCENARIO("start WEFT_PAUSED=1; say first 9; say hog; say starve; sleep 0.2; $WEFT "
			  "ctl $pid resume;"
			  "sleep 0.05; say release; echo $answer > waited; say second 4; finish"));
	expect_acquisitions("t.weft", 0, 4, 0);
	json_t *lock = json_find(json_object_get(report("t.weft"), "locks"), "name", "hot_lock");
	cr_expect_leq(json_number_at(lock, "wait_ns"), number_in("waited") - 195e6);
	cr_expect_geq(json_number_at(lock, "wait_ns"), 45e6);
	cr_expect_str_eq(blamed_function(lock), "hog");
}

Test(gaps, a_resume_finds_each_thread_where_it_is)
{
	shell_ok(SCENARIO(
		"start WEFT_PAUSED=1; say spin; say hog; sleep 0.05; $WEFT ctl $pid resume;"
		"sleep 0.2; finish"));
	json_t *threads = json_object_get(report("t.weft"), "threads");
	json_t *spinner = json_find(threads, "name", "spinner");
	json_t *holder = json_find(threads, "name", "holder");
	cr_expect_gt(json_number_at(spinner, "running_ns"), 0);
	cr_expect_lt(json_number_at(spinner, "blocked_ns"), json_number_at(spinner, "running_ns"));
	cr_expect_geq(json_number_at(holder, "blocked_ns"), 190e6);
}

#define TIMED(script) "begin=$(date +%s%N); " script "; echo $(($(date +%s%N) - begin)) > elapsed; "

Test(windows, a_delay_leaves_out_the_start)
{
	shell_ok(SCENARIO(
		TIMED("start WEFT_DELAY=300ms; say first 10") "sleep 0.35; say second 20; finish"));
	json_t *json = report("t.weft");
	cr_expect_eq(acquisitions_of(json, "second_lock"), 20);
	if (number_in("elapsed") < 300e6)
		cr_expect_eq(acquisitions_of(json, "first_lock"), 0);
}

Test(windows, a_duration_ends_the_trace_while_the_program_runs_on)
{
	shell_ok(SCENARIO(TIMED(
		"start WEFT_DURATION=300ms; say first 10") "await test -e t.weft; $WEFT verify "
							   "t.weft; say second 3000000; say hog; "
							   "say starve; say release; finish"));
	json_t *json = report("t.weft");
	cr_expect_eq(acquisitions_of(json, "second_lock"), 0);
	cr_expect_float_eq(json_number_at(json_object_get(json, "run"), "wall_ns"), 300e6, 5e6);
	if (number_in("elapsed") < 300e6)
		cr_expect_eq(acquisitions_of(json, "first_lock"), 10);
}

Test(flight_recorder, keeps_the_latest_time_and_what_is_open_at_its_start)
{
	shell_ok(SCENARIO("start WEFT_KEEP=200ms; say first 10; say hog; say starve; sleep 0.6;"
			  "$WEFT ctl $pid snapshot -o s.weft; finish"));
	for (const char *const *file = (const char *const[]){"s.weft", "t.weft", NULL}; *file;
	     file++) {
		json_t *json = report(*file);
		json_t *lock = json_find(json_object_get(json, "locks"), "name", "hot_lock");
		cr_expect_eq(acquisitions_of(json, "first_lock"), 0);
		cr_expect_float_eq(json_number_at(json_object_get(json, "run"), "wall_ns"), 200e6,
				   20e6);
		cr_expect_leq(json_number_at(lock, "wait_ns"), 220e6);
		cr_expect_str_eq(blamed_function(lock), "hog");
	}
}

Test(flight_recorder, uses_the_numbers_of_old_names_and_locks_again)
{
	enum {
		ROUNDS = 600,
		COUNT = ROUNDS * 500
	};
	uint64_t locks = g_ascii_strtoull(shell_ok("$WEFT record --keep 100ms --detail all -o "
						   "t.weft $PROGRAMS/live/novelties %d",
						   ROUNDS),
					  NULL, 16);
	struct trace *trace = trace_open("t.weft", NULL);
	const struct definitions *definitions = trace_definitions(trace);
	struct trace_cursor *cursor = trace_cursor_new(trace, 0, UINT64_MAX);
	int64_t latest = -1;

	cr_expect_lt(definitions_limit(definitions, DEFINITION_STRING), COUNT / 4 * 3);
	cr_expect_lt(definitions_limit(definitions, DEFINITION_OBJECT), COUNT / 4 * 3);
	for (const struct event *event; (event = trace_cursor_next(cursor));) {
		if (event->kind == EVENT_VALUE) {
			latest = event->value;
			cr_assert_eq(atol(definitions_string(definitions, event->object)), latest);
		} else if (event->kind == EVENT_ACQUIRE && latest >= 0 && latest < COUNT - 1) {
			cr_assert_eq(definitions_object(definitions, event->object)->address,
				     locks + (uint64_t)latest * sizeof(pthread_mutex_t));
		}
	}
	cr_expect_eq(latest, COUNT - 1);
	trace_cursor_free(cursor);
	trace_close(trace);
	shell_ok("$WEFT verify t.weft");
	cr_expect_str_eq(shell_ok("$WEFT dump t.weft | grep ' release ' | tail -2 | grep -Eo "
				  "'idle|old_lock'"),
			 "idle\nold_lock\n");
	cr_expect(strstr(shell_ok("$WEFT report t.weft"), "old region"));
}

Test(flight_recorder, keeps_the_latest_bytes)
{
	shell_ok(SCENARIO("start WEFT_KEEP=200kB WEFT_DETAIL=all; say first 10; say second "
			  "1000000; say third 30; finish;"
			  "stat -c %s t.weft > size"));
	json_t *json = report("t.weft");
	cr_expect_leq(number_in("size"), 200e3);
	cr_expect_eq(acquisitions_of(json, "first_lock"), 0);
	cr_expect_lt(acquisitions_of(json, "second_lock"), 1000000);
	cr_expect_eq(acquisitions_of(json, "third_lock"), 30);
}
