/* All tables but that of the locks. */
#include "report/reading.h"

static struct script *script;
static struct actor *a, *b, *c;

static void three_threads(void)
{
	script = script_new();
	a = script_thread(script, 0, "app", NULL);
	b = script_thread(script, 0, "worker-1", a);
	c = script_thread(script, 0, "worker-12", a);
}

TestSuite(tables, .init = three_threads);

Test(tables, states_add_up_for_threads_pools_and_cores)
{
	script_sleep(b, 10, 40, NULL);
	script_preempted(b, 50, 60);
	script_blocked(c, 20, 70);
	script_exit(c, 80);
	json_t *report = json_report(script, 100, "");
	json_t *pool = json_find(at(report, "pools"), "name", "worker-*");

	expect_number(report, "threads/1/running_ns", 60);
	expect_number(report, "threads/1/preempted_ns", 10);
	expect_number(report, "threads/1/blocked_on/sleep", 30);
	expect_number(report, "threads/2/lifetime_ns", 80);
	expect_number(report, "threads/2/unexplained_ns", 50);
	expect_number(pool, "threads", 2);
	expect_number(pool, "blocked_ns", 80);
	expect_number(report, "totals/running_ns", 190);
	expect_number(report, "parallelism/load_balance/0/balance", 0.75);
	expect_number(report, "parallelism/load_balance/0/tid", b->tid);
	expect_at(report, "cpus/2", "{'host':'host','cpu':2,'busy_ns':30}");
	expect_match(shell_ok("LC_ALL=C $WEFT report t.weft"),
		     "^  worker-\\* x2 +180 ns +#{6}=\\.{5} +50% +6% +44% +unexplained 28%, sleep "
		     "17%$");
}

Test(tables, unnamed_threads_are_pooled_by_their_function)
{
	const char *entries[] = {"reader", "writer", "writer"};
	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
		struct actor actor = {.script = script, .id = 4 + i, .tid = 2000 + i};
		struct event *start = script_event(&actor, 0, EVENT_THREAD_START);
		start->object = a->process;
		start->value = actor.tid;
		start->stack = script_stack(script, entries[i]);
		script_named(&actor, 0, EVENT_THREAD_NAME, "app", 0);
	}
	json_t *pools = at(json_report(script, 100, ""), "pools");

	expect_number(json_find(pools, "label", "writer"), "threads", 2);
	expect_number(json_find(pools, "label", "reader"), "threads", 1);
	expect_number(json_find(pools, "label", "app (main)"), "threads", 1);
}

Test(tables, threads_of_a_runtime_are_pooled_by_what_they_run)
{
	const char *stacks[] = {"produce < std::thread::_M_run",
				"take < consume < std::thread::_M_run",
				"consume < std::thread::_M_run"};
	for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
		struct actor *actor = script_thread(script, 0, "app", a);
		actor->start->stack = script_stack(script, "std::execute_native_thread_routine");
		script_sleep(actor, 10, 20, stacks[i]);
	}
	json_t *pools = at(json_report(script, 100, ""), "pools");

	expect_number(json_find(pools, "label", "consume"), "threads", 2);
	expect_number(json_find(pools, "label", "produce"), "threads", 1);
}

Test(tables, what_was_not_measured_is_null)
{
	script_host(script)->has_switches = script_host(script)->has_samples = false;
	script_run(script)->groups &= ~(GROUP_BIT(GROUP_LOCK) | GROUP_BIT(GROUP_USER));
	struct run_counter cycles = {.name = g_strdup("cycles"), .reason = g_strdup("no PMU here")};
	g_array_append_val(script_run(script)->counters, cycles);
	json_t *report = json_report(script, 100, "");
	const char *paths[] = {"cpus",
			       "locks",
			       "lock_groups",
			       "regions",
			       "values",
			       "marks",
			       "functions",
			       "deadlocks",
			       "slow_allocations",
			       "lock_order_inversions",
			       "run/overhead_ns",
			       "counters/0/total",
			       "threads/0/counters/cycles",
			       "threads/0/allocator",
			       "threads/0/migrations"};

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		expect_at(report, paths[i], "null");
	expect_at(report, "counters/0/available", "false");
	char *text = shell_ok("$WEFT report t.weft");
	expect_match(text, "cycles unavailable: no PMU here");
	expect_match(text, "^Unavailable +locks \\(record with -e default,lock\\)");
	expect_match(text, "per-core view and CPU samples[^;]*doctor");
}

Test(tables, waits_are_grouped_by_call_site_with_their_wakers)
{
	for (int i = 0; i < 2; i++) {
		struct actor *waiter = i ? c : b;
		const char *semaphore = i ? "second" : "first";
		script_call(a, 50 + 20 * i, CALL_sem_post, semaphore, "put q.c:22");
		script_wait(waiter, 10, 50 + 20 * i, CALL_sem_wait, semaphore,
			    "take q.c:40 < worker");
	}
	script_sleep(b, 80, 85, "nap");
	json_t *report = json_report(script, 100, "");

	/* They wait for work, so they come last. */
	expect_at(report, "waits/1/call", "'sem_wait'");
	expect_number(report, "waits/1/count", 2);
	expect_number(report, "waits/1/wait_ns", 100);
	expect_at(report, "waits/1/object", "null");
	expect_at(report, "waits/1/wakers/0/site/function", "'put'");
	expect_at(report, "waits/0/site/function", "'nap'");
	expect_number(report, "slowest_waits/0/wait_ns", 5);
	expect_match(
		shell_ok("$WEFT report t.weft"),
		"sem_wait in take \\(q.c:40\\) < worker +2 +100 ns.*\n.*woken by put \\(q.c:22\\)");
}

Test(tables, a_condition_says_how_long_it_waited_for_its_mutex)
{
	script_condition_wait(a, 10, 110, "ready", "mutex", "consume");
	script_hold(b, 25, 100, "mutex", "produce");
	script_call(b, 30, CALL_pthread_cond_signal, "ready", "produce");
	expect_number(json_report(script, 200, ""), "waits/0/mutex_wait_ns", 70);
	expect_match(shell_ok("$WEFT report t.weft"), "70% was for the mutex");
}

Test(tables, the_last_to_reach_a_barrier_is_named)
{
	script_wait(a, 10, 80, CALL_pthread_barrier_wait, "round", "step");
	script_wait(b, 20, 80, CALL_pthread_barrier_wait, "round", "step");
	script_wait(c, 79, 80, CALL_pthread_barrier_wait, "round", "step");
	expect_match(text_report(script, 100, ""), "worker-12 arrived last");
}

Test(tables, only_the_slowest_waits_are_kept)
{
	for (uint64_t i = 1; i <= 300; i++)
		script_sleep(a, 1000 * i, 1000 * i + i * 11 % 301, NULL);
	json_t *slowest = at(json_report(script, MS, ""), "slowest_waits");

	cr_expect_eq(json_array_size(slowest), 100);
	expect_number(slowest, "0/wait_ns", 300);
	expect_number(slowest, "99/wait_ns", 201);
}

static void begin(struct actor *actor, uint64_t time, const char *name, uint64_t faults)
{
	script_values(actor, time, EVENT_COUNTERS, time, time, faults);
	script_named(actor, time, name ? EVENT_REGION_BEGIN : EVENT_REGION_END, name, 0);
}

static void end(struct actor *actor, uint64_t time, uint64_t faults)
{
	begin(actor, time, NULL, faults);
}

Test(tables, regions_form_a_tree_merged_and_for_each_thread)
{
	script_counter(script, "page-faults");
	for (int i = 0; i < 2; i++) {
		struct actor *actor = i ? c : b;
		begin(actor, 10, "request", 0);
		begin(actor, 12, "parse", 1);
		end(actor, 22, 4);
		begin(actor, 30, "render", 4);
		end(actor, 50 + 10 * i, 4);
		end(actor, 90, 9);
	}
	script_region(a, 0, 5, "parse");
	json_t *report = json_report(script, 100, "");

	expect_at(report, "regions/0/path", "['request']");
	expect_number(report, "regions/0/count", 2);
	expect_number(report, "regions/0/total_ns", 160);
	expect_number(report, "regions/0/self_ns", 90);
	expect_number(report, "regions/0/counters/page-faults", 18);
	expect_at(report, "regions/1/path", "['request','render']");
	expect_number(report, "regions/1/mean_ns", 25);
	expect_number(report, "regions/2/share_of_parent", 0.125);
	expect_at(report, "regions/3/path", "['parse']");
	expect_at(report, "regions/3/counters/page-faults", "null");
	cr_expect_eq(json_array_size(at(report, "thread_regions")), 7);
	expect_number(report, "thread_regions/5/total_ns", 30);
	expect_number(report, "thread_regions/5/tid", c->tid);
	expect_at(shell_json("$WEFT report --json --top 2 t.weft"), "regions/1/path",
		  "['request','render']");
	expect_match(shell_ok("$WEFT report t.weft"), "^    render +2 +50 ns +50 ns +25 ns +31%");
	expect_match(shell_ok("$WEFT report --per-thread t.weft"), "^  worker-12\n    request +1 ");
}

Test(tables, unbalanced_regions_are_warnings)
{
	script_named(a, 10, EVENT_REGION_BEGIN, "open", 0);
	script_exit(a, 50);
	script_event(b, 10, EVENT_REGION_END);
	json_t *report = json_report(script, 100, "");

	expect_number(report, "regions/0/total_ns", 40);
	expect_match(shown(report, "run/warnings"), "unclosed: 1.*Surplus region ends: 1");
}

Test(tables, values_and_marks)
{
	script_named(a, 10, EVENT_VALUE, "depth", 7);
	script_named(b, 20, EVENT_VALUE, "depth", -3);
	script_named(a, 30, EVENT_VALUE, "depth", 2);
	script_named(a, 40, EVENT_MARK, "flush", 0);
	json_t *report = json_report(script, 100, "");

	expect_at(report, "values",
		  "[{'name':'depth','count':3,'first_ns':10,'last_ns':30,'min':-3,'mean':2.0,'max':"
		  "7,'last':2}]");
	expect_at(report, "marks", "[{'name':'flush','count':1,'first_ns':40,'last_ns':40}]");
}

Test(tables, time_that_samples_miss_is_the_kernels)
{
	script_samples(a, 0, 60 * MS, MS, "walk < walk < main");
	script_samples(a, 60 * MS, 70 * MS, MS, "main");
	json_t *functions = at(json_report(script, 100 * MS, "--thread app"), "functions");

	expect_number(json_find(functions, "function", "walk"), "ns", 60 * MS);
	expect_number(json_find(functions, "function", "main"), "ns", 70 * MS);
	expect_number(json_find(functions, "function", "main"), "self_ns", 10 * MS);
	expect_number(json_find(functions, "function", "[kernel]"), "self_ns", 30 * MS);
}

Test(tables, counters_give_ipc_and_multiplexing_is_an_estimate)
{
	script_counter(script, "cpu-cycles:u");
	script_counter(script, "instructions");
	script_values(a, 100 * MS, EVENT_COUNTERS, 100 * MS, 100 * MS, 2000, 100 * MS, 50 * MS,
		      1500);
	script_exit(a, 100 * MS);
	json_t *report = json_report(script, 100 * MS, "--thread app");

	expect_number(report, "threads/0/counters/instructions", 3000);
	expect_number(report, "threads/0/derived/ipc", 1.5);
	expect_at(report, "threads/0/estimated", "['instructions','ipc']");
	expect_match(shell_ok("$WEFT report --thread app t.weft"),
		     "IPC ~1.50, cpu-cycles:u 2,000, instructions ~3,000");
}

Test(tables, the_allocator_by_thread_with_its_slow_calls)
{
	script_run(script)->groups |= GROUP_BIT(GROUP_ALLOC);
	script_call(b, 50, CALL_malloc, NULL, "grow vec.c:9")->value = 30;
	script_values(b, 90, EVENT_ALLOCATOR, 12, 4096, 44);
	script_exit(b, 90);
	json_t *report = json_report(script, 100, "");

	expect_at(report, "threads/1/allocator", "{'calls':12,'bytes':4096,'ns':44}");
	expect_number(report, "slow_allocations/0/ns", 30);
	expect_match(shell_ok("$WEFT report t.weft"), "slow malloc in grow \\(vec.c:9\\)");
}

Test(tables, weft_states_its_own_share)
{
	script_run(script)->overhead_ns = 6;
	script_run(script)->collector_cpu_ns = 50;
	expect_number(json_report(script, 100, ""), "run/overhead_share", 0.02);
	expect_match(shell_ok("$WEFT report t.weft"),
		     "overhead: .*2.0% .* 50 ns in its collector; 19%\\s+together");
	expect_at(shell_json("$WEFT report --json --to 50ns t.weft"), "run/overhead_share", "null");
}

Test(tables, the_critical_path_crosses_to_the_holder)
{
	script_exit(c, 1);
	script_hold(b, 0, 70 * MS, "cache", "rebuild");
	script_samples(b, 0, 70 * MS, MS, "rebuild < worker");
	script_exit(b, 70 * MS);
	script_lock_wait(a, 0, 70 * MS, "cache", "lookup");
	script_release(a, 70 * MS, "cache", NULL);
	script_samples(a, 70 * MS, 100 * MS, MS, "main");
	json_t *report = json_report(script, 100 * MS, "");

	expect_number(report, "critical_path/length_ns", 100 * MS);
	expect_number(report, "critical_path/locks/0/ns", 70 * MS);
	expect_number(json_find(at(report, "critical_path/functions"), "function", "worker"), "ns",
		      70 * MS);
	expect_number(report, "work/cores/1/work_ns", 70 * MS);
	expect_number(report, "parallelism/slices/1/running", 1);
	expect_at(report, "deadlocks", "[]");
	expect_match(shell_ok("$WEFT report t.weft"),
		     "^  holding +cache 70%\n  functions +rebuild 70%, main 30%");
}

Test(tables, a_deadlock_and_an_inversion_name_their_locks)
{
	script_run(script)->groups |= GROUP_BIT(GROUP_ORDER);
	for (int i = 0; i < 2; i++) {
		struct actor *actor = i ? c : b;
		script_hold(actor, 10 + 10 * i, 15 + 10 * i, i ? "y" : "x", "outer");
		script_hold(actor, 11 + 10 * i, 14 + 10 * i, i ? "x" : "y", "inner");
		script_acquire(actor, 50, i ? "right" : "left", "first");
		script_lock_wait(actor, 60, SCRIPT_NEVER, i ? "left" : "right", "second");
	}
	json_t *report = json_report(script, 100, "");

	expect_match(shown(report, "deadlocks/0/locks"), "^\\[('left','right'|'right','left')\\]$");
	expect_match(shown(report, "deadlocks/0/tids"), "^\\[(1001,1002|1002,1001)\\]$");
	expect_at(report, "deadlocks/0/threads/0/held_at/site/function", "'first'");
	expect_match(shown(report, "lock_order_inversions"), "'locks':\\[('x','y'|'y','x')\\]");
	expect_at(report, "findings/0/kind", "'deadlock'");
	expect_match(
		shell_ok("$WEFT report t.weft"),
		"^Deadlock at 60 ns(.*\n)+.*worker-1 took y in inner while it held x from outer");
}
