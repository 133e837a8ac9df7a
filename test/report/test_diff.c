#include "report/reading.h"

struct workload {
	const char *lock; /* named by its site if it has a bracket */
	int rounds;
	uint64_t wait_ns, rest_ns; /* in each round */
	uint64_t region_ns;
};

static void write_run(const char *path, struct workload work)
{
	struct script *script = script_new();
	struct actor *holder = script_thread(script, 0, "app", NULL);
	struct actor *waiter =
		script_thread(script, 0, work.rounds % 2 ? "worker-7" : "worker-1", holder);
	uint64_t time = 0;

	if (strchr(work.lock, '('))
		script_another_object(script, work.lock, OBJECT_MUTEX);
	for (int i = 0; i < work.rounds; i++, time += work.wait_ns + work.rest_ns) {
		script_hold(holder, time, time + work.wait_ns, work.lock, "rebuild");
		script_lock_wait(waiter, time, time + work.wait_ns, work.lock, "lookup");
		script_release(waiter, time + work.wait_ns, work.lock, NULL);
		if (work.region_ns)
			script_region(waiter, time + work.wait_ns,
				      time + work.wait_ns + work.region_ns, "serve");
	}
	script_write(script, time, path);
}

static int status_of(struct workload old, struct workload new, const char *percent)
{
	write_run("old.weft", old);
	write_run("new.weft", new);
	return shell("$WEFT diff --fail-above %s old.weft new.weft", percent).status;
}

static json_t *comparison(void)
{
	return shell_json("$WEFT diff --json old.weft new.weft");
}

static const struct workload slow = {"cache", 20, 8 * MS, 2 * MS, MS},
			     fast = {"cache", 20, 2 * MS, 2 * MS, MS};

Test(diff, a_fix_passes_and_its_undoing_fails)
{
	cr_expect_eq(status_of(slow, fast, "0"), 0);
	json_t *diff = comparison();
	expect_number(diff, "speedup", 2.5);
	expect_number(diff, "locks/0/old/wait_ns", 160 * MS);
	expect_number(diff, "locks/0/new/wait_ns_per_s", 500 * MS);
	expect_number(diff, "locks/0/change_percent/wait_ns", -75);
	expect_at(diff, "regressions", "[]");
	expect_match(shell_ok("LC_ALL=C $WEFT diff old.weft new.weft"),
		     "same work 2.50x faster(.*\n)+  cache .* 160 ms -> 40.0 ms");

	cr_expect_eq(status_of(fast, slow, "50%"), 1);
	expect_at(comparison(), "locks/0/regression", "true");
	expect_match(shell("$WEFT diff --fail-above 200 old.weft new.weft").err,
		     "waiting for cache rose by 300.0%");
	cr_expect_eq(shell("$WEFT diff --fail-above 301 old.weft new.weft").status, 0);
}

Test(diff, a_longer_run_is_no_regression)
{
	struct workload longer = slow;
	longer.rounds = 61;
	cr_expect_eq(status_of(slow, longer, "1"), 0);
	expect_number(comparison(), "locks/0/change_percent/wait_ns_per_s", 0);
	expect_at(json_find(at(comparison(), "threads"), "name", "worker-7"), "status",
		  "'matched'");
}

Test(diff, a_shorter_run_can_be_worse)
{
	struct workload brief = slow;
	brief.rounds = 3;
	cr_expect_eq(status_of(fast, brief, "20"), 1);
}

Test(diff, negligible_rows_are_noise)
{
	cr_expect_eq(status_of((struct workload){"m", 20, US, 10 * MS, US},
			       (struct workload){"m", 20, 50 * US, 10 * MS, 9 * US}, "5"),
		     0);
}

Test(diff, a_slower_region_fails)
{
	cr_expect_eq(status_of((struct workload){"m", 20, US, 10 * MS, 2 * MS},
			       (struct workload){"m", 30, US, 10 * MS, 3 * MS}, "40"),
		     1);
	expect_at(comparison(), "regressions", "['The mean time in serve rose by 50.0%.']");
}

Test(diff, more_time_for_the_same_work_fails)
{
	cr_expect_eq(status_of((struct workload){"m", 20, US, 10 * MS, 0},
			       (struct workload){"m", 20, US, 20 * MS, 0}, "50"),
		     1);
}

Test(diff, a_program_without_locks_is_judged_by_its_length)
{
	for (uint64_t length = 1; length <= 2; length++) {
		struct script *script = script_new();
		script_thread(script, 0, "app", NULL);
		script_write(script, length * 100 * MS, length == 1 ? "old.weft" : "new.weft");
	}
	expect_at(comparison(), "regressions", "['The length of the run rose by 100.0%.']");
	expect_at(comparison(), "same_work", "false");
	cr_expect_eq(shell("$WEFT diff --fail-above 50 old.weft new.weft").status, 1);
	cr_expect_eq(shell("$WEFT diff --fail-above 50 new.weft old.weft").status, 0);
}

Test(diff, moved_lines_and_offsets_still_match)
{
	const char *pairs[][2] = {{"make (c.c:10)", "make (c.c:25)"},
				  {"state+0x40", "state+0x48"},
				  {"cache_lock", "cache_lock[3]"}};

	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
		write_run("old.weft", (struct workload){pairs[i][0], 2, MS, MS, 0});
		write_run("new.weft", (struct workload){pairs[i][1], 2, MS, MS, 0});
		expect_at(comparison(), "locks/0/status", "'matched'");
	}
	write_run("old.weft", (struct workload){"make (c.c:10)", 2, MS, MS, 0});
	write_run("new.weft", (struct workload){"other (c.c:10)", 2, MS, MS, 0});
	cr_expect_eq(json_array_size(at(comparison(), "locks")), 2);
}

Test(diff, a_renamed_lock_is_weighed_against_the_one_that_went)
{
	struct workload renamed = fast;
	renamed.lock = "shard";
	cr_expect_eq(status_of(slow, renamed, "10"), 0);
	expect_at(json_find(at(comparison(), "locks"), "name", "shard"), "old", "null");
	cr_expect_eq(status_of(renamed, slow, "200"), 1);
}

Test(diff, bad_usage)
{
	write_run("old.weft", fast);
	cr_expect_eq(shell("$WEFT diff old.weft").status, 2);
	cr_expect_eq(shell("$WEFT diff --fail-above -5 old.weft old.weft").status, 2);
	cr_expect_eq(shell("$WEFT diff --fail-above nan old.weft old.weft").status, 2);
	expect_match(shell("$WEFT diff old.weft absent.weft").err, "absent.weft");
	cr_expect_eq(shell("$WEFT diff old.weft old.weft >/dev/full").status, 1);
}

Test(diff, a_run_without_the_lock_group_does_not_pass_as_a_fix)
{
	write_run("old.weft", slow);
	struct script *script = script_new();
	script_run(script)->groups &= ~GROUP_BIT(GROUP_LOCK);
	script_thread(script, 0, "app", NULL);
	script_write(script, 100 * MS, "new.weft");

	struct outcome outcome = shell("$WEFT diff --fail-above 10 old.weft new.weft");
	cr_expect_eq(outcome.status, 1);
	expect_match(outcome.err, "only one of them recorded locks");
}
