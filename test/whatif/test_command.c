/* What `weft whatif` accepts, refuses and warns of. */
#include "support/stories.h"

#include "analysis/change_names.h"
#include "analysis/whatif/predictor.h"
#include "support/assertions.h"

#include <math.h>
#include <string.h>

static void assert_refused(const char *flags, const char *message)
{
	struct outcome outcome = shell("$WEFT whatif t.weft %s", flags);
	cr_assert_eq(outcome.status, 2, "%s: status %d", flags, outcome.status);
	cr_assert(strstr(outcome.err, message), "%s: %s", flags, outcome.err);
	cr_assert_str_empty(outcome.out);
}

Test(command, refuses_what_makes_no_sense)
{
	struct story story = story_begin(4);
	script_region(story.main, 0, 0, "startup");
	story_saturated(&story, "cache_lock");
	assert_refused("", "say what to change");
	assert_refused("--cores 0", "from 1");
	assert_refused("--cores two", "whole number");
	assert_refused("--cores 2 --cores 3", "only once");
	assert_refused("--lock cache_lock", "--faster PERCENT or --remove");
	assert_refused("--function rebuild --remove", "--remove needs --lock");
	assert_refused("--faster 50", "--faster needs");
	assert_refused("--lock cache_lock --faster 150", "from 0 to 100");
	assert_refused("--lock cache_lock --faster nan", "from 0 to 100");
	assert_refused("--lock cache_lock --faster 2x", "half as long");
	assert_refused("--lock cahce_lock --remove", "\"cache_lock\"");
	assert_refused("--lock 99 --remove", "id 99");
	assert_refused("--lock '' --remove", "no lock");
	assert_refused("--function rebiuld --faster 5", "\"rebuild\"");
	assert_refused("--region start --faster 5", "\"startup\"");
	assert_refused("--balance cache_lock", "is a mutex");
	cr_assert_eq(shell("$WEFT whatif missing.weft --cores 2").status, 1);
}

Test(command, takes_input_as_people_type_it)
{
	struct story story = story_begin(4);
	story_saturated(&story, "shards+0x40");
	assert_speedup("--lock shards+0x40 --faster 50%", 2);
	assert_speedup("--lock shards --faster '50 %'", 2);
	assert_speedup("--lock 'shards[]' --faster 50.0", 2);
	assert_speedup("--lock 1 --faster 50", 2);
	cr_assert_str_eq(shell_ok("$WEFT whatif --lock shards --faster 50"),
			 "If the critical sections of shards take 50% less time:\n"
			 "  about 2.00× faster: 50.0 ms instead of 100 ms\n"
			 "  The real speed-up should lie between 1.87× and 2.14×.\n");
}

Test(command, function_names)
{
	cr_assert(names_function_matches("parse.part.0", "parse"));
	cr_assert(names_function_matches("json::Reader::parse(char const*)", "parse"));
	cr_assert(names_function_matches("json::Reader::parse(char const*)", "Reader::parse"));
	cr_assert(names_function_matches("(anonymous namespace)::parse(int)", "parse"));
	cr_assert(names_function_matches("void Tree<int>::walk<bool>(bool)", "walk"));
	cr_assert_not(names_function_matches("parse_all", "parse"));
	cr_assert_not(names_function_matches("reparse", "parse"));
	cr_assert_not(names_function_matches("run(json::parse)", "parse"));
	cr_assert_not(names_function_matches("json::parse()", "json"));
}

Test(command, a_run_of_fixed_length_gains_work_and_says_so)
{
	struct story story = story_begin(4);
	script_sleep(story.a, 0, MS(1000), "run_for_a_second");
	script_region(story.b, 0, MS(1000), "work");
	story_end(&story, 1000, 1000);
	const char *text = shell_ok("$WEFT whatif t.weft --region work --faster 50");
	cr_assert(strstr(text, "2.00× the work done, in the same 1.00 s"), "%s", text);
	cr_assert(strstr(text, "A timer sets this run's length"), "%s", text);
}

Test(command, warns_when_the_replay_misses)
{
	struct story story = story_begin(4);
	script_preempted(story.a, 0, MS(500));
	story_end(&story, 1000, 1);
	cr_assert(has_warning(whatif("--cores 2"), "far from its recorded length"));
}

Test(command, warns_of_lost_and_counted_events)
{
	struct story story = story_begin(4);
	script_event(story.a, MS(1), EVENT_LOST)->value = 7;
	script_hold(story.a, MS(10), MS(10.001), "hot", "f")->flags = FLAG_SAMPLED;
	script_call_event(story.a, MS(1000), EVENT_COUNT, CALL_pthread_mutex_lock, "hot", NULL)
		->value = 500000;
	story_end(&story, 1000, 1);
	json_t *answer = whatif("--lock hot --faster 50");
	cr_assert(has_warning(answer, "7 events were lost"));
	cr_assert(strstr(json_dumps(member(answer, "assumptions"), 0), "only counted"));
	assert_speedup("--lock hot --faster 50", 1000 / 750.0);
}

Test(command, warns_without_samples)
{
	struct story story = story_begin(4);
	script_host(story.script)->has_samples = false;
	script_hold(story.a, 0, MS(10), "lock", "rebuild");
	story_end(&story, 10, 10);
	cr_assert(has_warning(whatif("--function rebuild --faster 50"), "no CPU samples"));
}

Test(model, is_simulated_in_windows_past_its_limit)
{
	struct story story = story_begin(4);
	for (int i = 0; i < 5000; i++)
		script_hold(i % 2 ? story.a : story.b, MS(i), MS(i + 1), "lock", "f");
	script_region(story.a, MS(5000), MS(10000), "late");
	story_end(&story, 10000, 5000);
	struct change change = {.region = "late", .saving = 0.5};
	g_auto(Prediction) prediction =
		story_predict(&change, (struct predictor_options){.step_limit = 2000});
	cr_assert(caveats_have(prediction.assumptions, CAVEAT_WINDOWS));
	cr_assert_float_eq(prediction.speedup, 10 / 7.5, 0.05);
}

Test(model, a_private_lock_is_only_work)
{
	struct story story = story_begin(4);
	for (int i = 0; i < 100000; i++)
		script_hold(story.a, MS(i), MS(i + 0.5), "own", "f");
	story_end(&story, 100000, 1);

	assert_speedup("--lock own --faster 50", 100 / 75.0);
}

/* Whatever a trace holds, in whatever order, a replay ends and gives a finite answer. */
Test(model, survives_nonsense)
{
	static const enum event_kind kinds[] = {
		EVENT_ACQUIRE,    EVENT_RELEASE,      EVENT_WAIT_BEGIN, EVENT_WAIT_END,
		EVENT_CALL,       EVENT_COUNT,        EVENT_SAMPLE,     EVENT_TASK_BEGIN,
		EVENT_TASK_END,   EVENT_REGION_BEGIN, EVENT_REGION_END, EVENT_LOST,
		EVENT_SWITCH_OUT, EVENT_SWITCH_IN,    EVENT_ACQUIRE,    EVENT_WAIT_BEGIN};
	static const enum call calls[] = {CALL_pthread_mutex_lock,
					  CALL_pthread_rwlock_rdlock,
					  CALL_pthread_spin_lock,
					  CALL_pthread_cond_wait,
					  CALL_pthread_cond_signal,
					  CALL_pthread_barrier_wait,
					  CALL_pthread_barrier_init,
					  CALL_sem_wait,
					  CALL_sem_post,
					  CALL_futex_wait,
					  CALL_futex_wake,
					  CALL_pthread_join,
					  CALL_sched_yield,
					  CALL_nanosleep,
					  CALL_sem_init};
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
#define PICK(count) g_rand_int_range(random, 0, (int)(count))
	for (int round = 0; round < 30; round++) {
		struct story story = story_begin(1 + PICK(4));
		struct actor *actors[] = {story.main, story.a, story.b};
		const char *objects[] = {"x", "y", "z", NULL}, *stacks[] = {"f < g", "g", NULL};
		script_object(story.script, "x", OBJECT_MUTEX);
		script_stack(story.script, "f");
		for (int i = 0; i < 400; i++) {
			enum event_kind kind = kinds[PICK(G_N_ELEMENTS(kinds))];
			struct event *event =
				script_event(actors[PICK(3)], MS(0.01 * PICK(900)), kind);
			const char *object = objects[PICK(4)];
			event->call = calls[PICK(G_N_ELEMENTS(calls))];
			if (object && event_kind_info(kind)->object == REFERS_OBJECT)
				event->object = script_object(story.script, object,
							      call_info(event->call)->object_kind);
			event->stack = script_stack(story.script, stacks[PICK(3)]);
			event->other = PICK(2);
			event->value = PICK(4);
			event->flags = PICK(4) ? 0 : PICK(8);
			event->result = PICK(4) ? RESULT_OK : PICK(RESULT_FAILED);
		}
		story_end(&story, 10, 10);
		double speedup = json_number_at(
			whatif("--lock x --function f --faster 50 --cores 3"), "predicted_speedup");
		cr_assert(isfinite(speedup) && speedup > 0, "round %d: %g", round, speedup);
		shell_ok("$WEFT report t.weft");
	}
}
