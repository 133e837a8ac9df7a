/* The scripted runs that every format is checked against. Each writes t.weft. */
#pragma once

#include "support/harness.h"

#include <criterion/criterion.h>
#include <string.h>

/*
 * For 1000 ns, `main` runs in rebuild and holds cache_lock from 100 to 500. `worker` lives from 50
 * to 900: it waits for the lock from 200 to 520, is preempted from 600 to 650 and sleeps from 700
 * to 800. Their samples cover 600 of 1000 ns and 300 of 380. They count 70 and 30 page faults.
 */
void write_contended_run(void);
/* A like run in which every name is hostile, and holds the word "evil". */
void write_hostile_run(void);

#define expect_contains(text, part)                                                                \
	cr_expect_not_null(strstr(text, part), "'%s' is not in:\n%s", part, text)
