/* Reports on a real program, against what it counts and measures itself. */
#include "report/reading.h"

static json_t *record_ledger(const char *path, int microseconds)
{
	return shell_json("WEFT_OUTPUT=%s LD_PRELOAD=$LIBWEFT $PROGRAMS/report/ledger %d", path,
			  microseconds);
}

Test(recordings, counts_are_exact_and_times_agree_with_the_program)
{
	json_t *measured = record_ledger("t.weft", 20000);
	json_t *report = shell_json("$WEFT report --json t.weft");
	json_t *ledger = json_find(at(report, "locks"), "name", "ledger");
	json_t *shards = json_find(at(report, "lock_groups"), "name", "shards[]");
	double waited_ns = json_number_at(measured, "waited_ns");

	expect_number(ledger, "acquisitions", 20);
	cr_expect_leq(json_number_at(ledger, "wait_ns"), waited_ns * 1.01);
	cr_expect_geq(json_number_at(ledger, "wait_ns"), waited_ns / 2);
	cr_expect_geq(json_number_at(ledger, "hold_ns"),
		      json_number_at(measured, "slept_ns") * 0.99);
	expect_at(ledger, "waiters/0/site/function", "'clerk'");
	expect_at(ledger, "holders/0/site/function", "'audit'");
	cr_expect_gt(json_number_at(at(ledger, "holders/0"), "asleep_ns"), 0);
	expect_number(shards, "locks", 8);
	expect_number(shards, "acquisitions", 800000);
	expect_number(json_find(at(report, "pools"), "name", "counter-*"), "threads", 2);
	expect_number(json_find(at(report, "waits"), "call", "usleep"), "count", 10);
	expect_number(report, "regions/0/count", 10);
	expect_number(report, "critical_path/length_ns",
		      json_number_at(at(report, "run"), "wall_ns"));
	expect_match(shell_ok("$WEFT report t.weft"),
		     "held by .* audit \\(ledger.c:\\d+\\).*asleep");
}

Test(recordings, diff_matches_rows_across_runs)
{
	record_ledger("old.weft", 0);
	record_ledger("new.weft", 30000);
	json_t *diff = shell_json("$WEFT diff --json old.weft new.weft");

	expect_at(json_find(at(diff, "locks"), "name", "ledger"), "regression", "true");
	expect_at(json_find(at(diff, "locks"), "name", "shards[]"), "status", "'matched'");
	expect_at(json_find(at(diff, "threads"), "name", "clerk"), "status", "'matched'");
	cr_expect_eq(shell("$WEFT diff --fail-above 20 old.weft new.weft").status, 1);
	cr_expect_eq(shell("$WEFT diff --fail-above 0 new.weft new.weft").status, 0);
}
