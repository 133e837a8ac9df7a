/* Runs a command with weft and without, and reads the report. Programs here are on the PATH. */
#pragma once

#include "support/harness.h"

#include <criterion/criterion.h>

#define MS 1e6
/* What records the command that follows it into t.weft. */
#define PRELOADED "env WEFT_OUTPUT=t.weft WEFT_QUIET=1 LD_PRELOAD=$LIBWEFT "
#define LAUNCHED "$WEFT record -q -o t.weft -- "
#define WITHOUT_PERF "$PROGRAMS/cli/without_perf "
/* A shell function that waits for a file to appear. */
#define AWAIT                                                                                      \
	"await() { for _ in $(seq 6000); do [ -e $1 ] && return; sleep 0.005; done; false; }; "

void hazards_start(void);

/* Skips the test unless a shell command succeeds. */
void require(const char *command, const char *what);
/* Skips the test unless the compiler can find a library. Returns its path. */
const char *require_library(const char *name);
void require_perf(void);
/*
 * Makes $USER_RUN a prefix that runs a command without privileges: as nobody, if we are root.
 * Weft and the named programs are copied to where that user can reach them.
 */
void become_ordinary(const char *programs);

/* Both must give the same output, errors and status. Skips if the first cannot run here. */
void expect_same(const char *plain, const char *recorded);
/* The report on t.weft, which must be whole and must verify. It may take a moment to appear. */
json_t *whole_report(void);
/* expect_same() without and with a bare preload, then whole_report(). `before` ends in a space. */
json_t *compare_with(const char *before, const char *command);
json_t *compare(const char *command);

size_t count_of(json_t *object, const char *key);
/* The sum of a figure over the rows of a table whose `key` is `value`; over all rows if NULL. */
double total(json_t *report, const char *table, const char *key, const char *value,
	     const char *figure);
/* The functions of a row's stack, innermost first, as " inner outer ". */
const char *functions_of(json_t *row);
/* The same, of the first of a lock's "waiters" or "holders". */
const char *top_stack(json_t *report, const char *lock, const char *role);
/* All the warnings, one a line. */
const char *warnings_of(json_t *report);

#define expect_number(actual, relation, bound)                                                     \
	do {                                                                                       \
		double left = (actual), right = (bound);                                           \
		cr_expect(left relation right, "%s is %.0f, not %s %.0f", #actual, left,           \
			  #relation, right);                                                       \
	} while (0)

#define expect_acquisitions(report, name, count)                                                   \
	expect_number(total(report, "locks", "name", name, "acquisitions"), ==, count)

#define expect_within(text, part)                                                                  \
	do {                                                                                       \
		const char *whole = (text);                                                        \
		cr_expect(strstr(whole, part), "no \"%s\" in: %.3000s", part, whole);              \
	} while (0)
