#include "page/stories.h"

#include <criterion/criterion.h>

struct script *story_of_one_lock(void)
{
	struct script *script = script_new();
	script_counter(script, "page-faults");
	struct actor *main = script_thread(script, 0, "main", NULL);
	struct actor *holder = script_thread(script, 1 * MS, "holder", main);
	struct actor *waiter = script_thread(script, 2 * MS, "waiter", main);

	for (uint64_t i = 0; i < 5; i++)
		script_hold(holder, (3 + i) * MS, (3 + i) * MS + 100 * US, "log_lock",
			    "note < work");
	script_region(holder, 10 * MS, 60 * MS, "rebuilding");
	script_hold(holder, 10 * MS, 60 * MS, "cache_lock", "rebuild cache.c:88 < work");
	script_samples(holder, 10 * MS, 60 * MS, MS,
		       "hash_all hash.c:7 < rebuild cache.c:90 < work");
	script_named(holder, 30 * MS, EVENT_MARK, "halfway", 0);
	script_named(holder, 40 * MS, EVENT_VALUE, "depth", -7);
	script_values(holder, 51 * MS, EVENT_COUNTERS, 50 * MS, 50 * MS, 100);
	script_exit(holder, 65 * MS);

	script_lock_wait(waiter, 20 * MS, 61 * MS, "cache_lock", "lookup cache.c:40 < serve");
	script_release(waiter, 62 * MS, "cache_lock", NULL);
	script_samples(waiter, 62 * MS, 95 * MS, MS, "reply < serve");
	script_task(waiter, 70 * MS, 90 * MS, 1, "answering");
	script_exit(waiter, 95 * MS);

	script_join(main, 5 * MS, 96 * MS, waiter);
	script_exit(main, 100 * MS);
	return script;
}

struct script *story_of_hostile_names(void)
{
	/* A script parts frames at " < ", and a function from its file at a space. */
	const char *function = g_strdelimit(g_strdup(HOSTILE_NAME), " ", '/');
	struct script *script = script_new();
	struct run *run = script_run(script);
	g_strfreev(run->command);
	run->command = g_strsplit(HOSTILE_NAME, "|", -1);
	run_warn(run, "%s", HOSTILE_NAME);
	struct actor *holder = script_thread(script, 0, HOSTILE_NAME, NULL);
	struct actor *waiter = script_thread(script, 0, "waiter", holder);
	script_hold(holder, 1 * MS, 8 * MS, HOSTILE_NAME, function);
	script_samples(holder, 1 * MS, 8 * MS, MS, function);
	script_region(holder, 1 * MS, 8 * MS, HOSTILE_NAME);
	script_named(holder, 2 * MS, EVENT_VALUE, HOSTILE_NAME, 1);
	script_lock_wait(waiter, 2 * MS, 8 * MS + US, HOSTILE_NAME, function);
	script_release(waiter, 9 * MS, HOSTILE_NAME, NULL);
	g_free((char *)function);
	return script;
}

struct script *story_of_many_waits(void)
{
	struct script *script = script_new();
	struct actor *busy = script_thread(script, 0, "busy", NULL);
	struct actor *quiet = script_thread(script, 0, "quiet", busy);
	for (uint64_t time = 0; time < 100 * MS; time += 40 * US)
		if (time < 50 * MS || time >= 51 * MS)
			script_sleep(busy, time + 20 * US, time + 30 * US, "nap");
	script_hold(quiet, 49 * MS, 51 * MS - US, "big_lock", "hog");
	script_lock_wait(busy, 50 * MS, 51 * MS, "big_lock", "need");
	script_release(busy, 51 * MS + US, "big_lock", NULL);
	script_sleep(quiet, 70 * MS, 70 * MS + US, "blink");
	return script;
}

struct script *story_of_many_threads(void)
{
	struct script *script = script_new();
	struct actor *main = script_thread(script, 0, "main", NULL);
	for (unsigned i = 0; i < 3000; i++) {
		g_autofree char *name = g_strdup_printf("job-%u", i);
		uint64_t start = MS + 30 * US * i;
		struct actor *job = script_thread(script, start, name, main);
		script_exit(job, start + 20 * US);
	}
	return script;
}

void write_page(struct script *script, uint64_t end, struct html_budget budget, const char *path)
{
	struct trace *trace = script_open(script, end);
	FILE *out = fopen(path, "w");
	cr_assert_not_null(out);
	html_write(trace, &TIMELINE_EVERYTHING, &budget, out);
	cr_assert_eq(fclose(out), 0);
	trace_close(trace);
}
