/* What is logged and what is counted, and the figures of a thread that is past its budget. */
#include "support/assertions.h"
#include "support/harness.h"

static json_t *report_of_killed(const char *program)
{
	assert_number(shell("$WEFT record -q -o t.weft -- $PROGRAMS/%s >out", program).status,
		      128 + 9);
	shell_ok("$WEFT verify t.weft");
	return shell_json("$WEFT report --json t.weft");
}

static void assert_hog_is_blamed(json_t *lock)
{
	json_t *holder = json_find_function(member(lock, "holders"), "hog");

	assert_at_least(json_number_at(lock, "wait_ns"), 1e6);
	assert_number(json_number_at(holder, "wait_ns"), json_number_at(lock, "wait_ns"));
	assert_number(json_number_at(lock, "handoff_ns"), 0);
	assert_number(json_number_at(lock, "acquisitions"), 300001);
}

Test(budget, a_counted_hold_that_never_ends_is_blamed)
{
	assert_hog_is_blamed(
		lock_named(report_of_killed("record/counted_holder for-good"), "mutex"));
}

Test(budget, a_counted_hold_is_blamed_for_waits_that_time_out)
{
	assert_hog_is_blamed(
		lock_named(record_and_report("", "record/counted_holder timed"), "mutex"));
	assert_hog_is_blamed(
		lock_named(record_and_report("", "record/counted_holder timed-rw"), "rwlock"));
}

Test(budget, each_hold_from_a_rare_site_is_timed)
{
	json_t *lock = lock_named(record_and_report("", "record/long_holds rare-site"), "hot_lock");

	assert_number(json_number_at(lock, "acquisitions"), 2000010);
	assert_number(events_like(",acquire,.*rebuild"), 10);
	assert_at_least(json_number_at(lock, "hold_ns"), 30e6);
	assert_at_least(json_number_at(lock, "longest_timed_hold_ns"), 3e6);
	cr_assert(json_is_null(member(lock, "hold_max_ns")));
}

Test(budget, a_counted_hold_that_lasts_is_found)
{
	json_t *lock = lock_named(record_and_report("", "record/long_holds same-site"), "hot_lock");

	assert_number(json_number_at(lock, "acquisitions"), 2000000);
	assert_at_least(json_number_at(lock, "longest_timed_hold_ns"), 150e6);
	assert_number(events_like(",acquire,"), events_like(",release,"));
}

Test(budget, few_of_a_flood_are_logged)
{
	record("", "record/paced 5000000 0 0");
	assert_at_least(5000000 / 50.0, events_like(",acquire,"));
}

Test(budget, a_lock_every_thirty_microseconds_is_logged_in_full)
{
	record("", "record/paced 0 50000 30");
	assert_number(events_like(",acquire,.*paced_lock"), 50000);
}

Test(budget, a_thread_that_slows_down_is_logged_again)
{
	record("", "record/paced 1000000 6000 100");
	assert_at_least(events_like(",count,.*flood_lock"), 1);
	assert_number(
		g_ascii_strtod(
			shell("$WEFT dump t.weft --format csv | grep paced_lock | tail -1000 | "
			      "grep -E ',acquire,' | grep -vc sampled")
				.out,
			NULL),
		500);
}

static void assert_all_yields_wait(json_t *report)
{
	char *rest = shell_ok("cat out");
	double yields = g_ascii_strtod(rest, &rest), ns = g_ascii_strtod(rest, NULL);
	json_t *row = json_find(member(report, "waits"), "call", "sched_yield");

	assert_number(json_number_at(row, "count"), yields);
	assert_number(json_number_at(member(report, "calls"), "sched_yield"), yields);
	assert_at_least(json_number_at(row, "runs"), 3);
	/* None of the work, and all the yielding but for preemptions between two of them. */
	assert_at_least(ns + 1e6, json_number_at(row, "wait_ns"));
	assert_at_least(json_number_at(row, "wait_ns"), 20e6);
}

Test(budget, yields_are_counted_exactly_and_their_time_is_waiting)
{
	assert_all_yields_wait(record_and_report("", "record/yields >out"));
	assert_all_yields_wait(report_of_killed("record/yields killed"));
}
