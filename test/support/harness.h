/* Runs weft and the test programs as a user would, each test in a scratch folder of its own. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* A test is a process of its own, so what these return is never freed. */

/* A path under the build folder: built("weft"), built("programs/counter"). */
const char *built(const char *relative);
/* A path under the checkout. Tests are started there. */
const char *source(const char *relative);

/* Makes a scratch folder, once, and moves into it. It is removed when the test ends. */
const char *scratch(void);

struct outcome {
	int status; /* as a shell gives it: the exit code, or 128 + signal */
	char *out, *err;
};

/*
 * Runs a shell command in the scratch folder. It and whatever holds its output must end in two
 * minutes. $WEFT, $LIBWEFT and $PROGRAMS name what was built.
 */
struct outcome shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same, but it must succeed. Returns its output. */
char *shell_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* It must succeed and print JSON. */
json_t *shell_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Records $PROGRAMS/`program` (with arguments) by a bare preload into t.weft, which must verify. */
void record(const char *variables, const char *program);
/* record(), then `weft report --json`. */
json_t *record_and_report(const char *variables, const char *program);

/* How many lines of t.weft's dump, as CSV, match this extended regular expression. */
double events_like(const char *pattern);

/* It must be there. */
json_t *member(json_t *object, const char *key);
/* The first object in `array` whose `key` is this string. It must be there. */
json_t *json_find(json_t *array, const char *key, const char *value);
/* The same among a report's locks. */
json_t *lock_named(json_t *report, const char *name);
/* A member that must be a number. */
double json_number_at(json_t *object, const char *key);
/* The first object in `array` whose "stack" starts in this function. It must be there. */
json_t *json_find_function(json_t *array, const char *function);

/* Skips the test unless this program is installed. */
void need_program(const char *name);
