/* Each wrapped call does what the real one does. */
#include "hazards/compare.h"

TestSuite(wrappers, .init = hazards_start);

Test(wrappers, results_and_errno_are_the_real_ones)
{
	compare("results");
	compare("WEFT_EVENTS=all WEFT_DETAIL=all results");
	compare("WEFT_EVENTS=thread results");
}

Test(wrappers, old_symbol_versions_reach_the_old_functions)
{
	expect_number(total(compare("old_versions"), "waits", "call", "pthread_cond_wait", "count"),
		      >=, 1);
}

#define EXPORTS(library)                                                                           \
	"nm -D --defined-only --with-symbol-versions " library                                     \
	" | cut -d' ' -f3 | sed 's/@@/@/; s/\\(@.*\\)@.*/\\1/' | sort -u"
#define LIBC "$(cc -print-file-name=libc.so.6) $(cc -print-file-name=libpthread.so.0)"

Test(wrappers, every_way_to_wait_that_libc_exports_is_wrapped)
{
	shell_ok("(%s) | sed 's/@.*//' | sort -u > theirs", EXPORTS(LIBC));
	shell_ok("(%s) | sed 's/@.*//' | sort -u > ours", EXPORTS("$LIBWEFT"));
	shell_ok("grep -E '^(pthread|sem|mtx|cnd|thrd)_.*(lock|wait|join|join_np|post|signal|"
		 "broadcast)$' theirs | grep -v attr_ > wanted");
	expect_within(shell_ok("cat wanted"), "pthread_cond_clockwait");
	const char *missing = shell_ok("comm -23 wanted ours");
	cr_expect_str_empty(missing, "not wrapped: %s", missing);
}

Test(wrappers, timed_waits_time_out_and_refuse_as_ever)
{
	const char *calls[] = {"pthread_cond_timedwait", "pthread_cond_clockwait",
			       "cnd_timedwait",          "sem_timedwait",
			       "sem_clockwait",          "pthread_timedjoin_np",
			       "pthread_clockjoin_np"};
	json_t *report = compare("timed_waits");

	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		cr_expect_geq(total(report, "waits", "call", calls[i], "count"), 1, "%s", calls[i]);
	expect_acquisitions(report, "work_lock", 1);
	expect_acquisitions(report, "c11_lock", 1);
	expect_number(json_number_at(lock_named(report, "table_lock"), "contentions"), ==, 4);
}

Test(wrappers, syscall_passes_all_arguments_and_futex_timeouts_are_decoded)
{
	json_t *report = compare("raw_syscalls");

	expect_number(total(report, "waits", "call", "futex_wait", "count"), >=, 4);
	expect_number(total(report, "waits", "call", "futex_wait", "wait_ns"), >=, 5 * MS);
	/* An absolute deadline that was taken for a length would be days long. */
	cr_expect_str_eq(
		shell_ok("$WEFT dump --format jsonl t.weft | grep wait_begin | grep futex | "
			 "grep -cE '\"value\":[0-9]{1,7},'"),
		"3\n");
}

Test(wrappers, every_kind_of_mutex_keeps_its_error_codes)
{
	json_t *report = compare("lock_kinds");

	expect_acquisitions(report, "recursive", 3);
	expect_acquisitions(report, "checking", 1);
	expect_acquisitions(report, "robust", 4);
	expect_acquisitions(report, "inheriting", 3000);
	expect_number(count_of(report, "deadlocks"), ==, 0);
}

Test(wrappers, an_object_may_be_freed_the_instant_it_is_released)
{
	compare("freed_at_release");
	compare("WEFT_EVENTS=all WEFT_DETAIL=all freed_at_release");
}

Test(wrappers, cancellation_points_are_the_same_and_cancelled_waits_end)
{
	/* A small ring makes the thread with a pending cancellation wait for room. */
	json_t *report = compare_with("WEFT_DETAIL=all WEFT_BUFFER=64k ", "cancellation");

	expect_acquisitions(report, "work_lock", 100001);
	expect_within(shell_ok("$WEFT dump --format jsonl t.weft | grep wait_end | grep cond_wait"),
		      "cancelled");
}

Test(wrappers, a_handler_may_post_in_the_middle_of_a_call)
{
	expect_acquisitions(compare_with("", "signal_posts"), "work_lock", 500000);
	expect_acquisitions(compare_with("WEFT_DETAIL=all ", "signal_posts"), "work_lock", 500000);
}

static void expect_recording_after_jumps(const char *settings)
{
	json_t *report = compare_with(settings, "signal_jumps");

	expect_acquisitions(report, "work_lock", 1002);
	expect_number(json_number_at(lock_named(report, "work_lock"), "contentions"), ==, 1);
}

Test(wrappers, recording_goes_on_after_a_handler_jumps_away)
{
	expect_recording_after_jumps("");
	/* With every call logged, most jumps are out of the middle of a record. */
	expect_recording_after_jumps("WEFT_DETAIL=all ");
}

Test(wrappers, and_soon_also_where_the_stack_does_not_show_the_jump)
{
	shell_ok(PRELOADED "WEFT_DETAIL=all signal_jumps deeper");
	expect_number(
		json_number_at(lock_named(shell_json("$WEFT report --json t.weft"), "work_lock"),
			       "acquisitions"),
		>=, 9000);
}

Test(wrappers, only_the_programs_own_signals_interrupt_it)
{
	compare("WEFT_SAMPLE_HZ=5000 interrupts");
}

Test(wrappers, free_locks_make_no_system_call)
{
	expect_same("no_system_calls", LAUNCHED "no_system_calls");
	expect_acquisitions(whole_report(), "work_lock", 300000);
}

Test(wrappers, without_counters_threads_start_under_a_strict_filter)
{
	expect_acquisitions(compare("WEFT_COUNTERS=none sandboxed_threads"), "work_lock", 2002);
}
