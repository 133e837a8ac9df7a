/* During a pause the library logs next to nothing, yet a resume knows who holds and who waits. */
#include "support/assertions.h"
#include "support/harness.h"

static double estimated_overhead(const char *variables)
{
	json_t *report = record_and_report(variables, "record/paused_rally park");
	return json_number_at(member(report, "run"), "overhead_ns");
}

/* Without the kernel's part, the estimate is a count of records. */
Test(pauses, a_flood_of_waits_is_not_logged)
{
	assert_at_least(estimated_overhead("WEFT_EVENTS=lock,sync") / 2,
			estimated_overhead("WEFT_EVENTS=lock,sync WEFT_PAUSED=1"));
}

Test(pauses, the_wait_that_lasts_until_the_resume_has_its_stack_and_its_waker)
{
	json_t *report = record_and_report("WEFT_PAUSED=1", "record/paused_rally park");
	json_t *wait = json_find(member(report, "waits"), "call", "pthread_cond_wait");

	assert_at_least(json_number_at(wait, "wait_ns"), 50e6);
	json_find(member(wait, "stack"), "function", "rally");
	json_find_function(member(wait, "wakers"), "take_turn");
}

Test(pauses, a_hold_from_within_the_pause_is_blamed)
{
	json_t *lock =
		lock_named(record_and_report("WEFT_PAUSED=1", "record/paused_rally park"), "outer");
	json_t *holder = json_find_function(member(lock, "holders"), "rally");

	assert_at_least(json_number_at(holder, "wait_ns"), 50e6);
}

Test(pauses, a_hold_that_began_just_before_the_resume_is_timed)
{
	json_t *report = record_and_report("WEFT_PAUSED=1", "record/across_resume hold");

	assert_at_least(json_number_at(lock_named(report, "young"), "hold_ns"), 3e6);
	assert_number(events_like(",wait_begin,.*,clock_nanosleep,"), 0);
}

Test(pauses, a_spin_that_outlasts_the_pause_has_its_samples)
{
	shell("$WEFT record -q --paused -o t.weft -- $PROGRAMS/record/across_resume spin");
	assert_at_least(events_like(",sample,"), 2);
}

Test(pauses, a_wait_that_is_cancelled_after_the_resume_keeps_its_stack)
{
	json_t *report = record_and_report("WEFT_PAUSED=1", "record/across_resume cancel");

	json_find(member(json_find(member(report, "waits"), "call", "sem_wait"), "stack"),
		  "function", "await_posts");
}

Test(pauses, no_hold_is_left_open_by_many_of_them)
{
	record("", "record/paused_rally toggle");
	const char *most_holds = shell_ok(
		"$WEFT dump t.weft --carried --format csv | awk -F, '"
		"$6 == \"pause\" { held[$3] = 0 } "
		"$12 == \"lock\" && $6 == \"release\" && held[$3] { held[$3]-- } "
		"$12 == \"lock\" && $6 == \"acquire\" && ++held[$3] > most { most = held[$3] } "
		"END { print most }'");

	cr_assert_str_eq(most_holds, "1\n");
}
