/* A pause in the recording changes no rate, finding or prediction of what was recorded. */
#include "analysis/whatif/plan.h"
#include "support/assertions.h"
#include "support/stories.h"

enum {
	REQUESTS = 400,
	CLIENTS = 4,
};

struct connection {
	uint32_t in, out;
};

static void exchange(struct actor *server, uint64_t time, enum event_kind kind,
		     struct connection on)
{
	struct event *event = script_event(server, time, kind);

	event->call = kind == EVENT_SEND ? CALL_send : CALL_recv;
	event->flags = FLAG_SERVING;
	event->object = kind == EVENT_SEND ? on.out : on.in;
	event->other = kind == EVENT_SEND ? on.in : on.out;
	event->value = 1;
}

/* One thread answers a request every millisecond. The pause is half way through. */
static void write_busy_server(double pause_ms)
{
	struct script *script = script_new();
	struct actor *server = script_thread(script, 0, "server", NULL);
	struct connection clients[CLIENTS];

	for (int i = 0; i < CLIENTS; i++) {
		clients[i].in = script_another_object(script, "to [::1]:80", OBJECT_SOCKET);
		clients[i].out = script_another_object(script, "from [::1]:80", OBJECT_SOCKET);
	}
	if (pause_ms > 0)
		script_gap(script, MS(REQUESTS / 2.0), MS(REQUESTS / 2.0 + pause_ms));
	for (int i = 0; i < REQUESTS; i++) {
		double begin = i + (i < REQUESTS / 2 ? 0 : pause_ms);
		exchange(server, MS(begin + 0.01), EVENT_RECEIVE, clients[i % CLIENTS]);
		exchange(server, MS(begin + 0.99), EVENT_SEND, clients[i % CLIENTS]);
	}
	script_write(script, MS(REQUESTS + pause_ms), "t.weft");
}

static void assert_busy_server(void)
{
	json_t *report = shell_json("$WEFT report --json t.weft");

	cr_assert_float_eq(json_number_at(json_find(member(report, "requests"), "name", "[::1]:80"),
					  "per_second"),
			   1000, 1);
	cr_assert_not_null(json_find(member(report, "findings"), "kind", "saturation"));
	cr_assert_float_eq(json_number_at(whatif("--load 0.5"), "predicted_speedup"), 0.5, 0.02);
}

Test(pauses, a_server_without_one)
{
	write_busy_server(0);
	assert_busy_server();
}

Test(pauses, a_server_that_was_mostly_paused)
{
	write_busy_server(5000);
	assert_busy_server();
}

static void tick(struct actor *ticker, double begin, double end)
{
	for (int at = (int)begin; at < end; at += 10) {
		script_hold(ticker, MS(at), MS(at + 0.1), "log_lock", "flush");
		script_sleep(ticker, MS(at + 0.1), MS(at + 9.99), "tick");
	}
}

Test(pauses, a_ticker_is_no_bottleneck)
{
	struct story story = story_begin(4);

	script_gap(story.script, MS(500), MS(5500));
	script_region(story.a, 0, MS(499.99), "work");
	script_region(story.a, MS(5500.01), MS(6000), "work");
	tick(story.b, 0, 500);
	tick(story.b, 5501, 6000);
	story_end(&story, 6000, 6001);
	g_auto(Prediction) by_tickers_alone = story_predict(
		&(struct change){.region = "work", .saving = 0.5},
		(struct predictor_options){.without = ALL_INFERENCES & ~INFERENCE_BIT(BY_TICKERS)});
	cr_assert_float_eq(by_tickers_alone.speedup, 2, 0.05, "%g", by_tickers_alone.speedup);
}

Test(pauses, a_ticker_hides_no_hang)
{
	struct story story = story_begin(4);

	script_gap(story.script, 1, MS(5000));
	script_wait(story.a, MS(5001), SCRIPT_NEVER, CALL_pthread_barrier_wait, "round",
		    "step < a");
	script_join(story.main, MS(5002), SCRIPT_NEVER, story.a);
	tick(story.b, 5001, 8000);
	script_write(story.script, MS(8001), "t.weft");
	cr_assert_not_null(json_find(member(shell_json("$WEFT report --json t.weft"), "findings"),
				     "kind", "hang"));
}

static json_t *findings(void)
{
	return member(shell_json("$WEFT report --json t.weft"), "findings");
}

Test(pauses, a_thread_that_ends_unseen_was_not_told_to_stop)
{
	struct story story = story_begin(4);

	script_gap(story.script, MS(500), MS(9000));
	script_region(story.a, 0, MS(499.99), "short");
	story_end(&story, 1000, 2000);
	assert_speedup("--region short --faster 50", 1);
	cr_assert(
		has_warning(whatif("--region short --faster 50"), "ends before the program does"));
}

Test(pauses, windows_are_spread_over_what_was_recorded)
{
	struct script *script = script_new();
	struct actor *main = script_thread(script, 0, "main", NULL);

	script_gap(script, 1, MS(60000));
	for (int i = 0; i < 200000; i++)
		script_region(main, MS(60000 + i * 0.01), MS(60000 + (i + 1) * 0.01),
			      i < 100000 ? "first" : "second");
	script_exit(main, MS(62000));
	script_write(script, MS(62000), "t.weft");
	g_auto(Prediction) halved =
		story_predict(&(struct change){.region = "second", .saving = 0.5},
			      (struct predictor_options){.step_limit = 24000});
	cr_assert(caveats_have(halved.assumptions, CAVEAT_WINDOWS));
	cr_assert_float_eq(halved.speedup, 4 / 3.0, 0.12, "%g", halved.speedup);
}

Test(pauses, a_hang_is_measured_across_them_and_up_to_the_last)
{
	struct story story = story_begin(4);
	struct actor *all[] = {story.main, story.a, story.b};

	script_gap(story.script, MS(200), MS(1000));
	script_gap(story.script, MS(1200), SCRIPT_NEVER);
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		script_wait(all[i], 0, SCRIPT_NEVER, CALL_pthread_barrier_wait, "round", "step");
	script_write(story.script, MS(5000), "t.weft");
	expect_match(json_dumps(json_find(findings(), "kind", "hang"), 0),
		     "400 ms before the pause.*cannot tell if it went on in the 3.80 s");
}

Test(pauses, threads_that_finish_in_one_did_not_hang)
{
	struct story story = story_begin(4);

	script_gap(story.script, MS(600), MS(700));
	script_sleep(story.main, 0, MS(599), "main");
	script_wait(story.a, 0, MS(650), CALL_pthread_barrier_wait, "round", "step");
	script_wait(story.b, 0, MS(650), CALL_pthread_barrier_wait, "round", "step");
	script_exit(story.a, MS(660));
	script_exit(story.b, MS(660));
	script_sleep(story.main, MS(701), MS(710), "main");
	script_write(story.script, MS(710), "t.weft");
	expect_no_match(shell_ok("$WEFT report t.weft"), "seems to hang");
}

Test(pauses, a_thread_that_ran_in_one_is_in_another_wait_after_it)
{
	struct script *script = script_new();
	struct actor *main = script_thread(script, 0, "main", NULL);

	script_gap(script, MS(200), MS(300));
	script_wait(main, 0, MS(220), CALL_pthread_barrier_wait, "round", "step");
	script_values(main, MS(199), EVENT_USAGE, 0, 0, 1, 0);
	script_wait(main, MS(230), SCRIPT_NEVER, CALL_pthread_barrier_wait, "round", "step");
	script_values(main, MS(299), EVENT_USAGE, MS(10), 0, 2, 0);
	script_write(script, MS(500), "t.weft");
	expect_no_match(shell_ok("$WEFT report t.weft"), "seems to hang");
}

Test(pauses, shares_are_of_the_recorded_time)
{
	struct script *script = script_new();
	struct actor *main = script_thread(script, 0, "main", NULL);

	script_gap(script, MS(150), MS(3850));
	script_event(main, MS(3850), EVENT_SWITCH_IN);
	script_exit(main, MS(4000));
	script_write(script, MS(4000), "t.weft");
	json_t *slices =
		member(member(shell_json("$WEFT report --json t.weft"), "parallelism"), "slices");
	cr_assert_float_eq(json_number_at(json_array_get(slices, 1), "running"), 1, 0.001);
	cr_assert(json_is_null(json_object_get(json_array_get(slices, 2), "running")));
	cr_assert_not_null(strstr(shell_ok("$WEFT report t.weft"), "running 100%"));
}

Test(pauses, requests_that_one_cuts_are_owned_up_to)
{
	struct script *script = script_new();
	struct actor *server = script_thread(script, 0, "server", NULL);
	struct connection client = {script_object(script, "to [::1]:80", OBJECT_SOCKET),
				    script_object(script, "from [::1]:80", OBJECT_SOCKET)};

	exchange(server, MS(1), EVENT_RECEIVE, client);
	script_gap(script, MS(10), MS(20));
	script_write(script, MS(30), "t.weft");
	cr_assert_not_null(
		strstr(shell_ok("$WEFT report t.weft 2>&1"), "Requests cut by a pause: 1."));
}
