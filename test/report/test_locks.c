#include "report/reading.h"

static struct script *script;
static struct actor *a, *b, *c;

static void three_threads(void)
{
	script = script_new();
	a = script_thread(script, 0, "app", NULL);
	b = script_thread(script, 0, "worker-1", a);
	c = script_thread(script, 0, "worker-2", a);
}

TestSuite(locks, .init = three_threads);

Test(locks, a_wait_is_split_over_all_its_holders)
{
	script_hold(a, 10, 100, "cache", "rebuild cache.c:88 < main");
	script_lock_wait(b, 20, 105, "cache", "touch cache.c:20 < worker");
	script_release(b, 110, "cache", NULL);
	script_lock_wait(c, 30, 110, "cache", "lookup cache.c:40 < worker");
	script_release(c, 120, "cache", NULL);
	script_sleep(a, 50, 80, NULL);
	json_t *lock = at(json_report(script, 200, ""), "locks/0");

	expect_at(lock, "name", "'cache'");
	expect_at(lock, "kind", "'mutex'");
	expect_at(lock, "host", "'host'");
	expect_number(lock, "pid", a->tid);
	expect_number(lock, "acquisitions", 3);
	expect_number(lock, "contentions", 2);
	expect_number(lock, "wait_ns", 85 + 80);
	expect_number(lock, "wait_p50_ns", 80);
	expect_number(lock, "wait_max_ns", 85);
	expect_number(lock, "hold_ns", 90 + 5 + 10);
	expect_number(lock, "hold_max_ns", 90);
	expect_number(lock, "handoff_ns", 5 + 5);
	expect_at(lock, "waiters/0/stack/0/function", "'touch'");
	expect_number(lock, "waiters/1/stack/0/line", 40);
	expect_at(lock, "holders/0/site/function", "'rebuild'");
	expect_number(lock, "holders/0/wait_ns", 80 + 70);
	expect_number(lock, "holders/0/asleep_ns", 2 * 30);
	expect_number(lock, "holders/1/wait_ns", 5);
	expect_at(lock, "wait_histogram", "[{'from_ns':64,'to_ns':128,'count':2}]");
	cr_expect_null(json_object_get(lock, "estimated"));
}

Test(locks, each_acquisition_counts_once)
{
	script_acquire(a, 10, "m", NULL);
	script_hold(a, 11, 12, "m", NULL);
	script_release(a, 13, "m", NULL);
	script_acquire(a, 20, "m", NULL);
	script_condition_wait(a, 21, 30, "ready", "m", NULL);
	script_release(a, 31, "m", NULL);
	script_call(b, 12, CALL_pthread_mutex_trylock, "m", NULL)->result = RESULT_BUSY;
	script_hold(b, 40, 45, "m", NULL)->flags |= FLAG_LATE;
	script_hold(b, 50, 51, "m", NULL)->flags |= FLAG_SAMPLED;
	script_count(b, 60, CALL_pthread_mutex_lock, "m", 20, RESULT_OK);
	script_count(b, 60, CALL_pthread_mutex_trylock, "m", 3, RESULT_OK);
	script_count(b, 60, CALL_pthread_mutex_trylock, "m", 7, RESULT_BUSY);
	script_count(b, 60, CALL_pthread_mutex_unlock, "m", 23, RESULT_OK);
	json_t *report = json_report(script, 200, "");

	expect_number(report, "locks/0/acquisitions", 3 + 1 + 23);
	expect_number(report, "locks/0/reacquisitions", 1);
	expect_number(report, "locks/0/failed_tries", 8);
	expect_number(report, "locks/0/contentions", 0);
	expect_at(report, "locks/0/wait_p99_ns", "null");
	expect_number(report, "calls/pthread_mutex_trylock", 11);
	expect_no_match(shown(report, "locks/0/estimated"), "acquisitions");
	expect_match(
		shown(shell_json("$WEFT report --json --from 45ns t.weft"), "locks/0/estimated"),
		"acquisitions");
}

Test(locks, counted_holds_are_estimated_from_the_sample)
{
	script_hold(a, 0, 5000, "m", NULL);
	script_hold(a, 6000, 6010, "m", NULL)->flags |= FLAG_SAMPLED;
	script_hold(a, 7000, 7030, "m", NULL)->flags |= FLAG_SAMPLED;
	script_count(a, 90000, CALL_pthread_mutex_lock, "m", 1000, RESULT_OK);
	script_hold(b, 0, 1000, "overrated", NULL)->flags |= FLAG_SAMPLED;
	script_count(b, 90000, CALL_pthread_mutex_lock, "overrated", 500, RESULT_OK);
	script_count(c, 90000, CALL_pthread_mutex_lock, "untimed", 5, RESULT_OK);
	json_t *locks = at(json_report(script, 100000, ""), "locks");

	expect_number(locks, "0/hold_ns", 5040 + 1000 * 20);
	expect_number(locks, "0/hold_p99_ns", 30);
	expect_at(locks, "0/estimated", "['hold_ns','hold_p50_ns','hold_p99_ns']");
	expect_at(locks, "0/hold_max_ns", "null");
	expect_number(locks, "0/longest_timed_hold_ns", 5000);
	expect_number(locks, "1/hold_ns", 100000);
	expect_at(locks, "2/hold_ns", "null");
}

Test(locks, one_freak_sample_is_not_scaled_up)
{
	for (uint64_t i = 0; i < 20; i++)
		script_hold(a, 100000 * i, 100000 * i + (i == 7 ? 50000 : 20), "m", NULL)->flags |=
			FLAG_SAMPLED;
	script_count(a, 9000000, CALL_pthread_mutex_lock, "m", 20000, RESULT_OK);
	json_t *lock = at(json_report(script, 100000000, ""), "locks/0");

	expect_number(lock, "hold_ns", 50000 + 20019 * 20);
	expect_number(lock, "longest_timed_hold_ns", 50000);
}

Test(locks, a_long_hold_that_the_sample_missed_still_shows)
{
	script_hold(a, 10, 11, "m", NULL)->flags |= FLAG_SAMPLED;
	script_hold(a, 9000, 9000, "m", "rebuild")->flags |= FLAG_LATE;
	script_count(a, 9500, CALL_pthread_mutex_lock, "m", 100, RESULT_OK);
	script_lock_wait(b, 1000, 9000, "m", "lookup");
	script_release(b, 9000, "m", NULL);
	json_t *lock = at(json_report(script, 10000, ""), "locks/0");

	expect_number(lock, "hold_ns", 8000 + 1 + 100 * 1);
	expect_number(lock, "longest_timed_hold_ns", 8000);
	expect_match(shell_ok("$WEFT report t.weft"), "hold +~8.10 µs +~1 ns +~1 ns +≥8.00 µs");
}

static void sample_hold(uint64_t begin, uint64_t ns, const char *lock, int64_t stands_for)
{
	struct event *acquire = script_hold(a, begin, begin + ns, lock, NULL);

	acquire->flags |= FLAG_SAMPLED;
	acquire->value = stands_for;
}

Test(locks, each_sample_weighs_as_much_as_it_stands_for)
{
	sample_hold(1000, 40, "m", 900);
	sample_hold(2000, 90, "m", 100);
	script_count(a, 100000, CALL_pthread_mutex_lock, "m", 1000, RESULT_OK);
	script_count(a, 200000, CALL_pthread_mutex_lock, "m", 200, RESULT_OK);
	sample_hold(210000, 500, "m", 10);
	script_count(a, 300000, CALL_pthread_mutex_lock, "m", 10, RESULT_OK);
	json_t *lock = at(json_report(script, 400000, ""), "locks/0");

	expect_number(lock, "hold_ns", 40 + 90 + 500 + 1200 * 45 + 10 * 500);
	expect_number(lock, "hold_p50_ns", 40);
}

Test(locks, counted_recursive_acquisitions_add_no_time)
{
	script_acquire(a, 1000, "m", NULL);
	sample_hold(2000, 90, "m", 100);
	script_release(a, 9000, "m", NULL);
	script_count(a, 100000, CALL_pthread_mutex_lock, "m", 100, RESULT_OK);

	expect_number(json_report(script, 200000, ""), "locks/0/hold_ns", 8000);
}

static void time_out(uint64_t begin, uint64_t end, const char *lock)
{
	script_call_event(b, begin, EVENT_WAIT_BEGIN, CALL_pthread_mutex_timedlock, lock,
			  "hopeful");
	script_call_event(b, end, EVENT_WAIT_END, CALL_pthread_mutex_timedlock, lock, NULL)
		->result = RESULT_TIMED_OUT;
}

Test(locks, a_lock_with_no_holder_in_sight_is_not_called_free)
{
	time_out(1000, 3000, "m");
	script_lock_wait(b, 4000, SCRIPT_NEVER, "m", "hopeful");
	json_t *lock = at(json_report(script, 10000, ""), "locks/0");

	expect_number(lock, "unknown_ns", 8000);
	expect_number(lock, "handoff_ns", 0);
	expect_match(shell_ok("$WEFT report t.weft"), "unknown +100% +no holder was seen");
	expect_no_match(shell_ok("$WEFT report t.weft"), "was free");
}

Test(locks, more_detail_is_not_advised_where_every_hold_was_logged)
{
	time_out(1000, 3000, "m");
	json_report(script, 10000, "");

	expect_match(shell_ok("$WEFT report t.weft"), "no holder was seen\n");
}

Test(locks, more_detail_is_advised_where_the_unknown_holder_may_have_been_counted)
{
	time_out(1000, 3000, "m");
	script_count(a, 4000, CALL_pthread_mutex_lock, "m", 100, RESULT_OK);
	json_report(script, 10000, "");

	expect_match(shell_ok("$WEFT report t.weft"), "no holder was seen; --detail all");
}

Test(locks, a_release_names_the_holder_that_earlier_waits_timed_out_on)
{
	time_out(1000, 3000, "m");
	time_out(4000, 5000, "m");
	script_hold(a, 9000, 9000, "m", "rebuild")->flags |= FLAG_LATE;
	json_t *lock = at(json_report(script, 10000, ""), "locks/0");

	expect_number(json_find_function(at(lock, "holders"), "rebuild"), "wait_ns", 3000);
	expect_number(lock, "unknown_ns", 0);
	expect_number(lock, "longest_timed_hold_ns", 8000);
}

Test(locks, a_run_of_yields_is_one_wait_of_many_calls)
{
	script_call_event(a, 1000, EVENT_WAIT_BEGIN, CALL_sched_yield, NULL, "spin");
	script_count(a, 5000, CALL_sched_yield, NULL, 19, RESULT_OK);
	script_call_event(a, 5000, EVENT_WAIT_END, CALL_sched_yield, NULL, NULL);
	json_t *report = json_report(script, 10000, "");

	expect_number(report, "waits/0/count", 20);
	expect_number(report, "waits/0/runs", 1);
	expect_number(report, "waits/0/wait_ns", 4000);
	expect_number(report, "calls/sched_yield", 20);
	cr_expect_null(json_object_get(at(report, "waits/0"), "estimated"));
}

Test(locks, yields_that_were_only_counted_are_estimated)
{
	script_call_event(a, 1000, EVENT_WAIT_BEGIN, CALL_sched_yield, NULL, "spin");
	script_call_event(a, 1200, EVENT_WAIT_END, CALL_sched_yield, NULL, NULL);
	script_count(a, 9000, CALL_sched_yield, NULL, 19, RESULT_OK);
	json_t *row = at(json_report(script, 10000, ""), "waits/0");

	expect_number(row, "count", 20);
	expect_number(row, "wait_ns", 4000);
	expect_at(row, "estimated", "['wait_ns']");
}

Test(locks, waits_that_never_end_are_included_and_listed)
{
	script_acquire(a, 10, "m", "keeper");
	script_lock_wait(b, 40, SCRIPT_NEVER, "m", "hopeful");
	json_t *report = json_report(script, 100, "");

	expect_number(report, "locks/0/acquisitions", 1);
	expect_number(report, "locks/0/wait_ns", 60);
	expect_number(report, "locks/0/hold_ns", 90);
	expect_number(report, "unfinished_waits/0/time_ns", 40);
	expect_at(report, "unfinished_waits/0/cause/site/function", "'keeper'");
}

Test(locks, what_crosses_a_gap_counts_once)
{
	script_region(c, 20, 80, "batch");
	script_hold(a, 10, 90, "m", "keeper");
	script_lock_wait(b, 20, 90, "m", "patient");
	script_release(b, 95, "m", NULL);
	script_gap(script, 40, 60);
	json_t *report = json_report(script, 100, "");

	expect_number(report, "run/recorded_ns", 80);
	expect_number(report, "locks/0/acquisitions", 2);
	expect_number(report, "locks/0/contentions", 1);
	expect_number(report, "locks/0/wait_ns", 50);
	expect_number(report, "locks/0/wait_max_ns", 50);
	expect_number(report, "locks/0/hold_max_ns", 60);
	expect_number(report, "regions/0/count", 1);
	expect_number(report, "regions/0/max_ns", 40);
	expect_at(report, "unfinished_waits", "[]");
}

Test(locks, a_window_and_a_thread_clip_the_figures)
{
	script_hold(a, 10 * MS, 90 * MS, "m", "keeper");
	script_lock_wait(b, 20 * MS, 90 * MS, "m", "patient");
	script_release(b, 95 * MS, "m", NULL);
	json_t *report = json_report(script, 100 * MS, "--from 30ms --to 50ms --thread worker-1");

	expect_number(report, "run/wall_ns", 20 * MS);
	cr_expect_eq(json_array_size(at(report, "threads")), 1);
	expect_number(report, "locks/0/acquisitions", 0);
	expect_number(report, "locks/0/wait_ns", 20 * MS);
	expect_at(report, "locks/0/holders/0/thread", "'app'");
}

Test(locks, those_of_one_site_or_array_are_a_group)
{
	const char *names[] = {"shards",      "shards+0x40", "shards+0x80",
			       "shards+0xc0", "state",       "state+0x40"};
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		script_hold(a, 10 * i, 10 * i + 5, names[i], NULL);
	for (int i = 0; i < 3; i++) {
		script_another_object(script, "node_new (tree.c:7)", OBJECT_MUTEX);
		script_hold(a, 100 + 20 * i, 110 + 20 * i, "node_new (tree.c:7)", "insert");
		script_lock_wait(b, 101 + 20 * i, 110 + 20 * i, "node_new (tree.c:7)", "find");
		script_release(b, 111 + 20 * i, "node_new (tree.c:7)", NULL);
	}
	json_t *report = json_report(script, 200, "");

	cr_expect_eq(json_array_size(at(report, "locks")), 9);
	cr_expect_eq(json_array_size(at(report, "lock_groups")), 2);
	expect_number(report, "lock_groups/0/locks", 3);
	expect_number(report, "lock_groups/0/waiters/0/wait_ns", 27);
	expect_number(report, "lock_groups/1/hold_ns", 20);
	expect_at(json_find(at(report, "locks"), "name", "shards+0x80"), "group", "'shards[]'");
	expect_at(json_find(at(report, "locks"), "name", "state+0x40"), "group", "'state+0x40'");
	expect_match(shell_ok("LC_ALL=C $WEFT report t.weft"),
		     "^  node_new \\(tree.c:7\\) x3 +6 +3 +wait +27 ns");
	expect_match(shell_ok("$WEFT report --per-lock t.weft"), "^  shards\\+0x40 #2 ");
}

Test(locks, elements_are_grouped_by_member)
{
	const char *names[] = {"table[0].lock", "table[12].lock", "table[0].stats",
			       "table[1].stats"};
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		script_hold(a, 10 * i, 10 * i + 5, names[i], NULL);
	json_t *groups = at(json_report(script, 200, ""), "lock_groups");

	expect_number(json_find(groups, "name", "table[].lock"), "locks", 2);
	expect_number(json_find(groups, "name", "table[].stats"), "locks", 2);
}

Test(locks, a_hold_whose_release_was_lost_is_not_stretched)
{
	script_hold(a, 10, 12, "m", NULL);
	script_acquire(a, 20, "m", NULL);
	script_event(a, 90, EVENT_LOST)->value = 1000;
	json_t *lock = at(json_report(script, 100, ""), "locks/0");

	expect_number(lock, "hold_ns", 2);
	expect_number(lock, "longest_timed_hold_ns", 2);
}

Test(locks, lost_events_make_estimates_and_a_warning)
{
	script_hold(a, 10, 20, "m", NULL);
	script_event(a, 30, EVENT_LOST)->value = 1234;
	json_t *report = json_report(script, 100, "");

	expect_number(report, "run/lost_events", 1234);
	expect_match(shown(report, "run/warnings"), "lost: 1,234");
	expect_match(shown(report, "locks/0/estimated"), "'acquisitions'");
	expect_match(shell_ok("$WEFT report t.weft | head -4"), "Warning: Events lost: 1,234");
}

Test(locks, a_holder_has_one_row_also_where_only_its_site_was_known)
{
	struct event *ending;

	script_acquire(a, 0, "cache", "@rebuild cache.c:8");
	script_wait_ending(b, 10, 20, CALL_pthread_mutex_timedlock, "cache", "lookup", &ending);
	ending->result = RESULT_TIMED_OUT;
	script_lock_wait(b, 30, 50, "cache", "lookup");
	script_release(a, 50, "cache", "rebuild cache.c:9 < main");
	json_t *report = json_report(script, 100, "");

	cr_assert_eq(json_array_size(at(report, "locks/0/holders")), 1);
	expect_number(report, "locks/0/holders/0/wait_ns", 30);
}
