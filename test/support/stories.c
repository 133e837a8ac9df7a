#include "support/stories.h"

#include <string.h>

struct story story_begin(unsigned cores)
{
	struct story story = {.script = script_new()};
	script_host(story.script)->usable_cpus = cores;
	script_run(story.script)->sample_hz = 1000;
	story.main = script_thread(story.script, 0, "main", NULL);
	story.a = script_thread(story.script, 0, "a", story.main);
	story.b = script_thread(story.script, 0, "b", story.main);
	return story;
}

void story_end(struct story *story, double a_end, double b_end)
{
	uint64_t end = MS(MAX(a_end, b_end));
	script_exit(story->a, MS(a_end));
	script_exit(story->b, MS(b_end));
	script_join(story->main, 0, MS(a_end), story->a);
	script_join(story->main, MS(a_end), end, story->b);
	script_exit(story->main, end);
	script_write(story->script, end, "t.weft");
}

void story_samples(struct actor *actor, double begin, double end, const char *stack)
{
	for (uint64_t at = MS(begin); at < MS(end); at += MS(1)) {
		struct event *sample = script_event(actor, at + MS(0.5), EVENT_SAMPLE);
		sample->stack = script_stack(actor->script, stack);
		sample->value = MS(1);
	}
}

void story_saturated(struct story *story, const char *lock)
{
	const char *stack = "rebuild cache.c:88 < worker cache.c:120";
	for (int turn = 0; turn < 10; turn++) {
		struct actor *actor = turn % 2 ? story->b : story->a;
		if (turn)
			script_lock_wait(actor, MS(10 * turn - 10), MS(10 * turn), lock, stack);
		else
			script_acquire(actor, 0, lock, stack);
		story_samples(actor, 10 * turn, 10 * turn + 10, stack);
		script_release(actor, MS(10 * turn + 10), lock, stack);
	}
	story_end(story, 90, 100);
}

void story_queue(struct story *story, double make_ms, double use_ms)
{
	/* The consumer starts late enough to find the first item there, unless it is the faster. */
	double free_at = use_ms > make_ms ? make_ms : 0;
	if (free_at)
		script_preempted(story->b, 0, MS(free_at));
	for (int item = 0; item < 20; item++) {
		double made = make_ms * (item + 1);
		story_samples(story->a, made - make_ms, made, "burn util.c:3 < make queue.c:10");
		script_acquire(story->a, MS(made), "queue_lock", "put");
		script_call(story->a, MS(made), CALL_pthread_cond_signal, "not_empty", "put");
		script_release(story->a, MS(made), "queue_lock", NULL);
	}
	for (int item = 0; item < 20; item++) {
		double made = make_ms * (item + 1), taken = MAX(made, free_at);
		script_acquire(story->b, MS(free_at), "queue_lock", "take");
		if (made > free_at)
			script_condition_wait(story->b, MS(free_at), MS(made), "not_empty",
					      "queue_lock", "take");
		script_release(story->b, MS(taken), "queue_lock", NULL);
		free_at = taken + use_ms;
		story_samples(story->b, taken, free_at, "burn util.c:3 < use queue.c:20");
	}
	story_end(story, make_ms * 20, free_at);
}

void story_uneven_barrier(struct story *story)
{
	script_call(story->main, 0, CALL_pthread_barrier_init, "round_end", NULL)->value = 2;
	for (int round = 0; round < 10; round++) {
		double begin = 30 * round;
		story_samples(story->a, begin, begin + 10, "inner grid.c:5 < worker");
		story_samples(story->a, begin + 10, begin + 30, "border grid.c:9 < worker");
		story_samples(story->b, begin, begin + 10, "inner grid.c:5 < worker");
		script_wait(story->a, MS(begin + 30), MS(begin + 30), CALL_pthread_barrier_wait,
			    "round_end", "worker");
		script_wait(story->b, MS(begin + 10), MS(begin + 30), CALL_pthread_barrier_wait,
			    "round_end", "worker");
	}
	story_end(story, 300, 300);
}

json_t *whatif(const char *flags)
{
	return shell_json("$WEFT whatif t.weft --json %s", flags);
}

bool has_warning(json_t *answer, const char *part)
{
	size_t i;
	json_t *warning;
	json_array_foreach(json_object_get(answer, "warnings"), i,
			   warning) if (strstr(json_string_value(warning), part)) return true;
	return false;
}

struct prediction story_predict(const struct change *change, struct predictor_options options)
{
	struct trace *trace = trace_open("t.weft", NULL);
	struct predictor *predictor = predictor_new(trace, &TIMELINE_EVERYTHING, options);
	struct timeline_observer observer = predictor_observer(predictor);
	struct timeline_totals totals;
	timeline_replay(trace, &TIMELINE_EVERYTHING, &observer, 1, &totals);
	predictor_finish(predictor, &totals);
	struct prediction prediction = predictor_predict(predictor, change);
	predictor_free(predictor);
	trace_close(trace);
	return prediction;
}
