/* Programs whose problem no pthread call shows by itself. */
#include "explain/explain.h"

Test(programs, a_pipeline_gains_from_its_slow_stage_through_stdio)
{
	shell_ok(RECORD "sh -c '" HABITS "produce | " HABITS "consume'");
	assert_gain("--function make_block --faster 50", 1.6, 2.1);
	assert_gain("--function consume --faster 50", 0.97, 1.15);
	const char *text = shell_ok("$WEFT report t.weft");
	assert_holds(text, "woken by produce");
	cr_assert_null(strstr(text, "uneven"));
}

Test(programs, an_idle_helper_hides_no_gain)
{
	shell_ok(RECORD HABITS "idle_helper");
	assert_gain("--function make_block --faster 50", 1.7, 2.1);
	assert_holds(finding_of(read_report(), "hotspot"), "Halving");
	assert_holds(shell_ok("$WEFT report t.weft"), "idle");
}

Test(programs, a_broadcast_that_wakes_many_for_nothing)
{
	shell_ok(RECORD HABITS "herd");
	assert_holds(finding_of(read_report(), "herd"), "take_turns");
}

Test(programs, a_lock_inherited_across_fork)
{
	shell_ok(RECORD HABITS "fork");
	assert_holds(finding_of(read_report(), "inherited_lock"), "table_lock");
}

Test(programs, the_kernel_says_where_a_thread_slept_in_it)
{
	shell_ok("WEFT_EVENTS=default,kernel " RECORD HABITS "vfork");
	if (strstr(shell_ok("$WEFT report --json t.weft"), "group is off") ||
	    shell("grep -q '^[^0].* schedule$' /proc/kallsyms").status != 0)
		cr_skip_test("the kernel's tracepoints or addresses are not allowed here");

	assert_holds(shell_ok("$WEFT report --json t.weft | jq -r '.waits[] | select(.call == "
			      "\"system_call\" and .wait_ns > 4e7) | .stack[].function'"),
		     "clone\n");
	assert_holds(shell_ok("$WEFT report --json t.weft"), "\"wait_for_completion");
}

Test(programs, an_uneven_openmp_loop)
{
	cr_assert_str_eq(shell_ok(RECORD "$PROGRAMS/explain/openmp"), "20 20 4\n");
	json_t *report = read_report();
	json_t *region = json_array_get(member(report, "openmp_regions"), 0);

	assert_holds(finding_of(report, "barrier"), "region at shade_rows._omp_fn.0 (openmp.c:16)");
	assert_holds(json_string_value(member(region, "name")), "openmp.c:16");
	assert_number(json_number_at(region, "count"), 15);
	assert_number(json_number_at(region, "threads"), 2);
	assert_at_least(json_number_at(region, "imbalance"), 0.3);
	cr_assert_lt(json_number_at(report, "openmp_serial_share"), 0.5);
	assert_number(json_number_at(lock_named(report, "ledger_lock.word"), "acquisitions"), 20);
	assert_number(json_number_at(member(report, "calls"), "omp_critical"), 20);
	json_find(member(report, "waits"), "call", "omp_barrier");
}

Test(programs, an_openmp_region_that_first_ran_during_a_pause_has_its_name)
{
	shell_ok("WEFT_DELAY=30ms " RECORD "$PROGRAMS/explain/openmp");
	json_t *region = json_array_get(member(read_report(), "openmp_regions"), 0);

	assert_holds(json_string_value(member(region, "name")), "openmp.c:16");
}

Test(programs, an_openmp_worker_that_sleeps_has_known_states)
{
	shell_ok("OMP_WAIT_POLICY=passive " RECORD "$PROGRAMS/explain/openmp");
	json_t *report = read_report();

	/* Without switch records, all states are estimates. */
	cr_assert(!json_object_get(member(report, "totals"), "estimated") ||
		  json_is_null(member(report, "cpus")));
}

Test(programs, the_gil_is_a_lock_with_a_holder)
{
	shell_ok(RECORD "/usr/bin/python3 -c 'import threading, time\n"
			"done = False\n"
			"def keep_busy():\n"
			"    while not done: pass\n"
			"helper = threading.Thread(target=keep_busy)\n"
			"helper.start()\n"
			"for _ in range(60): time.sleep(0.002)\n"
			"done = True\n"
			"helper.join()'");
	json_t *report = read_report(), *lock = lock_named(report, "GIL");

	/* After each nap, main waits a switch interval of 5 ms. */
	assert_at_least(json_number_at(lock, "wait_ns"), 150e6);
	assert_at_least(json_number_at(json_array_get(member(lock, "holders"), 0), "wait_ns"),
			150e6);
	cr_assert(json_is_null(member(lock, "acquisitions")));
	assert_holds(finding_of(report, "gil"), "setswitchinterval");
}

Test(programs, a_slow_mpi_rank)
{
	shell_ok("mkfifo up down && export OMPI_COMM_WORLD_SIZE=2 && "
		 "{ OMPI_COMM_WORLD_RANK=0 $WEFT record -q -o 0.weft $PROGRAMS/explain/ranks 2 & "
		 "OMPI_COMM_WORLD_RANK=1 $WEFT record -q -o 1.weft $PROGRAMS/explain/ranks 14; "
		 "wait; } && "
		 "$WEFT merge [01]*.weft -o t.weft");
	json_t *report = read_report();

	assert_holds(finding_of(report, "imbalance"), "rank 1");
	assert_number(json_number_at(member(report, "calls"), "MPI_Barrier"), 40);
}

Test(names, generated_code_is_named_from_a_map_written_at_exit)
{
	shell_ok("rm $(" RECORD HABITS "generate)");
	assert_holds(shell_ok("$WEFT export t.weft --format folded"), "Bank.audit;make_block");
}

Test(names, a_stripped_program_is_named_afterwards)
{
	shell_ok("strip " HABITS "-o bare && " RECORD "./bare idle_helper");
	cr_assert_null(strstr(shell_ok("$WEFT export t.weft --format folded"), "make_block"));
	shell_ok("id=$(readelf -n bare | sed -n 's/.*Build ID: //p') && "
		 "folder=debug/.build-id/$(echo $id | cut -c1-2) && mkdir -p $folder && "
		 "objcopy --only-keep-debug " HABITS "$folder/$(echo $id | cut -c3-).debug && "
		 "$WEFT symbolize t.weft --debug-dir debug -o named.weft && $WEFT verify "
		 "named.weft");
	assert_holds(shell_ok("$WEFT export named.weft --format folded"), "idle_helper;make_block");
}
