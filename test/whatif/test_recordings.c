/*
 * Real recordings. A replay is made of CPU time, so what it predicts for a given number of cores
 * does not depend on how busy the machine was.
 */
#include "whatif/stories.h"

#include "record/machine.h"

/* The gain of a change on four cores, whatever this machine has. */
static double gain_on_four_cores(const char *flags)
{
	g_autofree char *changed = g_strconcat("--cores 4 ", flags, NULL);
	return json_number_at(whatif(changed), "predicted_speedup") /
	       json_number_at(whatif("--cores 4"), "predicted_speedup");
}

static void need_switch_records(void)
{
	if (machine_perf_error(false))
		cr_skip_test("without perf_event_open, CPU time is only placed by estimate");
}

Test(recordings, a_saturated_lock)
{
	need_switch_records();
	record("", "whatif/one_lock 4 400 100");
	cr_assert_gt(gain_on_four_cores("--lock table_lock --faster 50"), 1.5);
	cr_assert_gt(gain_on_four_cores("--lock table_lock --remove"), 2);
}

Test(recordings, only_the_slowest_stage_matters)
{
	need_switch_records();
	record("", "whatif/pipeline");
	cr_assert_gt(gain_on_four_cores("--function compress --faster 50"), 1.5);
	cr_assert_lt(gain_on_four_cores("--function parse --faster 50"), 1.2);
}

Test(recordings, a_holder_that_sleeps)
{
	json_t *report = record_and_report("", "whatif/sleepy_holder");
	json_find(json_object_get(report, "findings"), "subject", "index_lock");
	cr_assert_gt(gain_on_four_cores("--region flush --faster 100"), 1.5);
}
