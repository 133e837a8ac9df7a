/* Each rule of the replay, on a scripted run whose answer can be worked out by hand. */
#include "support/stories.h"

Test(replay, saturated_lock)
{
	struct story story = story_begin(4);
	story_saturated(&story, "cache_lock");
	json_t *answer = whatif("--lock cache_lock --faster 0");
	cr_assert_eq(json_number_at(answer, "replayed_wall_ns"), MS(100));
	cr_assert_eq(json_array_size(json_object_get(answer, "warnings")), 0);
	assert_speedup("--lock cache_lock --faster 50", 2);
	assert_speedup("--function rebuild --faster 75", 4);
	assert_speedup("--lock cache_lock --remove", 2);
	assert_speedup("--cores 64", 1);
	assert_speedup("--lock cache_lock --remove --cores 1", 1);
	assert_speedup("--lock cache_lock --remove --faster 50", 4);
}

Test(replay, threads_share_the_cores)
{
	struct story story = story_begin(1);
	script_preempted(story.b, 0, MS(50));
	story_end(&story, 50, 150);
	assert_speedup("--cores 2", 150 / 100.04);
}

Test(replay, a_quota_is_a_share_of_a_core)
{
	struct story story = story_begin(4);
	script_host(story.script)->cpu_quota = 0.5;
	script_preempted(story.a, 0, MS(300));
	script_preempted(story.b, 0, MS(300));
	story_end(&story, 400, 400);
	cr_assert_float_eq(json_number_at(whatif("--cores 2"), "predicted_speedup"), 4, 0.05);
}

Test(replay, locks_go_by_simulated_arrival)
{
	struct story story = story_begin(4);
	script_hold(story.a, MS(40), MS(50), "lock", "a");
	script_region(story.b, 0, MS(50), "prepare");
	script_hold(story.b, MS(50), MS(60), "lock", "b");
	story_end(&story, 50, 100);
	/* b now comes first, at 10, and ends at 60. In the recorded order it would gain nothing. */
	assert_speedup("--region prepare --faster 80", 100 / 60.0);
}

Test(replay, a_wake_costs_what_it_did_in_the_run)
{
	struct story story = story_begin(4);
	script_hold(story.a, 0, MS(40), "lock", "a");
	script_lock_wait(story.b, MS(1), MS(40.25), "lock", "b");
	script_release(story.b, MS(80.25), "lock", NULL);
	story_end(&story, 40, 80.25);
	/* The wake of b took 250 µs, and so now does that of main. */
	cr_assert_eq(json_number_at(whatif("--cores 4"), "replayed_wall_ns"), MS(80.5));
}

Test(replay, readers_share_and_recursion_is_one_hold)
{
	struct story story = story_begin(4);
	struct actor *both[] = {story.a, story.b};
	for (int i = 0; i < 2; i++) {
		script_call_event(both[i], 0, EVENT_ACQUIRE, CALL_pthread_rwlock_rdlock, "index",
				  "f");
		script_call_event(both[i], MS(500), EVENT_RELEASE, CALL_pthread_rwlock_unlock,
				  "index", NULL);
	}
	script_acquire(story.a, MS(500), "again", "f");
	script_hold(story.a, MS(600), MS(700), "again", "g");
	script_release(story.a, MS(1000), "again", NULL);
	story_end(&story, 1000, 500);
	assert_speedup("--lock index --remove", 1);
	assert_speedup("--lock again --faster 50", 1000 / 750.0);
}

Test(replay, spinning_is_not_work)
{
	struct story story = story_begin(4);
	script_call_event(story.a, 0, EVENT_ACQUIRE, CALL_pthread_spin_lock, "spin", "f");
	script_call_event(story.b, 0, EVENT_WAIT_BEGIN, CALL_pthread_spin_lock, "spin", "f");
	script_call_event(story.a, MS(500), EVENT_RELEASE, CALL_pthread_spin_unlock, "spin", "f");
	script_call_event(story.b, MS(500), EVENT_WAIT_END, CALL_pthread_spin_lock, "spin", NULL);
	script_call_event(story.b, MS(500), EVENT_ACQUIRE, CALL_pthread_spin_lock, "spin", "f")
		->flags = FLAG_WAITED;
	script_call_event(story.b, MS(1000), EVENT_RELEASE, CALL_pthread_spin_unlock, "spin", NULL);
	story_end(&story, 500, 1000);
	assert_speedup("--lock spin --remove", 2);
}

Test(replay, a_consumer_follows_its_producer)
{
	struct story story = story_begin(4);
	story_queue(&story, 10, 2);
	assert_speedup("--function make --faster 50", 202 / 102.0);
	assert_speedup("--function use --faster 50", 202 / 201.0);
	/* Now the items are there before it asks, and its waits are skipped. */
	assert_speedup("--function make --faster 90", 202 / 41.0);
}

Test(replay, a_consumer_that_never_waited_may_have_to)
{
	struct story story = story_begin(4);
	story_queue(&story, 6, 10);
	assert_speedup("--function use --faster 90", 206 / 121.0);
}

Test(replay, timeouts_in_a_loop_are_not_sleeps)
{
	struct story story = story_begin(4);
	script_region(story.a, 0, MS(100), "load");
	script_call(story.a, MS(100), CALL_pthread_cond_signal, "ready", "a");
	script_acquire(story.b, 0, "lock", "b");
	for (int turn = 0; turn < 4; turn++) {
		struct event *ending;
		uint64_t begin = MS(30 * turn), end = MS(MIN(30 * turn + 30, 100));
		script_call_event(story.b, begin, EVENT_RELEASE, CALL_pthread_cond_timedwait,
				  "lock", NULL);
		script_wait_ending(story.b, begin, end, CALL_pthread_cond_timedwait, "ready", "b",
				   &ending);
		ending->result = turn < 3 ? RESULT_TIMED_OUT : RESULT_OK;
		script_call_event(story.b, end, EVENT_ACQUIRE, CALL_pthread_cond_timedwait, "lock",
				  "b");
	}
	script_release(story.b, MS(100), "lock", NULL);
	story_end(&story, 100, 110);
	assert_speedup("--region load --faster 90", 110 / 20.0);
}

static void assert_wake_is_followed(enum call wake, enum call wait)
{
	struct story story = story_begin(4);
	script_region(story.a, 0, MS(80), "load");
	script_call(story.a, MS(80), wake, "object", "a")->value = 1;
	script_wait(story.b, MS(1), MS(80), wait, "object", "b");
	story_end(&story, 80, 100);
	assert_speedup("--region load --faster 50", 100 / 60.0);
}

Test(replay, semaphores)
{
	assert_wake_is_followed(CALL_sem_post, CALL_sem_wait);
}

Test(replay, once)
{
	assert_wake_is_followed(CALL_pthread_once, CALL_pthread_once);
}

Test(replay, futexes)
{
	assert_wake_is_followed(CALL_futex_wake, CALL_futex_wait);
	assert_speedup("--lock object --remove", 100 / 80.0);
}

Test(replay, a_main_thread_that_only_waits_gets_no_share_of_the_work)
{
	struct script *script = script_new();
	struct story story = {script, script_thread(script, 0, "app", NULL)};

	story.a = script_thread(script, 0, "app", story.main);
	story.b = script_thread(script, 0, "app", story.main);
	story_end(&story, 50, 100);
	assert_speedup("--balance app", 100 / 75.0);
}

/* The main thread works until it joins. */
static void write_namesakes(double start, double main_until, double a_end, double b_end)
{
	struct script *script = script_new();
	struct actor *main = script_thread(script, 0, "app", NULL);
	struct actor *a = script_thread(script, MS(start), "app", main);
	struct actor *b = script_thread(script, MS(start), "app", main);

	script_exit(a, MS(a_end));
	script_exit(b, MS(b_end));
	script_join(main, MS(main_until), MS(b_end), b);
	script_exit(main, MS(b_end));
	script_write(script, MS(b_end), "t.weft");
}

Test(replay, a_main_thread_that_does_a_little_of_the_work_gets_its_share)
{
	write_namesakes(0, 30, 300, 300);
	assert_speedup("--balance app --cores 4", 300 / 210.0);
}

Test(replay, what_a_main_thread_does_before_the_pool_starts_is_no_help)
{
	write_namesakes(50, 50.1, 50.01, 350);
	assert_speedup("--balance app --cores 4", 350 / 200.0);
}

Test(replay, barriers)
{
	struct story story = story_begin(4);
	story_uneven_barrier(&story);
	assert_speedup("--function border --faster 50", 1.5);
	assert_speedup("--balance round_end", 1.5);
	assert_speedup("--cores 1", 0.75);
}

Test(replay, declared_dependencies)
{
	struct story story = story_begin(4);
	script_task_depends(story.main, 0, 2, 1);
	script_task(story.a, 0, MS(500), 1, "first");
	script_region(story.b, 0, MS(500), "other");
	script_task(story.b, MS(500), MS(1000), 2, "second");
	story_end(&story, 500, 1000);
	assert_speedup("--region other --faster 90", 1);
}

Test(replay, a_child_process)
{
	struct script *script = script_new();
	struct actor *parent = script_thread(script, 0, "make", NULL);
	struct actor *child = script_process(script, MS(200), "cc", parent);
	struct event *ending;
	script_region(child, MS(200), MS(1000), "compile");
	script_exit(child, MS(1000));
	script_wait_ending(parent, MS(200), MS(1000), CALL_waitpid, NULL, "run", &ending);
	ending->other = child->id;
	script_exit(parent, MS(1000));
	script_write(script, MS(1000), "t.weft");
	assert_speedup("--region compile --faster 50", 1000 / 600.0);
}

Test(replay, pauses_shrink_with_what_they_are_in)
{
	struct story story = story_begin(4);
	script_acquire(story.a, 0, "lock", "save");
	script_sleep(story.a, 0, MS(400), "save");
	script_release(story.a, MS(400), "lock", NULL);
	script_wait(story.a, MS(400), MS(600), CALL_fsync, NULL, "commit < main");
	script_blocked(story.a, MS(600), MS(700));
	story_end(&story, 1000, 1);
	assert_speedup("--lock lock --faster 50", 1000 / 800.0);
	assert_speedup("--function commit --faster 50", 1000 / 900.0);
	assert_speedup("--cores 8", 1);
}

Test(replay, a_ticker_does_not_pin_its_join)
{
	struct story story = story_begin(4);
	script_region(story.a, 0, MS(999), "work");
	for (int tick = 0; tick < 100; tick++)
		script_sleep(story.b, MS(10 * tick), MS(10 * tick + 10), "tick");
	story_end(&story, 999, 1000);
	assert_speedup("--region work --faster 50", 1000 / 500.5);
}

Test(replay, polling_for_a_thread_does_not_pin_the_run)
{
	struct script *script = script_new();
	struct actor *main = script_thread(script, 0, "main", NULL);
	struct actor *worker = script_thread(script, 0, "worker", main);
	script_region(worker, 0, MS(995), "work");
	script_exit(worker, MS(995));
	for (int turn = 0; turn < 100; turn++)
		script_sleep(main, MS(10 * turn), MS(10 * turn + 10), "poll_flag");
	script_join(main, MS(1000), MS(1000), worker);
	script_exit(main, MS(1000));
	script_write(script, MS(1000), "t.weft");
	assert_speedup("--region work --faster 50", 2);
}

Test(replay, a_stall_is_broken)
{
	/* Main joins while it holds the lock. Made faster, it takes the lock before the worker. */
	struct script *script = script_new();
	struct actor *main = script_thread(script, 0, "main", NULL);
	struct actor *worker = script_thread(script, 0, "worker", main);
	script_hold(worker, MS(400), MS(500), "lock", "worker");
	script_exit(worker, MS(700));
	script_region(main, 0, MS(600), "setup");
	script_acquire(main, MS(600), "lock", "main");
	script_join(main, MS(600), MS(700), worker);
	script_release(main, MS(700), "lock", NULL);
	script_exit(main, MS(700));
	script_write(script, MS(700), "t.weft");
	assert_speedup("--region setup --faster 50", 1);
}

Test(replay, samples_are_pooled_over_short_bursts)
{
	/* Only one burst in five holds a sample, but all five are the same function. */
	struct story story = story_begin(4);
	for (int i = 0; i < 2500; i++) {
		script_hold(story.a, MS(0.4 * i), MS(0.4 * i + 0.2), "lock", "update");
		if (i % 5 == 0) {
			script_samples(story.a, MS(0.4 * i), MS(0.4 * i + 0.1), MS(0.1),
				       "inside < update");
			script_samples(story.a, MS(0.4 * i + 0.2), MS(0.4 * i + 0.3), MS(0.1),
				       "outside");
		}
	}
	story_end(&story, 1000, 1);
	assert_speedup("--function inside --faster 50", 1000 / 750.0);
}

Test(replay, a_pool_shares_its_jobs_anew)
{
	/* An unfair lock gave 90 of the 100 jobs to one worker. */
	struct script *script = script_new();
	struct story story = {.script = script, .main = script_thread(script, 0, "main", NULL)};
	struct actor **workers[] = {&story.a, &story.b};
	for (int i = 0; i < 2; i++) {
		*workers[i] = script_thread(script, 0, "worker", story.main);
		(*workers[i])->start->stack = script_stack(script, "worker");
	}
	for (int job = 0; job < 100; job++) {
		struct actor *worker = job % 10 == 9 ? story.b : story.a;
		if (job % 10 == 9 || (job && job % 10 == 0))
			script_lock_wait(worker, MS(job % 10 ? job - 9 : job - 1), MS(job), "jobs",
					 "f");
		else
			script_acquire(worker, MS(job), "jobs", "f");
		script_release(worker, MS(job + 1), "jobs", NULL);
	}
	story_end(&story, 99, 100);
	assert_speedup("--lock jobs --remove", 2);
}

Test(replay, a_yield_loop_waits_for_the_only_thread_at_work)
{
	struct story story = story_begin(4);
	script_region(story.a, 0, MS(800), "load");
	script_sleep(story.a, MS(800), MS(810), "rest");
	for (int turn = 0; turn < 800; turn++) {
		script_call_event(story.b, MS(turn), EVENT_WAIT_BEGIN, CALL_sched_yield, NULL,
				  "spin");
		script_call_event(story.b, MS(turn + 1), EVENT_WAIT_END, CALL_sched_yield, NULL,
				  NULL);
	}
	story_end(&story, 810, 1000);
	assert_speedup("--region load --faster 50", 1000 / 600.0);
	/* The loop needs no core. */
	assert_speedup("--cores 1", 1);
}
