/* Programs on which a profiler easily gives a misleading answer. */
#include "hazards/compare.h"

TestSuite(answers, .init = hazards_start);

Test(answers, weft_states_its_own_cost)
{
	expect_number(json_number_at(member(compare("workers 1 1000000"), "run"), "overhead_ns"), >,
		      0);
}

Test(answers, a_wait_inside_libc_is_named)
{
	json_t *finding =
		json_find(member(compare("hidden_wait"), "findings"), "kind", "libc_lock");

	expect_number(json_number_at(finding, "delay_ns"), >=, 50 * MS);
	expect_within(json_string_value(member(finding, "text")), "the lock of a FILE in print");
}

Test(answers, idle_workers_neither_hold_their_mutex_nor_lead_the_report)
{
	json_t *report = compare("idle_pool");
	json_t *first = json_array_get(member(report, "locks"), 0);
	double idle = total(report, "waits", "call", "pthread_cond_timedwait", "wait_ns");

	cr_expect_str_eq(json_string_value(member(first, "name")), "busy_lock");
	expect_number(json_number_at(lock_named(report, "pool_lock"), "hold_ns"), <, idle / 4);
	expect_number(total(report, "findings", "subject", "work_arrived", "predicted_speedup"), ==,
		      0);
}

Test(answers, a_reused_address_is_a_new_lock)
{
	json_t *lock, *locks = member(compare("reused_address"), "locks");
	size_t i;

	expect_number(json_array_size(locks), ==, 2);
	json_array_foreach(locks, i, lock) expect_within(
		json_string_value(member(lock, "name")),
		json_number_at(lock, "acquisitions") == 10 ? "first_life" : "second_life");
}

Test(answers, the_long_holder_is_blamed_for_the_whole_queue)
{
	json_t *report = compare("long_and_brief_holder");
	json_t *lock = lock_named(report, "work_lock");

	expect_within(top_stack(report, "work_lock", "holders"), " hold_long ");
	expect_number(json_number_at(json_array_get(member(lock, "holders"), 0), "wait_ns"), >,
		      json_number_at(lock, "wait_ns") / 2);
}

Test(answers, a_deadlock_is_in_the_report_of_a_killed_run)
{
	json_t *report = compare("deadlock");

	cr_assert_eq(count_of(report, "deadlocks"), 1);
	expect_number(count_of(json_array_get(member(report, "deadlocks"), 0), "tids"), ==, 2);
	expect_within(top_stack(report, "left", "waiters"), " cross ");
}

Test(answers, a_preempted_holder_is_said_to_be_so)
{
	json_t *report = compare("crowded_core");

	expect_number(total(report, "threads", NULL, NULL, "preempted_ns"), >=, 60 * MS);
	expect_within(shell_ok("$WEFT report t.weft"), "preempted");
}

Test(answers, a_blocked_send_of_unknown_size_leaves_the_states_exact)
{
	require_perf();
	json_t *report = record_and_report("", "record/blocked_sendmsg"), *thread;
	size_t i;

	expect_number(total(report, "waits", "call", "sendmsg", "wait_ns"), >, 290 * MS);
	json_array_foreach(member(report, "threads"), i, thread)
		cr_expect_null(json_object_get(thread, "estimated"), "thread %zu", i);
}
