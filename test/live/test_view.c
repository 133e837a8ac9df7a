/* The screen of `weft top`, on scripted traces. */
#include "output/top/view.h"
#include "support/script.h"
#include "timeline/open_requests.h"

#include <criterion/criterion.h>
#include <string.h>

#define MS 1000000ULL
#define EXPECT_MATCH(text, pattern)                                                                \
	cr_expect(g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0), "no %s in:\n%s",      \
		  pattern, text)

static struct history *history;
static struct analysis *interval;
static struct view view = VIEW_AT_START;

/* What a snapshot taken at `to` would give. */
static void advance(struct script *(*story)(uint64_t), uint64_t from, uint64_t to)
{
	history = history ? history : history_new();
	interval_free(interval);
	script_write(story(to), to, "t.weft");
	interval = interval_new(trace_open("t.weft", NULL), from, open_requests_new());
	history_add(history, interval->summary);
}

static const char *draw(unsigned width, unsigned height)
{
	struct sheet *sheet = sheet_new(&(struct terminal){.width = width});
	view_draw(&view, interval, history, sheet, height);
	const char *text = g_intern_string(sheet->text->str);
	sheet_free(sheet);
	return text;
}

/* For 100 ms each, `worker` runs, waits for a lock, does I/O, is preempted and sleeps. */
static struct script *five_phases(uint64_t now)
{
	struct script *s = script_new();
	struct actor *owner = script_thread(s, 0, "owner", NULL),
		     *worker = script_thread(s, 0, "worker", owner);
	if (now > 100 * MS) {
		script_hold(owner, 100 * MS, 175 * MS, "cache_lock", "rebuild cache.c:88 < main");
		script_lock_wait(worker, 100 * MS, 175 * MS, "cache_lock", "lookup");
		script_release(worker, 180 * MS, "cache_lock", NULL);
	}
	if (now > 200 * MS)
		script_wait(worker, 200 * MS, 300 * MS, CALL_read, NULL, "load");
	if (now > 300 * MS)
		script_preempted(worker, 300 * MS, 400 * MS);
	if (now > 400 * MS)
		script_sleep(worker, 400 * MS, 500 * MS, "nap");
	return s;
}

Test(view, shows_one_interval_and_the_history_before_it)
{
	advance(five_phases, 0, 100 * MS);
	advance(five_phases, 100 * MS, 200 * MS);
	const char *text = draw(100, 24);
	EXPECT_MATCH(text, "R running 1.25  P preempted 0.00  L lock 0.75  I I/O 0.00  W wait 0.00 "
			   " . idle 0.00");
	EXPECT_MATCH(text, "owner +100%( +0%){5} +RR\n.*worker +25% +0% +75%( +0%){3} +RL$");
	EXPECT_MATCH(text, "^ +1 +25% +Rr$");
	EXPECT_MATCH(text, "^cache_lock +75.0 ms +80% +20 +1 +rebuild \\(cache.c:88\\) in owner$");

	for (uint64_t from = 200 * MS; from < 500 * MS; from += 100 * MS)
		advance(five_phases, from, from + 100 * MS);
	text = draw(100, 24);
	EXPECT_MATCH(text, "worker( +0%){5} +100% +RL.P\\.$");
	cr_expect_null(strstr(text, "cache_lock"));
}

static struct script *crowd(uint64_t now)
{
	struct script *s = script_new();
	script_host(s)->cpu_count = 64;
	struct actor *first = script_thread(s, 0, "\033[2J日本語の長い長い名前\n", NULL);
	for (uint64_t i = 1; i < 50; i++) {
		g_autofree char *name = g_strdup_printf("pool-%d", (int)i);
		struct actor *actor = script_thread(s, 0, name, first);
		script_sleep(actor, 0, now - i * MS, "nap");
		script_hold(actor, now - MS, now - 1, name, "work");
	}
	return s;
}

Test(view, fits_any_screen_and_keeps_names_as_text)
{
	advance(crowd, 0, 100 * MS);
	for (unsigned height = 8; height < 90; height += 3) {
		for (unsigned width = 20; width < 330; width += 43) {
			const char *text = draw(width, height);
			g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
			cr_assert_eq(g_strv_length(lines), height + 1, "%ux%u:\n%s", width, height,
				     text);
			cr_assert_null(strchr(text, '\033'));
			for (char **line = lines; *line && width >= 80; line++)
				cr_assert_leq(sheet_width_of(*line), width, "%s", *line);
		}
	}
	EXPECT_MATCH(draw(80, 24), "\\\\x1b\\[2J");
}

Test(view, sorts_and_scrolls)
{
	advance(crowd, 0, 100 * MS);
	EXPECT_MATCH(draw(80, 24), "RUNv.* of 50\n.*x1b.*\n.*pool-49 +49%.*\n.*pool-48 ");
	view.sort = COLUMN_NAME;
	view.reversed = true;
	view.scroll = 1000;
	EXPECT_MATCH(draw(80, 24), "-50 of 50\n(.*\n)+.*pool-2 .*\n.*pool-1 ");
	cr_expect_eq(view.scroll + view.page_rows, 50);
}

static struct script *without_perf(uint64_t now)
{
	struct script *s = script_new();
	script_host(s)->has_switches = false;
	script_sleep(script_thread(s, 0, "main", NULL), 0, now / 2, "nap");
	return s;
}

Test(view, marks_estimates_and_says_what_is_missing)
{
	advance(without_perf, 0, 100 * MS);
	EXPECT_MATCH(draw(80, 24), "main +~50%");
	EXPECT_MATCH(draw(80, 24), "CORE.*\n +unavailable");
	json_t *line = interval_json(interval);
	cr_expect(json_is_null(json_object_get(line, "cpus")));
	json_decref(line);
}
