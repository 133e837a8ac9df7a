#include "support/harness.h"
#include "support/script.h"

#include <criterion/criterion.h>

#define AWKWARD "=a,\"b\"\n\033[31m<i>\xff"

static void write_sample(void)
{
	struct script *script = script_new();
	struct actor *first = script_thread(script, 0, "main", NULL);
	struct actor *second = script_thread(script, 100, AWKWARD, first);

	script_hold(first, 1000, 5000, "cache_lock",
		    "std::mutex::lock < rebuild cache.c:88 < main");
	script_lock_wait(second, 2000, 5500, "cache_lock", "lookup");
	script_named(second, 6000, EVENT_VALUE, "depth", 0);
	script_values(first, 7000, EVENT_USAGE, 7000, USAGE_UNKNOWN, 1, 2);
	script_write(script, 9000, "t.weft");
}

static json_t *dump(const char *flags)
{
	char **lines = g_strsplit(
		g_strchomp(shell_ok("$WEFT dump t.weft --format jsonl %s", flags)), "\n", -1);
	json_t *rows = json_array();

	for (; *lines; lines++)
		cr_assert_eq(json_array_append_new(rows, json_loads(*lines, 0, NULL)), 0, "%s",
			     *lines);
	return rows;
}

static const char *compact(const json_t *row, const char *key)
{
	return json_dumps(json_object_get(row, key), JSON_COMPACT | JSON_ENCODE_ANY);
}

Test(dump, jsonl_has_every_event_in_order)
{
	write_sample();
	json_t *rows = dump("--stacks"), *row, *acquire = json_find(rows, "event", "acquire");
	double time = 0;
	size_t i;

	cr_assert_eq(json_array_size(rows), trace_event_count(trace_open("t.weft", NULL)));
	json_array_foreach(rows, i, row)
	{
		cr_assert(json_number_at(row, "time_ns") >= time &&
			  json_number_at(row, "pid") > 0 && json_number_at(row, "tid") > 0 &&
			  json_object_get(row, "cpu"));
		time = json_number_at(row, "time_ns");
	}
	cr_assert_eq(json_number_at(acquire, "time_ns"), 1000);
	cr_assert_str_eq(compact(acquire, "name"), "\"cache_lock\"");
	cr_assert_str_eq(compact(acquire, "site"), "\"rebuild (cache.c:88)\"");
	cr_assert_str_eq(compact(acquire, "stack"),
			 "[\"std::mutex::lock\",\"rebuild (cache.c:88)\",\"main\"]");
	cr_assert_str_eq(compact(json_find(rows, "event", "usage"), "values"), "[7000,null,1,2]");
	cr_assert_eq(json_number_at(json_find(rows, "event", "value"), "value"), 0);
	json_find(rows, "thread", g_utf8_make_valid(AWKWARD, -1));
}

Test(dump, filters)
{
	write_sample();
	json_t *window = dump("--from 5.6us --to 6.5us"), *row;
	size_t i;

	cr_assert_eq(json_array_size(window), 1);
	cr_assert_str_eq(
		compact(json_find(dump("--from 3us --carried"), "event", "acquire"), "flags"),
		"[\"carried\"]");
	json_t *rows = dump("--thread main");
	json_find(rows, "event", "release");
	json_array_foreach(rows, i, row) cr_assert_eq(
		json_number_at(row, "tid"), json_number_at(json_array_get(rows, 0), "tid"));
}

Test(dump, names_stay_text)
{
	write_sample();
	size_t count = json_array_size(dump(""));

	for (const char *const *format = (const char *const[]){"text", "CSV", NULL}; *format;
	     format++) {
		char *out = shell_ok("$WEFT dump t.weft --format %s", *format);

		cr_assert_eq(g_strv_length(g_strsplit(out, "\n", -1)), count + 2);
		cr_assert(g_utf8_validate(out, -1, NULL) && !strchr(out, '\033'));
		cr_assert(!strstr(out, ",=") && !strstr(out, ",\"="), "%s", out);
	}
}

Test(dump, failures)
{
	write_sample();
	struct outcome typo = shell("$WEFT dump t.weft --format json");

	cr_assert(typo.status == 2 && strstr(typo.err, "'jsonl'"));
	cr_assert_eq(shell("$WEFT dump t.weft > /dev/full").status, 1);
}
