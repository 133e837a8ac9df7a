/* Legal programs that go where the recorder's own assumptions are thinnest. */
#include "hazards/compare.h"

TestSuite(corners, .init = hazards_start);

static void expect_sound_records(const char *command)
{
	double taken = atof(shell_ok(PRELOADED "WEFT_DETAIL=all %s", command));
	json_t *report = whole_report();

	expect_acquisitions(report, "work_lock", taken);
	cr_expect_null(strstr(warnings_of(report), "wrote over"));
}

Test(corners, a_thousand_handlers_that_interrupt_a_record_do_not_damage_it)
{
	expect_sound_records("busy_handler");
}

Test(corners, nor_does_one_whose_stack_lies_within_the_threads)
{
	expect_sound_records("busy_handler above");
}

Test(corners, a_child_that_a_handler_forked_leaves_its_parents_ring_alone)
{
	double taken = atof(shell_ok(PRELOADED "WEFT_DETAIL=all forking_handler"));
	json_t *report = whole_report();

	/* A child may finish the round that it was forked in. */
	expect_number(total(report, "locks", "name", "work_lock", "acquisitions"), >=, taken);
	expect_number(total(report, "locks", "name", "work_lock", "acquisitions"), <=, taken + 40);
	cr_expect_null(strstr(warnings_of(report), "wrote over"));
}

Test(corners, an_ifunc_resolver_may_take_locks)
{
	expect_acquisitions(compare("early_resolver"), "work_lock", 10);
}

Test(corners, a_quick_read_in_a_delayed_thread_leaves_no_wait_open)
{
	compare("delayed_reads");
	cr_expect_str_eq(shell("$WEFT dump t.weft | grep -i cancel").out, "");
}

Test(corners, an_exit_whose_request_found_no_room_does_not_wait_for_an_answer)
{
	shell_ok("timeout -s KILL 30 " PRELOADED
		 "WEFT_DETAIL=all WEFT_BUFFER=16k WEFT_ON_FULL=drop late_goodbye");
	expect_number(json_number_at(member(whole_report(), "run"), "lost_events"), >, 0);
}

Test(corners, a_pid_namespace_that_is_closed_to_us_or_has_no_proc_is_recorded)
{
	become_ordinary("hidden_namespace");
	expect_acquisitions(compare_with("$USER_RUN ", "hidden_namespace"), "work_lock", 800000);
	expect_acquisitions(compare_with("$USER_RUN ", "hidden_namespace chroot"), "work_lock",
			    800000);
}

Test(corners, a_filter_is_respected_after_exec)
{
	expect_acquisitions(compare("filtered_exec workers 2 10"), "work_lock", 20);
}

Test(corners, reading_a_timeout_takes_no_system_call_under_a_filter)
{
	compare("filtered_sleep");
}

Test(corners, a_stack_copy_stops_at_a_guard_page)
{
	compare("guarded_coroutine");
}

Test(corners, the_auxiliary_vector_still_follows_the_environment)
{
	compare("auxiliary_vector");
}

Test(corners, a_thread_that_ends_after_vfork_closes_its_counters)
{
	compare("WEFT_COUNTERS=page-faults vfork_and_end");
}

Test(corners, locks_at_one_address_are_told_apart_by_name_and_site_alone)
{
	json_t *report = compare("lives_of_a_lock");

	expect_acquisitions(report, "first", 10);
	expect_acquisitions(report, "second", 20);
	/* One site may come with its whole stack or without. */
	expect_number(count_of(report, "locks"), <=, 3 + 2 * 6);
	expect_number(total(report, "locks", NULL, NULL, "acquisitions"), ==, 60 + 1200);
}

Test(corners, there_may_be_more_processes_than_the_collector_has_descriptors)
{
	expect_acquisitions(compare_with("ulimit -n 64; ", "live_processes"), "work_lock", 100 * 2);
}

Test(corners, a_second_copy_of_the_library_stands_aside)
{
	shell_ok("cp $LIBWEFT $WEFT . && " PRELOADED
		 "LD_PRELOAD=$LIBWEFT:./libweft.so short_threads 300");
	json_t *report = whole_report();

	expect_acquisitions(report, "work_lock", 300);
	expect_number(count_of(report, "threads"), ==, 301);
}

Test(corners, rings_do_not_use_up_the_allowance_of_locked_memory)
{
	become_ordinary("locked_memory");
	cr_expect_null(
		strstr(warnings_of(compare_with("$USER_RUN ", "locked_memory")), "no memory"));
}

Test(corners, stalls_give_no_mutex_two_holders)
{
	compare("WEFT_EVENTS=thread,lock WEFT_DETAIL=all WEFT_BUFFER=4k workers 3 10000");
	g_auto(GStrv) lines = g_strsplit(
		shell_ok("$WEFT dump t.weft | grep work_lock | grep -Eow 'acquire|release'"), "\n",
		-1);
	unsigned acquired = 0, while_held = 0;

	for (char **line = lines; *line; line++) {
		bool is_acquire = g_str_equal(*line, "acquire");
		acquired += is_acquire;
		while_held += is_acquire && line != lines && g_str_equal(line[-1], "acquire");
	}
	expect_number(acquired, ==, 30000);
	/* Stamps of two cores may be a few cycles apart; there are hundreds of stalls. */
	expect_number(while_held, <=, 3);
}

Test(corners, a_small_stack_limit_leaves_the_collector_its_symbols)
{
	expect_acquisitions(compare_with("ulimit -s 128; ", "workers 2 10"), "work_lock", 20);
}
