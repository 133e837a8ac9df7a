/* A server that knows nothing of weft, with its client outside the recording. */
#include "explain/explain.h"

static void serve(const char *flags, int work_ms)
{
	shell_ok("rm -f socket ready; $PROGRAMS/explain/service ask & "
		 "$WEFT record -q %s -- $PROGRAMS/explain/service serve %d && wait $!",
		 flags, work_ms);
}

Test(servers, requests_are_counted_and_the_slowest_has_its_chain)
{
	serve("-o t.weft", 2);
	json_t *report = read_report(), *row = json_array_get(member(report, "requests"), 0);

	assert_number(json_number_at(row, "count"), 100);
	assert_at_least(json_number_at(row, "p50_ns"), 1.9e6);
	assert_at_least(json_number_at(row, "max_ns"), 250e6);
	json_t *slowest = json_array_get(member(row, "slowest"), 0);
	json_t *part = json_array_get(member(slowest, "parts"), 0);
	cr_assert_str_eq(json_string_value(member(part, "subject")), "table_lock");
	assert_holds(json_dumps(member(part, "cause"), 0), "reload");
	assert_holds(json_dumps(member(member(part, "cause"), "meanwhile"), 0), "nanosleep");
	shell_ok("$WEFT export t.weft --format perfetto -o - | grep -aq request");
}

Test(servers, a_prediction_is_of_throughput_and_latency)
{
	serve("-o t.weft", 8);
	json_t *range =
		member(shell_json("$WEFT whatif t.weft --json --function look_up --faster 50"),
		       "speedup_range");
	cr_assert_gt(json_number_value(json_array_get(range, 1)), 1.3);
	assert_holds(shell_ok("$WEFT whatif t.weft --function look_up --faster 50"),
		     "the throughput");
}

Test(servers, diff_fails_a_slower_server_and_passes_its_fix)
{
	serve("-o quick.weft", 1);
	serve("-o slow.weft", 20);
	assert_number(shell("$WEFT diff quick.weft slow.weft --fail-above 50%%").status != 0, 1);
	assert_number(shell("$WEFT diff slow.weft quick.weft --fail-above 50%%").status, 0);
}

Test(servers, a_slow_request_leaves_a_snapshot)
{
	serve("-o t.weft --snapshot-over 250ms", 10);
	shell_ok("$WEFT verify t*slow-1.weft");
}

Test(servers, an_event_loop_whose_requests_wait_for_a_timer_is_not_saturated)
{
	shell_ok("$PROGRAMS/explain/event_loop ask & " RECORD
		 "$PROGRAMS/explain/event_loop serve && wait $!");
	json_t *report = read_report(), *row = json_array_get(member(report, "requests"), 0);

	assert_number(json_number_at(row, "count"), 40);
	assert_holds(finding_of(report, "request_wait"), "wait for a timer");
	cr_assert_null(strstr(json_dumps(member(report, "findings"), 0), "saturation"));
	assert_holds(shell_ok("$WEFT whatif t.weft --load 8"), "cannot predict");
	assert_holds(shell_ok("$WEFT whatif t.weft --threads event_loop=2"), "cannot predict");
}

Test(servers, a_busy_event_loop_gains_from_a_second_one)
{
	shell_ok("$PROGRAMS/explain/event_loop ask & " RECORD
		 "$PROGRAMS/explain/event_loop work && wait $!");
	json_t *one = shell_json("$WEFT whatif t.weft --json --cores 8"),
	       *two = shell_json("$WEFT whatif t.weft --json --cores 8 --threads event_loop=2");

	assert_at_least(json_number_at(two, "predicted_speedup") /
				json_number_at(one, "predicted_speedup"),
			1.3);
}

Test(servers, a_window_has_the_requests_that_end_in_it_at_their_full_length)
{
	serve("-o t.weft", 0);
	json_t *row = json_array_get(member(read_report(), "requests"), 0);
	double stall = json_number_at(json_array_get(member(row, "slowest"), 0), "time_ns");
	json_t *late = shell_json("$WEFT report --json --from %.0fns t.weft", stall + 200e6);

	assert_number(json_number_at(json_array_get(member(late, "requests"), 0), "count"), 50);
	assert_at_least(json_number_at(json_array_get(member(late, "requests"), 0), "max_ns"),
			250e6);
	assert_holds(shell_ok("$WEFT report --from %.0fns --to %.0fns t.weft", stall + 100e6,
			      stall + 200e6),
		     "Requests with no answer: 1.");
}

Test(servers, a_semaphore_that_is_used_as_a_lock_has_a_holder_and_a_gain)
{
	shell_ok("$PROGRAMS/explain/pooled & " RECORD "$PROGRAMS/explain/pooled 1 && wait $!");

	assert_holds(finding_of(read_report(), "request_wait"), "query_backend");
	assert_gain("--wait sem_wait --remove", 2, 12);
}
