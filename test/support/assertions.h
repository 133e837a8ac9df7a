/* Assertions that show the values when they fail. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <stdint.h>

#define assert_number(actual, expected)                                                            \
	do {                                                                                       \
		long long is = (long long)(actual), wanted = (long long)(expected);                \
		cr_assert(is == wanted, "%s is %lld, not %lld", #actual, is, wanted);              \
	} while (0)

#define assert_at_least(actual, least)                                                             \
	do {                                                                                       \
		double is = (double)(actual), wanted = (double)(least);                            \
		cr_assert(is >= wanted, "%s is %.0f, below %.0f", #actual, is, wanted);            \
	} while (0)

#define expect_match(text, pattern)                                                                \
	cr_expect(g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0), "no /%s/ in:\n%s",    \
		  pattern, text)
#define expect_no_match(text, pattern)                                                             \
	cr_expect_not(g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0), "/%s/ in:\n%s",   \
		      pattern, text)
