#include "analysis/critical_path.h"
#include "analysis/parallelism.h"
#include "support/assertions.h"
#include "support/script.h"

#include <string.h>

static struct script *s;
static struct actor *a, *b, *c;
static struct critical_path *path;
static GString *pieces; /* "a:running:0-10 ..." */

static void three_threads(void)
{
	s = script_new();
	a = script_thread(s, 0, "a", NULL);
	b = script_thread(s, 0, "b", a);
	c = script_thread(s, 0, "c", a);
}

TestSuite(critical_path, .init = three_threads);
TestSuite(parallelism, .init = three_threads);

static void walk(uint64_t end, struct timeline_filter filter)
{
	struct trace *trace = script_open(s, end);
	struct path_finder *finder = path_finder_new(trace, &filter);
	struct timeline_observer observer = path_finder_observer(finder);
	struct timeline_totals totals;

	timeline_replay(trace, &filter, &observer, 1, &totals);
	path = path_finder_finish(finder, &totals);
	pieces = g_string_new(NULL);
	for (guint i = 0; i < path->pieces->len; i++) {
		const struct path_piece *piece = &g_array_index(path->pieces, struct path_piece, i);
		g_string_append_printf(
			pieces, "%s%c:%s%s:%d-%d", i ? " " : "",
			piece->thread_index == NO_THREAD ? '-' : 'a' + (int)piece->thread_index,
			path_activity_name(piece->activity), piece->lock ? "+lock" : "",
			(int)piece->begin, (int)piece->end);
	}
}

#define assert_pieces(expected) cr_assert_str_eq(pieces->str, expected, "it is %s", pieces->str)

static struct path_function function(const char *name)
{
	for (guint i = 0; i < path->functions->len; i++)
		if (!strcmp(g_array_index(path->functions, struct path_function, i).function, name))
			return g_array_index(path->functions, struct path_function, i);
	return (struct path_function){0};
}

static void a_waits_for_bs_lock(void)
{
	script_hold(b, 10, 70, "lock", "rebuild");
	script_exit(b, 80);
	script_lock_wait(a, 20, 75, "lock", "lookup");
	script_release(a, 80, "lock", NULL);
	script_wait(c, 5, SCRIPT_NEVER, CALL_pthread_cond_wait, "idle", NULL);
	walk(100, TIMELINE_EVERYTHING);
	assert_pieces("b:running:0-10 b:running+lock:10-70 a:preempted:70-75 a:running:75-100");
}

Test(critical_path, crosses_to_a_locks_holder)
{
	a_waits_for_bs_lock();
	const struct path_lock *lock = &g_array_index(path->locks, struct path_lock, 0);
	const struct path_holder *holder = &g_array_index(lock->holders, struct path_holder, 0);

	assert_number(lock->ns, 65);
	assert_number(lock->contended_ns, 60);
	assert_number(lock->handover_ns, 5);
	assert_number(holder->stack, script_stack(s, "rebuild"));
	assert_number(holder->ns, 60);
	cr_assert_str_eq(g_array_index(path->threads, struct path_thread, 0).name, "b");
	assert_number(g_array_index(path->threads, struct path_thread, 0).ns, 70);
}

Test(critical_path, needs_neither_switches_nor_samples)
{
	script_host(s)->has_switches = script_host(s)->has_samples = false;
	a_waits_for_bs_lock();
	cr_assert_null(path->functions);
}

Test(critical_path, crosses_fork_and_waitpid)
{
	script_exit(b, 1);
	script_exit(c, 1);
	struct actor *child = script_process(s, 20, "d", a);
	script_sleep(child, 30, 50, NULL);
	script_wait(child, 50, 60, CALL_read, NULL, NULL);
	script_exit(child, 80);
	script_join(a, 25, 80, child);
	walk(100, TIMELINE_EVERYTHING);
	assert_pieces("a:running:0-20 d:running:20-30 d:sleep:30-50 d:io:50-60 d:running:60-80 "
		      "a:running:80-100");
}

Test(critical_path, ignores_a_long_wait_that_did_not_matter)
{
	script_hold(b, 1, 50, "lock", NULL);
	script_lock_wait(c, 2, 50, "lock", NULL);
	script_exit(b, 55);
	script_exit(c, 60);
	script_join(a, 90, 90, c);
	walk(100, TIMELINE_EVERYTHING);
	assert_pieces("a:running:0-100");
	assert_number(path->locks->len, 0);
}

Test(critical_path, follows_the_mutex_after_a_signal)
{
	script_hold(c, 25, 60, "mutex", NULL);
	script_condition_wait(a, 10, 60, "ready", "mutex", NULL);
	script_call(b, 30, CALL_pthread_cond_signal, "ready", NULL);
	walk(100, TIMELINE_EVERYTHING);
	assert_pieces("c:running:0-25 c:running+lock:25-60 a:running:60-100");
}

Test(critical_path, tells_timeouts_unknown_causes_and_gaps_apart)
{
	struct event *end;
	script_wait_ending(a, 10, 30, CALL_sem_timedwait, "sem", NULL, &end)->value = 20;
	end->result = RESULT_TIMED_OUT;
	script_blocked(a, 30, 50);
	script_gap(s, 60, 80);
	walk(100, TIMELINE_EVERYTHING);
	assert_pieces("a:running:0-10 a:sleep:10-30 a:unknown:30-50 a:running:50-60 a:paused:60-80 "
		      "a:running:80-100");
	assert_number(function(PATH_NO_KNOWN_CAUSE).self_ns, 20);
}

Test(critical_path, ends_in_a_selected_thread_and_passes_through_any)
{
	script_call(b, 50, CALL_sem_post, "sem", NULL);
	script_wait(c, 10, 50, CALL_sem_wait, "sem", NULL);
	walk(100, (struct timeline_filter){20, 90, "c"});
	assert_pieces("b:running:20-50 c:running:50-90");
}

Test(critical_path, follows_declared_dependencies)
{
	script_task_depends(a, 1, 3, 1);
	script_task_depends(a, 1, 3, 2);
	script_task(b, 2, 60, 1, "slow");
	script_task(c, 2, 20, 2, "quick");
	script_task(a, 62, 100, 3, "last");
	walk(100, TIMELINE_EVERYTHING);
	assert_pieces("b:running:0-60 a:running:60-100");
}

Test(critical_path, a_dependency_that_was_met_in_time_is_not_on_it)
{
	script_task_depends(a, 1, 3, 1);
	script_task(b, 2, 30, 1, "early");
	script_task(a, 2, 60, 2, "busy");
	script_task(a, 60, 100, 3, "last");
	walk(100, TIMELINE_EVERYTHING);
	assert_pieces("a:running:0-100");
}

Test(critical_path, is_filled_with_samples)
{
	script_samples(b, 0, 40, 10, "inner < outer < outer < work");
	script_samples(b, 40, 50, 10, "outer < work");
	script_sleep(b, 60, 70, "nap < work");
	script_call(b, 70, CALL_sem_post, "sem", NULL);
	script_samples(b, 70, 100, 10, "afterwards < work");
	script_samples(c, 0, 100, 10, "bystander");
	script_wait(a, 0, 80, CALL_sem_wait, "sem", NULL);
	script_samples(a, 80, 100, 10, "main");
	walk(100, TIMELINE_EVERYTHING);

	assert_number(function("inner").self_ns, 40);
	assert_number(function("outer").ns, 50);
	assert_number(function("outer").self_ns, 10);
	assert_number(function("work").ns, 60);
	assert_number(function("work").running_ns, 50);
	assert_number(function("nap").self_ns, 10);
	assert_number(function("main").ns, 20);
	assert_number(function(PATH_KERNEL).self_ns, 10);
	assert_number(function(PATH_WAITING_FOR_CORE).self_ns, 10);
	assert_number(function("afterwards").ns + function("bystander").ns, 0);
}

Test(critical_path, a_function_includes_the_time_that_it_was_preempted)
{
	script_samples(a, 0, 20, 10, "before < main");
	script_preempted(a, 25, 65);
	script_samples(a, 60, 100, 10, "serial < main");
	walk(100, TIMELINE_EVERYTHING);

	assert_number(function("serial").ns, 80);
	assert_number(function("serial").self_ns, 40);
	assert_number(function("serial").running_ns, 40);
	assert_number(function("before").ns, 20);
	assert_number(function(PATH_WAITING_FOR_CORE).self_ns, 40);
}

Test(parallelism, over_time)
{
	script_exit(script_thread(s, 0, "short", a), 20);
	script_thread(s, 0, "long", a);
	script_lock_wait(a, 0, SCRIPT_NEVER, "lock", NULL);
	script_preempted(b, 0, SCRIPT_NEVER);
	script_exit(c, 0);

	struct trace *trace = script_open(s, 100);
	struct parallelism_meter *meter = parallelism_meter_new(trace, &TIMELINE_EVERYTHING, 2);
	struct timeline_observer observer = parallelism_meter_observer(meter);
	struct timeline_totals totals;
	timeline_replay(trace, &TIMELINE_EVERYTHING, &observer, 1, &totals);
	struct parallelism *result = parallelism_meter_finish(meter, &totals);
	const struct parallelism_slice *slices = (void *)result->slices->data;

	cr_assert_float_eq(result->average, 1.2, 1e-9);
	cr_assert_float_eq(result->average_runnable, 2.2, 1e-9);
	assert_number(result->slices->len, 2);
	assert_number(slices[0].state_ns[STATE_RUNNING], 70);
	assert_number(slices[1].state_ns[STATE_RUNNING], 50);
	assert_number(slices[1].state_ns[STATE_BLOCKED], 50);
	parallelism_free(result);
}
