#include "output/report/report.h"
#include "report/reading.h"

/* More of everything than a screen holds, under long names. */
static struct script *crowded(void)
{
	struct script *script = script_new();
	struct actor *first = script_thread(script, 0, "app", NULL);
	g_autofree char *tail = g_strnfill(150, 'x');

	for (int i = 0; i < 26; i++) {
		g_autofree char *name = g_strdup_printf("%c_名前_%s", 'a' + i, tail);
		g_autofree char *stack =
			g_strdup_printf("%s file.c:%d < caller_%s", name, i + 1, tail);
		struct actor *actor = script_thread(script, 0, name, first);
		uint64_t start = (uint64_t)i * 3 * MS;
		script_hold(first, start, start + 2 * MS, name, stack);
		script_lock_wait(actor, start + MS, start + 2 * MS, name, stack);
		script_release(actor, start + 3 * MS, name, NULL);
		script_sleep(actor, 80 * MS, 90 * MS, stack);
		script_samples(actor, 90 * MS, 100 * MS, MS, stack);
	}
	return script;
}

Test(text, fits_about_a_screen_until_more_is_asked_for)
{
	char *text = text_report(crowded(), 100 * MS, "");
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	cr_expect_leq(g_strv_length(lines), 64, "%s", text);
	for (char **line = lines; *line; line++)
		cr_expect(sheet_width_of(*line) <= 100 && g_utf8_validate(*line, -1, NULL), "%s",
			  *line);
	expect_match(text, "^Findings(.*\n)+Threads(.*\n)+Locks(.*\n)+Other waits(.*\n)+Slowest "
			   "waits(.*\n)+Cores");
	expect_match(text, "and \\d+ more locks, with .* of waiting");
	expect_no_match(shell_ok("$WEFT report --top 30 t.weft"), "more locks");
}

Test(text, names_cannot_steer_the_terminal)
{
	const char *name = "a\033[2J\nb\"%s\xe2\x80\xae";
	struct script *script = script_new();
	struct actor *first = script_thread(script, 0, name, NULL),
		     *second = script_thread(script, 0, name, first);

	script_hold(first, 0, 50 * MS, name, name);
	script_lock_wait(second, MS, 50 * MS, name, name);
	script_release(second, 90 * MS, name, NULL);
	script_sleep(first, 60 * MS, 70 * MS, name);
	script_region(first, 80 * MS, 90 * MS, name);
	script_named(first, 95 * MS, EVENT_VALUE, name, 1);
	script_named(first, 95 * MS, EVENT_MARK, name, 0);
	script_samples(first, 0, 50 * MS, MS, name);
	run_warn(script_run(script), "%s", name);
	expect_no_match(text_report(script, 100 * MS, "--per-thread"), "\\x1b|^b\"|\\x{202e}");
	expect_no_match(shell_ok("$WEFT diff t.weft t.weft"), "\\x1b|^b\"|\\x{202e}");
	cr_expect_str_eq(
		json_string_value(at(shell_json("$WEFT report --json t.weft"), "locks/0/name")),
		name);
}

static struct script *small(const char *stack)
{
	struct script *script = script_new();
	struct actor *first = script_thread(script, 0, "app", NULL),
		     *second = script_thread(script, 0, "w", first);

	script_hold(first, 0, 50 * US, "m", "keeper");
	script_lock_wait(second, US, 50 * US, "m", stack);
	script_release(second, 90 * US, "m", NULL);
	return script;
}

Test(text, is_plain_ascii_outside_utf8_and_coloured_only_on_a_terminal)
{
	expect_match(text_report(small("waiter"), 100 * US, ""), "█.*░");
	char *plain = shell_ok("LC_ALL=C $WEFT report t.weft");
	cr_expect(g_str_is_ascii(plain) && !strchr(plain, '\033'), "%s", plain);
	expect_match(shell_ok("NO_COLOR= script -qec '$WEFT report t.weft' /dev/null"),
		     "\\x1b\\[1mLocks");
	expect_no_match(shell_ok("NO_COLOR=1 script -qec '$WEFT report t.weft' /dev/null"),
			"\\x1b\\[\\d+m");
}

Test(text, shortens_cxx_names_and_skips_wrappers)
{
	expect_match(
		text_report(small("std::mutex::lock() < db::(anonymous "
				  "namespace)::Table<std::pair<int,int>>::operator<<(int) t.cc:5"
				  " < run()::{lambda()#1}::operator()()"),
			    100 * US, ""),
		"waiting in 100%  db::Table::operator<< \\(t.cc:5\\) < "
		"run::\\{lambda#1\\}$");
}

Test(text, gives_up_namespaces_before_names)
{
	struct sheet *sheet = sheet_new(&(struct terminal){.width = 100});

	cr_expect_str_eq(sheet_cut(sheet, "db::Table::put < db::impl::Log::add", 28),
			 "db::Table::put < Log::add");
	cr_expect_str_eq(sheet_cut(sheet, "db::Table::put < db::impl::Log::add", 15),
			 "Table::put < ..");
	sheet_free(sheet);
}

Test(text, throttling_stands_beside_the_locks)
{
	struct script *script = small("waiter");
	script_host(script)->cpu_quota = 0.5;
	script_host(script)->throttled_ns = 40 * US;
	char *text = text_report(script, 100 * US, "");

	expect_match(text, "of 0.5 usable cores");
	expect_match(text, "^Locks.*\n(.+\n)+.*quota of 0.5 cores throttled the run for 40.0 µs");
}

Test(command, bad_usage_and_a_full_disk_fail)
{
	script_write(small("waiter"), 100 * US, "t.weft");
	struct outcome outcome = shell("$WEFT report --top 0 t.weft");

	cr_expect_eq(outcome.status, 2);
	expect_match(outcome.err, "--top .* '0'");
	cr_expect_eq(shell("$WEFT report --top many t.weft").status, 2);
	cr_expect_eq(shell("$WEFT report absent.weft").status, 1);
	cr_expect_eq(shell("$WEFT report t.weft >/dev/full").status, 1);
	cr_expect_eq(shell("$WEFT report --json t.weft >/dev/full").status, 1);
}

Test(command, a_cut_trace_is_reported_as_such)
{
	script_write(small("waiter"), 100 * US, "t.weft");
	shell_ok("truncate -s -5 t.weft");
	expect_at(shell_json("$WEFT report --json t.weft"), "run/complete", "false");
	expect_match(shell_ok("$WEFT report t.weft | head -4"), "^Warning: .*incomplete");
}
