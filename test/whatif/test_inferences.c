/* Each inference decides the answer on its own story, says so, and can be switched off. */
#include "analysis/whatif/plan.h"
#include "support/assertions.h"
#include "support/drawn.h"
#include "support/stories.h"

static void assert_decides(enum inference inference, enum caveat_kind caveat, double speedup)
{
	struct change change = {.region = "work", .saving = 0.5};
	g_auto(Prediction) with = story_predict(&change, (struct predictor_options){0});
	g_auto(Prediction) without = story_predict(
		&change, (struct predictor_options){.without = INFERENCE_BIT(inference)});

	cr_assert_float_eq(with.speedup, speedup, 0.05, "%g", with.speedup);
	cr_assert(caveats_have(with.assumptions, caveat));
	cr_assert_not(without.speedup > 1.1, "%g", without.speedup);
}

Test(inferences, a_ticker_stops_when_the_work_does)
{
	struct story story = story_begin(4);
	script_region(story.a, 0, MS(1000), "work");
	for (int at = 0; at < 1000; at += 10) {
		script_hold(story.b, MS(at), MS(at + 0.1), "log_lock", "flush");
		script_sleep(story.b, MS(at + 0.1), MS(at + 10 + (at == 990)), "tick");
	}
	story_end(&story, 1000, 1001);
	struct change change = {.region = "work", .saving = 0.5};
	g_auto(Prediction) with = story_predict(&change, (struct predictor_options){0});
	cr_assert_float_eq(with.speedup, 2, 0.05, "%g", with.speedup);
}

Test(inferences, a_wait_of_unknown_cause_follows_who_was_working)
{
	struct story story = story_begin(4);
	script_region(story.a, 0, MS(1000), "work");
	script_blocked(story.b, 0, MS(1000));
	story_end(&story, 1000, 1001);
	assert_decides(BY_UNKNOWN, CAVEAT_UNKNOWN_WAIT, 2);
}

Test(inferences, a_sleep_as_long_as_the_run_is_its_deadline)
{
	struct story story = story_begin(4);
	script_sleep(story.a, 0, MS(1000), "run_for_a_second");
	script_region(story.b, 0, MS(1000), "work");
	story_end(&story, 1000, 1000);
	assert_decides(BY_DEADLINE, CAVEAT_DEADLINE, 2);
}

Test(inferences, a_finding_promises_no_shorter_run_under_a_deadline)
{
	struct story story = story_begin(4);
	script_sleep(story.a, 0, MS(1000), "run_for_a_second");
	story_samples(story.b, 0, 1000, "work");
	story_end(&story, 1000, 1000);
	expect_match(json_dumps(member(shell_json("$WEFT report --json t.weft"), "findings"), 0),
		     "would get about 2.0× the work done in the same time");
}

Test(tasks, an_inner_task_keeps_the_outer_ones_dependency)
{
	struct story story = story_begin(4);
	script_task(story.a, 0, MS(100), 1, "load");
	script_blocked(story.b, 0, MS(100));
	script_task_depends(story.b, MS(100), 2, 1);
	script_task(story.b, MS(100), MS(200), 2, "outer");
	script_task(story.b, MS(120), MS(130), 3, "inner");
	script_region(story.a, MS(100), MS(190), "work");
	story_end(&story, 190, 200);
	assert_speedup("--region work --faster 50", 1);
}

static double gain_of_drawn(uint32_t seed, bool has_bystander, const char *flags)
{
	struct script *script = script_new();
	script_host(script)->cpu_count = script_host(script)->usable_cpus = 16;
	uint64_t end = draw_run(script, "app", seed).end;

	if (has_bystander) {
		struct actor *other = script_process(script, 0, "other", NULL);
		script_task(other, 0, end / 100, 1, "unrelated");
		script_exit(other, end / 100);
	}
	script_write(script, end, "t.weft");
	return json_number_at(whatif(flags), "predicted_speedup");
}

Test(properties, a_change_of_nothing_gives_exactly_one)
{
	static const char *const subjects[] = {"--region phase", "--function solve",
					       "--lock app_lock0"};

	for (uint32_t seed = 1; seed <= 12; seed++) {
		g_autofree char *flags = g_strdup_printf("%s --faster 0", subjects[seed % 3]);
		cr_assert_eq(gain_of_drawn(seed, false, flags), 1, "seed %u", seed);
	}
}

Test(properties, an_unrelated_process_changes_nothing)
{
	for (uint32_t seed = 1; seed <= 12; seed++) {
		const char *flags = "--function solve --faster 50";
		cr_assert_eq(gain_of_drawn(seed, true, flags), gain_of_drawn(seed, false, flags),
			     "seed %u", seed);
	}
}
