/* Processes that were running before weft came. */
#include "explain/explain.h"
#include "record/host/machine.h"

static json_t *attach(const char *habit, const char *before)
{
	shell_ok(HABITS "%s & while [ ! -e ready ]; do sleep 0.01; done; "
			"%s $WEFT record -q -p $! --duration 1s -o t.weft; status=$?; kill $!; "
			"exit $status",
		 habit, before);
	return read_report();
}

Test(attach, names_the_lock_and_leaves_the_process_running)
{
	const char *state =
		shell_ok(HABITS "contend & while [ ! -e ready ]; do sleep 0.01; done; "
				"$WEFT record -q -p $! --duration 1s -o t.weft; status=$?; "
				"grep -E 'State|TracerPid' /proc/$!/status; kill $!; exit $status");

	assert_holds(state, "S (sleeping)\nTracerPid:\t0");
	json_t *report = read_report(), *lock = lock_named(report, "table_lock");
	cr_assert(json_is_null(member(lock, "acquisitions")));
	assert_at_least(json_number_at(lock, "wait_ns"), 500e6);
	assert_holds(finding_of(report, "lock"), "table_lock");
}

Test(attach, a_process_that_is_not_there_gets_a_clear_message)
{
	struct outcome outcome = shell("$WEFT record -p 4194999");

	assert_number(outcome.status, 1);
	assert_holds(outcome.err, "4194999");
}

Test(attach, names_a_read_write_lock_after_the_main_thread_has_left)
{
	json_t *lock = lock_named(attach("rebuild", ""), "index_lock");

	assert_at_least(json_number_at(lock, "wait_ns"), 300e6);
	assert_holds(json_dumps(member(lock, "holders"), 0), "rebuild_index");
}

Test(attach, without_perf_counts_the_waits_between_two_looks)
{
	json_t *report = attach("doze", "$PROGRAMS/cli/without_perf");
	json_t *row = json_find(member(report, "waits"), "call", "clock_nanosleep");

	assert_at_least(json_number_at(row, "count"), 100);
	assert_holds(json_dumps(member(row, "estimated"), 0), "count");
	assert_number(json_array_size(member(report, "findings")), 0);
}

Test(attach, threads_that_start_meanwhile_have_their_switches)
{
	if (machine_perf_error(false) != 0)
		cr_skip_test("this needs perf_event_open");
	/* After a second without a user, perf's first event takes some milliseconds to open. */
	shell_ok("sleep 1.2; $PROGRAMS/explain/growing_pool & "
		 "$WEFT record -q -p $! --duration 500ms -o t.weft; status=$?; kill $!; exit "
		 "$status");
	assert_number(events_like(",thread_start,"), 21);
	cr_assert_str_eq(shell_ok("$WEFT dump t.weft --format csv | "
				  "awk -F, '$6 == \"switch_in\" && ++runs[$3] == 3' | wc -l"),
			 "21\n");
}
