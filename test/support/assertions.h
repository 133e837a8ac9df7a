/* Assertions that show the values when they fail. */
#pragma once

#include <criterion/criterion.h>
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
