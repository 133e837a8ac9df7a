/* The analyses on recordings of real programs whose answers are known. */
#include "support/assertions.h"
#include "support/harness.h"

#include <stdio.h>

#define MS 1e6

static json_t *first(json_t *json, const char *key)
{
	cr_assert_gt(json_array_size(member(json, key)), 0, "no %s", key);
	return json_array_get(member(json, key), 0);
}

static const char *function_at(json_t *stack, size_t depth)
{
	return json_string_value(json_object_get(json_array_get(stack, depth), "function")) ?: "";
}

/* `prefix` runs the recorder; what the program prints is kept in `out`. */
static json_t *report_of(const char *prefix, const char *program, char **out)
{
	struct outcome outcome =
		shell("%s $WEFT record -q -o t.weft -- $PROGRAMS/%s", prefix, program);
	if (out)
		*out = outcome.out;
	return shell_json("$WEFT report --json t.weft");
}

static void blames_the_sleeping_holder(const char *prefix)
{
	json_t *report = report_of(prefix, "timeline/culprit", NULL);
	json_t *holder = first(json_find(member(report, "locks"), "name", "cache_lock"), "holders");
	json_t *path_lock = first(member(report, "critical_path"), "locks");

	cr_assert_str_eq(function_at(member(holder, "stack"), 0), "slow_rebuild");
	cr_assert_str_eq(function_at(member(holder, "stack"), 1), "rebuilder");
	assert_at_least(json_number_at(holder, "wait_ns"), 50 * MS);
	assert_at_least(json_number_at(holder, "asleep_ns"), 49 * MS);
	assert_at_least(json_number_at(path_lock, "ns"), 50 * MS);
}

Test(recorded, blame)
{
	blames_the_sleeping_holder("");
}

Test(recorded, blame_without_perf)
{
	blames_the_sleeping_holder("$PROGRAMS/cli/without_perf");
}

static void states_match_the_kernels(const char *prefix)
{
	char *out;
	double running, queued;
	json_t *report = report_of(prefix, "timeline/crowded_core", &out);
	json_t *napper = json_find(member(report, "threads"), "name", "napper");
	if (sscanf(out, "%lf %lf", &running, &queued) != 2)
		cr_skip_test("this kernel keeps no schedstat");

	/* Lower bounds on all three, with room for the turn that a reading finds unfinished. */
	assert_at_least(json_number_at(napper, "running_ns"), 0.8 * running);
	assert_at_least(json_number_at(napper, "preempted_ns"), 0.7 * queued);
	assert_at_least(json_number_at(napper, "blocked_ns"), 0.8 * 40 * MS);
}

Test(recorded, time_queued_after_a_sleep)
{
	states_match_the_kernels("");
}

Test(recorded, time_queued_after_a_sleep_without_perf)
{
	states_match_the_kernels("$PROGRAMS/cli/without_perf");
}

Test(recorded, the_critical_path_crosses_threads_and_processes)
{
	json_t *report = record_and_report("WEFT_SAMPLE_HZ=1000", "timeline/relay");
	json_t *path = member(report, "critical_path"), *functions = member(path, "functions"),
	       *row;
	size_t i;

	assert_number(json_number_at(path, "length_ns"),
		      json_number_at(member(report, "run"), "wall_ns"));
	assert_number(json_array_size(member(path, "threads")), 3);
	if (json_is_null(functions))
		cr_skip_test("there are no CPU samples here");
	assert_at_least(json_number_at(json_find(functions, "function", "first_leg"), "ns"),
			20 * MS);
	assert_at_least(json_number_at(json_find(functions, "function", "thread_leg"), "ns"),
			20 * MS);
	assert_at_least(json_number_at(json_find(functions, "function", "child_leg"), "ns"),
			20 * MS);
	json_array_foreach(functions, i, row)
		cr_assert_str_neq(json_string_value(member(row, "function")), "bystander");
}

Test(recorded, a_killed_deadlock)
{
	json_t *report = report_of("", "timeline/deadlock", NULL);
	json_t *waiter = json_find(member(first(report, "deadlocks"), "threads"), "holds", "right");

	assert_number(json_array_size(member(report, "deadlocks")), 1);
	cr_assert_str_eq(json_string_value(member(waiter, "wants")), "left");
	cr_assert_str_eq(function_at(member(waiter, "stack"), 0), "right_then_left");
}

Test(recorded, a_deadlock_through_a_join)
{
	json_t *deadlock = first(report_of("", "timeline/deadlock join", NULL), "deadlocks");
	assert_number(json_array_size(member(deadlock, "tids")), 2);
}

Test(recorded, an_inversion_without_false_alarms)
{
	json_t *report = record_and_report("WEFT_EVENTS=default,order", "timeline/inversion");
	json_t *steps = member(first(report, "lock_order_inversions"), "threads");

	assert_number(json_array_size(member(report, "lock_order_inversions")), 1);
	cr_assert_str_eq(json_string_value(member(json_find(steps, "holds", "left"), "wants")),
			 "right");
	assert_number(json_array_size(member(report, "deadlocks")), 0);
	json_t *finding = json_find(member(report, "findings"), "kind", "inversion");
	cr_assert(strstr(json_string_value(member(finding, "text")), "takes right inside left"));
}

Test(recorded, the_task_pool)
{
	json_t *report = record_and_report("", "timeline/task_pool");
	assert_number(json_number_at(member(report, "work"), "tasks"), 36);
	assert_number(json_array_size(member(report, "threads")), 2);
}
