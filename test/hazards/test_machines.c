/* Machines that allow little: no privilege, no perf, no locked or shared memory, no counters. */
#include "hazards/compare.h"

TestSuite(machines, .init = hazards_start);

static json_t *counter_named(json_t *report, const char *name)
{
	return json_find(member(report, "counters"), "name", name);
}

Test(machines, with_perf_refused_locks_are_recorded_and_the_cause_is_named)
{
	json_t *report = compare_with(WITHOUT_PERF, "workers 2 100");

	expect_acquisitions(report, "work_lock", 200);
	expect_within(top_stack(report, "busy_lock", "waiters"), " wait_for_lock ");
	expect_within(warnings_of(report), "seccomp");
	expect_number(total(report, "threads", NULL, NULL, "running_ns"), >, 0);
	cr_expect(json_is_null(member(report, "cpus")));
	cr_expect(json_is_false(member(counter_named(report, "page-faults"), "available")));
}

Test(machines, an_ordinary_user_gets_real_switch_counts)
{
	become_ordinary("interrupts");
	json_t *report = compare_with("WEFT_COUNTERS=context-switches $USER_RUN ", "interrupts");
	json_t *thread = json_array_get(member(report, "threads"), 0);
	json_t *counted = json_object_get(member(thread, "counters"), "context-switches");

	expect_number(json_number_at(thread, "switches"), >=, 5);
	cr_expect(!json_is_number(counted) || json_number_value(counted) >= 5);
}

Test(machines, hardware_counters_count_or_are_unavailable_but_are_never_zero)
{
	/* More than any processor counts at once. */
	const char *names[] = {"cycles", "instructions", "branches"};
	json_t *report =
		compare("WEFT_COUNTERS=ipc,cache,branch,branches,bus-cycles,ref-cycles interrupts");
	json_t *counters = member(json_array_get(member(report, "threads"), 0), "counters");

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		json_t *value = json_object_get(counters, names[i]);
		json_t *counter = counter_named(report, names[i]);

		cr_expect(!json_is_number(value) || json_number_value(value) > 0, "%s", names[i]);
		if (json_is_false(member(counter, "available")))
			cr_expect(!json_is_number(value) &&
				  json_string_length(member(counter, "reason")));
	}
}

Test(machines, generic_counters_work_on_a_processor_that_libpfm_does_not_know)
{
	require_perf();
	json_t *report = compare("LIBPFM_FORCE_PMU=none WEFT_COUNTERS=page-faults workers 2 100");

	expect_number(
		json_number_at(member(json_array_get(member(report, "threads"), 0), "counters"),
			       "page-faults"),
		>, 0);
}

Test(machines, no_allowance_of_locked_memory)
{
	become_ordinary("workers");
	expect_acquisitions(compare_with("ulimit -l 0; $USER_RUN ", "workers 8 100"), "work_lock",
			    800);
}

Test(machines, threads_beyond_the_descriptor_budget_have_counters_or_a_warning)
{
	require_perf();
	json_t *report = compare_with("ulimit -n 48; WEFT_COUNTERS=page-faults ", "idle_pool"),
	       *thread;
	size_t i;

	json_array_foreach(member(report, "threads"), i,
			   thread) if (!json_is_number(json_object_get(member(thread, "counters"),
								       "page-faults")))
		expect_within(warnings_of(report), "counters");
}

Test(machines, no_dev_shm_and_no_writable_tmp)
{
	require("unshare -Urm mount -t tmpfs none /dev/shm", "mount namespaces");
	shell_ok("unshare -Urm sh -c 'mount -t tmpfs -o ro none /dev/shm && "
		 "TMPDIR=/dev/shm " PRELOADED "workers 4 1000'");
	expect_acquisitions(whole_report(), "work_lock", 4000);
}

Test(machines, a_limit_on_address_space_is_left_to_the_program)
{
	expect_same("ulimit -v 1000000; workers 2 100",
		    "ulimit -v 1000000; " PRELOADED "workers 2 100 2> said");
	shell_ok("[ -e t.weft ] || grep weft said");
}

Test(machines, the_programs_clock_and_the_kernels_agree)
{
	json_t *report = compare("idle_pool"), *thread;
	size_t i;

	expect_number(json_number_at(lock_named(report, "busy_lock"), "wait_ns"), >=, 99 * MS);
	json_array_foreach(member(report, "threads"), i, thread)
	{
		double lifetime = json_number_at(thread, "lifetime_ns");

		expect_number(lifetime, <=, json_number_at(member(report, "run"), "wall_ns"));
		expect_number(json_number_at(thread, "running_ns") +
				      json_number_at(thread, "preempted_ns") +
				      json_number_at(thread, "blocked_ns"),
			      ==, lifetime);
		expect_number(json_number_at(thread, "running_ns"), <, lifetime / 2);
	}
}
