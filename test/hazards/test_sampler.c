/* CPU samples by timer: the program notices nothing, and perf stands in where it might. */
#include "hazards/compare.h"
#include "record/settings/sampler.h"

static void start(void)
{
	hazards_start();
	if (sampler_timer_problem())
		cr_skip_test("%s", sampler_timer_problem());
}

TestSuite(sampler, .init = start);

static double sampled(json_t *report, const char *function, const char *figure)
{
	return total(report, "functions", "function", function, figure);
}

/* Without perf, a sample can only be a timer's. */
static json_t *compare_timed(const char *command)
{
	return compare_with(WITHOUT_PERF, command);
}

Test(sampler, kernel_time_is_that_of_the_function_that_caused_it)
{
	json_t *report = compare_timed("sampled_work");

	expect_number(sampled(report, "fault_in_pages", "ns"), >, 50 * MS);
	expect_number(sampled(report, "fault_in_pages", "system_ns"), >,
		      sampled(report, "fault_in_pages", "ns") / 2);
	expect_number(sampled(report, "compute", "ns"), >, 50 * MS);
	expect_number(sampled(report, "compute", "system_ns"), <,
		      sampled(report, "compute", "ns") / 2);
	expect_number(sampled(report, "[kernel]", "ns"), ==, 0);
	expect_within(shell_ok("$WEFT export --format folded -o - t.weft"),
		      "fault_in_pages;[system time] ");
}

Test(sampler, a_forked_child_is_sampled_too)
{
	expect_number(sampled(compare_timed("sampled_work"), "compute_in_child", "ns"), >, 0);
}

Test(sampler, a_sample_tears_no_record)
{
	expect_acquisitions(compare("WEFT_DETAIL=all sampled_work"), "work_lock", 300000);
}

Test(sampler, perf_can_be_chosen_and_knows_no_system_time)
{
	require_perf();
	json_t *report = compare("WEFT_SAMPLER=perf sampled_work");

	expect_number(sampled(report, "[kernel]", "ns"), >, 50 * MS);
	cr_expect(json_is_null(member(json_find(member(report, "functions"), "function", "compute"),
				      "system_ns")));
}

Test(sampler, the_programs_signals_and_handlers_are_its_own)
{
	expect_number(sampled(compare_timed("sampled_signals"), "compute", "ns"), >, 0);
}

Test(sampler, a_thread_that_blocks_every_signal_is_sampled_and_finds_none)
{
	expect_number(sampled(compare_timed("sampled_masks"), "compute", "ns"), >, 0);
}

Test(sampler, no_system_call_is_interrupted)
{
	expect_number(sampled(compare_timed("sampled_calls"), "sleep_briefly", "ns"), >, 0);
}

Test(sampler, a_signal_of_the_programs_still_interrupts_its_call)
{
	compare_timed("sampled_interrupts");
}

Test(sampler, no_stack_of_the_programs_overflows)
{
	json_t *report = compare_timed("sampled_stacks");

	expect_number(sampled(report, "on_coroutine", "ns"), >, 0);
	expect_number(sampled(report, "after_handler", "ns"), >, 0);
}

Test(sampler, a_filter_of_the_programs_stops_the_timers_only_if_it_forbids_them)
{
	expect_within(warnings_of(compare_timed("sampled_sandbox timers")), "seccomp filter might");
	expect_within(warnings_of(compare_timed("sampled_sandbox return")), "seccomp filter might");
	expect_within(warnings_of(compare_timed("sampled_sandbox timers sampled_work")),
		      "seccomp filter might");
	expect_number(sampled(compare_timed("sampled_sandbox harmless"), "compute", "ns"), >, 0);
}

Test(sampler, a_filter_from_before_the_recording_is_tried_out)
{
	json_t *report = compare_with("sampled_sandbox timers ", "workers 2 100");

	expect_acquisitions(report, "work_lock", 200);
}

Test(sampler, the_program_keeps_its_share_of_pending_signals)
{
	expect_within(warnings_of(compare_timed("prlimit --sigpending=7 workers 8 100")),
		      "`ulimit -i`");
}

Test(sampler, perf_stands_in_for_threads_that_have_no_timer)
{
	require_perf();
	json_t *report = compare("sampled_sandbox return");

	expect_number(sampled(report, "compute", "ns"), >, 0);
	cr_expect_null(strstr(warnings_of(report), "samples"), "%s", warnings_of(report));

	require("cc -D_GNU_SOURCE -O2 -static $SOURCES/sampled_work.c -o alone -pthread",
		"a static libc");
	expect_number(sampled(compare("sh -c './alone; true'"), "compute", "ns"), >, 0);
}

Test(sampler, a_sanitizer_that_manages_signals_gets_no_timer)
{
	require("gcc -D_GNU_SOURCE -fsanitize=thread $SOURCES/workers.c -o sanitized -pthread && "
		"./sanitized 1 1",
		"a working sanitizer");
	expect_within(warnings_of(compare_timed("./sanitized 2 100")), "manages their signals");
}
