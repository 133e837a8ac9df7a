/* Stacks and names, and the loader and unwinder that they must not disturb. */
#include "hazards/compare.h"

TestSuite(stacks, .init = hazards_start);

Test(stacks, the_library_brings_no_unwinder_and_no_other_library)
{
	const char *symbols =
		shell("nm -D --defined-only $LIBWEFT | grep -E ' (_U|unw_|backtrace|dlopen)'").out;
	const char *needed = shell("readelf -d $LIBWEFT | grep NEEDED | grep -vE "
				   "'lib(c|dl|pthread|rt|gcc_s)\\.|ld-linux'")
				     .out;

	cr_expect_str_empty(symbols, "%s", symbols);
	cr_expect_str_empty(needed, "%s", needed);
}

Test(stacks, a_cplusplus_plugin_found_by_runpath_unwinds_in_a_c_host)
{
	expect_within(top_stack(compare("plugin_host libthrowing.so"), "work_lock", "waiters"),
		      "wait_for_lock ");
}

Test(stacks, waiting_never_needs_the_loaders_lock)
{
	expect_within(top_stack(compare("loader_lock"), "work_lock", "waiters"), " list_modules ");
	expect_within(top_stack(compare_with(WITHOUT_PERF, "loader_lock"), "inner_lock", "waiters"),
		      " wait_for_lock ");
}

static void expect_both_plugins(json_t *report)
{
	expect_acquisitions(report, "first_lock", 100006);
	expect_acquisitions(report, "second_lock", 100006);
	expect_number(count_of(lock_named(report, "second_lock"), "waiters"), ==, 1);
	expect_within(top_stack(report, "first_lock", "waiters"), " first_waiter ");
	expect_within(top_stack(report, "second_lock", "waiters"), " second_waiter ");
}

Test(stacks, a_library_at_the_address_of_an_unloaded_one_has_its_own_names)
{
	expect_both_plugins(compare("plugin_host libfirst.so libsecond.so"));
}

Test(stacks, the_same_without_the_kernels_record_of_mappings)
{
	expect_both_plugins(compare_with(WITHOUT_PERF, "plugin_host libfirst.so libsecond.so"));
}

Test(stacks, coroutines_generated_code_and_deep_recursion_cut_a_stack_short)
{
	json_t *report = compare("odd_stacks");

	expect_within(top_stack(report, "coroutine_lock", "waiters"), " wait_for_lock ");
	expect_within(top_stack(report, "generated_lock", "waiters"), " wait_for_lock 0x");
	expect_within(top_stack(report, "deep_lock", "waiters"), " descend descend descend ");
}

Test(stacks, callers_that_differ_only_far_up_are_told_apart)
{
	record("", "record/twin_callers");
	json_t *report = shell_json("$WEFT report --json --top 20 t.weft"), *row;
	size_t i;

	expect_number(count_of(report, "waits"), ==, 10);
	json_array_foreach(member(report, "waits"), i, row) expect_within(
		functions_of(row), g_strdup_printf(" nap shared_path caller_%.0f main ",
						   json_number_at(row, "count") / 10));
}

Test(stacks, a_jump_out_of_a_record_leaves_no_wait_with_the_stack_of_another)
{
	compare("jumps_from_waits");
	double waits = events_like(",wait_begin,");

	expect_number(waits, >, 60000);
	expect_number(events_like(",wait_begin,.*,([0-9]+)000000,,caller_\\1 "), ==, waits);
}

Test(stacks, a_thread_with_the_smallest_stack_can_wait)
{
	expect_within(top_stack(compare("WEFT_EVENTS=all small_stack"), "work_lock", "waiters"),
		      " wait_near_the_end ");
}

Test(stacks, the_trace_keeps_its_names_when_the_program_is_rebuilt)
{
	shell_ok("cp $HAZARDS/workers app && " PRELOADED "./app 1 1 && cp $HAZARDS/forks app");
	json_t *waiter =
		json_array_get(member(lock_named(whole_report(), "busy_lock"), "waiters"), 0);
	json_t *frame = json_find(member(waiter, "stack"), "function", "wait_for_lock");

	expect_within(json_string_value(member(frame, "file")), "common.h");
	expect_number(json_number_at(frame, "line"), >, 0);
}

Test(stacks, a_stripped_program_gives_offsets)
{
	shell_ok("strip -o app $HAZARDS/workers");
	json_t *lock = json_array_get(member(compare("./app 1 1"), "locks"), 0);

	expect_within(json_string_value(member(lock, "name")), "app+0x");
	expect_within(functions_of(json_array_get(member(lock, "waiters"), 0)), " app+0x");
}

Test(stacks, call_sites_behind_inlined_lock_wrappers_are_told_apart)
{
	json_t *report = compare("standard_locks");
	const char *text = shell_ok("$WEFT report t.weft");

	expect_number(count_of(lock_named(report, "shop::till"), "waiters"), ==, 2);
	expect_within(text, "shop::pay");
	expect_within(text, "shop::refund");
}
