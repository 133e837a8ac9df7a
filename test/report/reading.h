/* What the report's tests share: writing a script out, and picking values from the JSON. */
#pragma once

#include "support/assertions.h"
#include "support/harness.h"
#include "support/script.h"

#include <criterion/criterion.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

/* Both write the script to t.weft and run `weft report FLAGS` on it. */
json_t *json_report(struct script *script, uint64_t end, const char *flags);
char *text_report(struct script *script, uint64_t end, const char *flags);

/* at(json, "locks/0/name"). It must be there. */
json_t *at(json_t *json, const char *path);
/* That value as compact JSON, with ' for ". */
char *shown(json_t *json, const char *path);

#define expect_at(json, path, expected)                                                            \
	cr_expect_str_eq(shown(json, path), expected, "%s is %s, not %s", path, shown(json, path), \
			 expected)
#define expect_number(json, path, expected)                                                        \
	cr_expect(json_is_number(at(json, path)) &&                                                \
			  json_number_value(at(json, path)) == (double)(expected),                 \
		  "%s is %s, not %.0f", path, shown(json, path), (double)(expected))
/* A COUNT of calls on a lock that were not logged. */
void script_count(struct actor *actor, uint64_t time, enum call call, const char *lock,
		  int64_t count, enum call_result result);
