#include "live/drive.h"

#include <criterion/criterion.h>
#include <string.h>

static json_t *lines_of(const char *file)
{
	return shell_json("echo \"[$(paste -sd, %s)]\"", file);
}

static json_t *thread_in(json_t *line, const char *name)
{
	return json_find(json_object_get(line, "threads"), "name", name);
}

Test(top, each_line_is_its_interval_alone_in_every_process)
{
	shell_ok(SCENARIO("start; say fork; await grep -q reader /proc/$answer/comm; say hog; say "
			  "starve; say spin; sleep 0.1;"
			  "$WEFT top $pid --json --interval 0.1 --count 3 > lines; finish"));
	json_t *lines = lines_of("lines"), *line;
	size_t i;
	cr_assert_eq(json_array_size(lines), 3);
	json_array_foreach(lines, i, line)
	{
		double interval = json_number_at(line, "interval_ns");
		json_t *lock = json_array_get(json_object_get(line, "locks"), 0);
		json_t *spinner = thread_in(line, "spinner");

		if (i > 0)
			cr_expect_float_eq(json_number_at(json_array_get(lines, i - 1), "time_ns") +
						   interval,
					   json_number_at(line, "time_ns"), 1);
		cr_expect_eq(json_number_at(spinner, "lifetime_ns"), interval);
		cr_expect_str_eq(json_string_value(json_object_get(lock, "name")), "hot_lock");
		cr_expect_eq(json_number_at(lock, "wait_ns"), interval);
		cr_expect_str_eq(blamed_function(lock), "hog");
		cr_expect_neq(json_number_at(thread_in(line, "reader"), "pid"),
			      json_number_at(spinner, "pid"));
		if (i == 2) {
			cr_expect_geq(json_number_at(thread_in(line, "waiter"), "blocked_ns"),
				      0.9 * interval);
			cr_expect_geq(json_number_at(spinner, "running_ns") +
					      json_number_at(spinner, "preempted_ns"),
				      0.8 * interval);
		}
	}
}

Test(top, intervals_add_up_exactly_and_it_ends_with_the_program)
{
	shell_ok(SCENARIO("start; say second 1000; : > lines; $WEFT top $pid --json --interval "
			  "20ms > lines 3>&- &"
			  "await has_lines lines 1; say first 3000000; await has_lines lines "
			  "$(($(wc -l < lines) + 3));"
			  "finish; wait $!"));
	json_t *lines = lines_of("lines"), *line;
	double total = 0;
	size_t i;
	json_array_foreach(lines, i, line)
	{
		total += acquisitions_of(line, "first_lock");
		cr_expect_eq(acquisitions_of(line, "second_lock"), 0);
	}
	cr_expect_eq(total, 3000000, "%.0f", total);
	cr_expect_eq(acquisitions_of(json_array_get(lines, i - 1), "first_lock"), 0);
}

Test(top, works_where_perf_is_denied)
{
	json_t *line = shell_json(
		SCENARIO("launcher=$PROGRAMS/cli/without_perf start; say hog; say starve;"
			 "$WEFT top $pid --json -d 0.05 -n 2 | tail -n 1; finish"));
	cr_expect(json_is_null(json_object_get(line, "cpus")));
	cr_expect_geq(json_number_at(thread_in(line, "waiter"), "blocked_ns"),
		      0.9 * json_number_at(line, "interval_ns"));
}

Test(top, waits_for_a_recording_that_is_only_starting)
{
	json_t *line = shell_json(
		"(sleep 0.05; exec $WEFT record -q -o t.weft -- sleep 100) > /dev/null &"
		"$WEFT top $! --json -d 0.02 -n 1; status=$?; kill $!; wait; exit $status");
	cr_expect_gt(json_number_at(line, "interval_ns"), 0);
}

Test(top, names_a_deadlock_that_is_older_than_the_interval)
{
	const char *text =
		shell_ok(SCENARIO("start; say deadlock; $WEFT top $pid --json -d 0.02 -n 1 > lines;"
				  "$WEFT top $pid -d 0.02 -n 1; finish"));
	json_t *deadlocks = json_object_get(json_array_get(lines_of("lines"), 0), "deadlocks");
	cr_assert_eq(json_array_size(deadlocks), 1);
	cr_expect_eq(json_array_size(json_object_get(json_array_get(deadlocks, 0), "tids")), 2);
	cr_expect(strstr(text, "DEADLOCK") && strstr(text, "left wants right_fork") &&
			  strstr(text, "dine"),
		  "%s", text);
	cr_expect_null(strchr(text, '\033'));
}

Test(top, a_stopped_viewer_does_not_hold_up_the_recording)
{
	shell_ok(SCENARIO("start WEFT_DETAIL=all WEFT_BUFFER=64k; : > lines; $WEFT top $pid --json "
			  "-d 20ms > lines 3>&- &"
			  "await has_lines lines 1; kill -STOP $!; trap \"kill -KILL $!\" EXIT; "
			  "say first 200000; finish"));
	cr_expect_eq(acquisitions_of(shell_json("$WEFT report --json t.weft"), "first_lock"),
		     200000);
}

Test(top, sorts_resizes_and_quits_in_a_real_terminal)
{
	if (shell("tmux -V").status != 0)
		cr_skip_test("tmux is not installed");
	const char *status = shell_ok(SCENARIO(
		"start; say hog; say starve; open_terminal 100 24 \"$WEFT top $pid -d 0.05\";"
		"await shows 'waiter[^|]*100%[^|]*LL.*hot_lock[^|]*hog';"
		"terminal send-keys L; await shows 'LOCKv[^|]*\\|[^|]*waiter';"
		"terminal send-keys N R; await shows 'TIDv';"
		"terminal resize-window -x 12 -y 3; await shows '^puppet[^|]*\\|[^|]*\\|[^|]*\\|$';"
		"terminal resize-window -x 140 -y 30; await shows 'waiter[^|]{100,}L\\|';"
		"$WEFT ctl $pid pause; await shows PAUSED;"
		"terminal send-keys h; await shows 'reverse the order';"
		"terminal send-keys q; await shows 'left top'; cat status; finish"));
	cr_expect_str_eq(status, "0\n");
}
