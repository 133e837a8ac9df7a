/* Recordings of locks whose counts and holds are known. */
#include "support/assertions.h"
#include "support/harness.h"

/* Over the locks whose names start so. */
static double acquisitions_of(json_t *report, const char *prefix, size_t *lock_count)
{
	double sum = 0;
	size_t index;
	json_t *lock;

	*lock_count = 0;
	json_array_foreach(json_object_get(report, "locks"), index, lock)
	{
		if (!g_str_has_prefix(json_string_value(json_object_get(lock, "name")), prefix))
			continue;
		sum += json_number_at(lock, "acquisitions");
		++*lock_count;
	}
	return sum;
}

static json_t *assert_exact_counts(const char *variables, long times)
{
	g_autofree char *program = g_strdup_printf("record/counter 4 %ld", times);
	json_t *report = record_and_report(variables, program);
	size_t own_locks;

	assert_number(json_number_at(lock_named(report, "shared_lock"), "acquisitions"), 4 * times);
	assert_number(acquisitions_of(report, "make_own_lock (counter.c:", &own_locks), 4 * times);
	assert_number(own_locks, 4);
	assert_number(json_number_at(json_object_get(report, "run"), "lost_events"), 0);
	return json_object_get(report, "run");
}

Test(locks, counts_are_exact_when_each_is_logged)
{
	assert_at_least(json_number_at(assert_exact_counts("", 2000), "events"), 4 * 4 * 2000);
}

Test(locks, counts_are_exact_past_the_budget)
{
	assert_exact_counts("", 500000);
}

Test(locks, detail_all_logs_each_operation)
{
	assert_at_least(json_number_at(assert_exact_counts("WEFT_DETAIL=all", 100000), "events"),
			4 * 4 * 100000);
}

Test(locks, a_tiny_ring_stalls_and_loses_nothing)
{
	assert_exact_counts("WEFT_DETAIL=all WEFT_BUFFER=4k", 3000);
}

Test(locks, dropped_events_are_counted)
{
	json_t *report = record_and_report("WEFT_DETAIL=all WEFT_BUFFER=4k WEFT_ON_FULL=drop",
					   "record/counter 1 200000");
	double lost = json_number_at(json_object_get(report, "run"), "lost_events");
	double kept = g_ascii_strtod(
		shell_ok("$WEFT dump t.weft --format csv | grep -cE ',(acquire|release),'"), NULL);

	assert_at_least(lost, 1);
	/* A few other records may be among the lost. */
	assert_at_least(lost + kept, 4 * 200000);
	assert_at_least(4 * 200000 + 20, lost + kept);
}

Test(locks, counts_are_exact_as_the_table_grows)
{
	size_t locks;
	json_t *report = record_and_report("", "record/many_locks 20000 30");

	assert_number(acquisitions_of(report, "lock_times", &locks), 20000 * 30);
	assert_number(locks, 20000);
}

Test(locks, counts_are_exact_when_the_largest_table_overflows)
{
	record("", "record/many_locks 200000 3");
	cr_assert(strstr(shell_ok("$WEFT report t.weft"), " 600,000 "));
}

Test(locks, a_reused_address_is_a_new_lock_even_where_only_counted)
{
	json_t *report = record_and_report("", "record/reused_address");
	size_t locks;

	assert_number(acquisitions_of(report, "make_first", &locks), 300000);
	assert_number(acquisitions_of(report, "make_second", &locks), 500000);
}

Test(locks, a_counted_holder_is_still_blamed_and_a_rare_hold_still_timed)
{
	json_t *report = record_and_report("", "record/busy_holder");
	json_t *hot = lock_named(report, "hot_lock");

	assert_number(json_number_at(hot, "acquisitions"), 1000002);
	assert_number(json_number_at(hot, "contentions"), 1);
	json_t *holder = json_find_function(json_object_get(hot, "holders"), "hold_long");
	assert_at_least(json_number_at(holder, "wait_ns"), 30e6);
	json_find_function(json_object_get(hot, "waiters"), "wait_for_it");
	assert_at_least(json_number_at(lock_named(report, "rare_lock"), "hold_ns"), 30e6);
}

Test(locks, a_group_that_is_off_is_null_not_zero)
{
	json_t *report = record_and_report("WEFT_EVENTS=default,-lock", "record/counter 2 1000");
	cr_assert(json_is_null(json_object_get(report, "locks")));
	cr_assert_str_eq(shell("$WEFT dump t.weft | grep -c pthread_mutex").out, "0\n");
}

Test(locks, samples_show_no_try_that_the_program_did_not_make)
{
	json_t *report = record_and_report("WEFT_SAMPLE_HZ=5000", "record/counter 1 1000000");
	json_t *functions = json_object_get(report, "functions");

	if (json_is_null(functions))
		cr_skip_test("there are no CPU samples here");
	cr_assert_null(strstr(json_dumps(functions, 0), "trylock"), "%s",
		       shell("$WEFT export --format folded t.weft").out);
}

Test(locks, a_refused_lock_call_is_no_contention)
{
	json_t *lock = lock_named(record_and_report("", "record/every_call"), "checked_lock");
	assert_number(json_number_at(lock, "acquisitions"), 1);
	assert_number(json_number_at(lock, "contentions"), 0);
}

Test(locks, a_condition_wait_is_no_hold_without_the_sync_group)
{
	json_t *lock = lock_named(
		record_and_report("WEFT_EVENTS=thread,lock", "record/idle_with_mutex"), "guard");
	cr_assert_lt(json_number_at(lock, "hold_ns"), 150e6);
}
