#include "export/scenario.h"

#include "support/script.h"

static void count_faults(struct actor *actor, uint64_t time, uint64_t faults)
{
	script_values(actor, time, EVENT_COUNTERS, time, time, faults);
}

void write_contended_run(void)
{
	struct script *s = script_new();
	script_counter(s, "page-faults");
	struct actor *holder = script_thread(s, 0, "main", NULL);
	struct actor *worker = script_thread(s, 50, "worker", holder);

	count_faults(holder, 100, 10);
	count_faults(holder, 500, 50);
	script_region(holder, 100, 500, "refresh");
	script_hold(holder, 100, 500, "cache_lock", "rebuild cache.c:88 < main app.c:10");
	script_samples(holder, 0, 600, 100, "rebuild cache.c:90 < main app.c:10");
	script_named(holder, 600, EVENT_MARK, "flush", 0);
	script_named(holder, 610, EVENT_VALUE, "depth", 17);
	count_faults(holder, 1000, 70);

	script_samples(worker, 50, 150, 100, "parse text.c:5 < parse text.c:7 < work app.c:30");
	script_lock_wait(worker, 200, 520, "cache_lock", "lookup cache.c:20 < work app.c:31");
	script_release(worker, 530, "cache_lock", NULL);
	script_preempted(worker, 600, 650);
	script_sleep(worker, 700, 800, "rest app.c:40 < work app.c:32");
	script_samples(worker, 690, 890, 200, "lookup cache.c:22 < work app.c:31");
	count_faults(worker, 900, 30);
	script_exit(worker, 900);
	script_write(s, 1000, "t.weft");
}

#define HOSTILE "=evil\"'\\;,<b>&\x1b[2J\r\nevil\t\xff{}\\N"

void write_hostile_run(void)
{
	struct script *s = script_new();
	script_counter(s, "../" HOSTILE);
	struct actor *holder = script_thread(s, 0, HOSTILE, NULL);
	struct actor *worker = script_thread(s, 0, HOSTILE, holder);
	script_region(holder, 50, 600, HOSTILE);
	script_task(holder, 60, 550, 1, HOSTILE);
	script_hold(holder, 100, 500, HOSTILE, HOSTILE " < main");
	script_samples(holder, 0, 600, 100, HOSTILE " < main");
	script_named(holder, 600, EVENT_MARK, HOSTILE, 0);
	script_named(holder, 610, EVENT_VALUE, HOSTILE, 1);
	count_faults(holder, 1000, 70);
	script_lock_wait(worker, 200, 520, HOSTILE, HOSTILE " < work");
	script_release(worker, 530, HOSTILE, NULL);
	script_write(s, 1000, "t.weft");
}
