/* Threads by the thousand, and threads at their end. */
#include "hazards/compare.h"

TestSuite(threads, .init = hazards_start);

Test(threads, locks_in_thread_destructors_count_and_make_no_new_thread)
{
	json_t *report = compare("dying_threads");

	expect_acquisitions(report, "work_lock", 20 * PTHREAD_DESTRUCTOR_ITERATIONS);
	expect_number(count_of(report, "threads"), ==, 21);
}

Test(threads, the_process_may_exit_while_they_work)
{
	expect_number(count_of(compare("exit_while_busy"), "threads"), >=, 1);
}

Test(threads, the_main_thread_may_leave_first)
{
	json_t *report = compare("main_leaves_first");

	expect_acquisitions(report, "work_lock", 2);
	expect_within(top_stack(report, "work_lock", "waiters"), " wait_for_lock ");
}

/* The full 100,000 take a quarter of a minute: set WEFT_TEST_THREADS for those. */
Test(threads, short_ones_do_not_use_up_memory_or_descriptors)
{
	int count = atoi(g_getenv("WEFT_TEST_THREADS") ?: "8000");
	g_autofree char *command = g_strdup_printf("short_threads %d", count);
	json_t *report = compare_with("ulimit -n 1024; ", command);

	expect_acquisitions(report, "work_lock", count);
	expect_number(count_of(report, "threads"), ==, count + 1);
}

Test(threads, thousands_at_once_leave_the_descriptors_to_the_program)
{
	become_ordinary("live_threads");
	json_t *report = compare_with("ulimit -n 1024; $USER_RUN ", "live_threads");

	expect_acquisitions(report, "work_lock", 3000);
	expect_number(count_of(report, "threads"), ==, 3001);
}

Test(threads, without_counters_starting_one_takes_no_descriptor_even_for_a_moment)
{
	require_perf();
	compare("WEFT_COUNTERS=none lowest_descriptor");
}

Test(threads, a_signal_that_comes_before_the_start_routine_makes_no_second_thread)
{
	json_t *report = compare_with("", "signal_at_birth");

	expect_acquisitions(report, "work_lock", 50);
	expect_number(count_of(report, "threads"), ==, 51);
}

Test(threads, they_have_counters_after_the_program_has_lowered_its_descriptor_limit)
{
	require_perf();
	json_t *report = compare("WEFT_COUNTERS=page-faults lowered_limit");

	json_number_at(member(json_array_get(member(report, "threads"), 1), "counters"),
		       "page-faults");
	cr_expect_null(strstr(warnings_of(report), "counters"), "%s", warnings_of(report));
}

Test(threads, they_survive_a_ban_on_the_cycle_counter)
{
	expect_within(warnings_of(compare("no_cycle_counter")), "not observed");
}

Test(threads, without_the_kernels_word_of_their_end_none_ends_early)
{
	expect_acquisitions(compare_with(WITHOUT_PERF, "short_threads 2000"), "work_lock", 2000);
}
