#include "analysis/histogram.h"
#include "base/numbers.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return compare_numbers(a, b);
}

Test(histogram, percentiles_are_within_two_percent_at_any_scale)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);

	for (int round = 0; round < 200; round++) {
		struct histogram histogram = {0};
		uint64_t values[1000];
		int count = g_rand_int_range(random, 1, 1001);
		for (int i = 0; i < count; i++) {
			values[i] = (uint64_t)exp2(g_rand_double_range(random, 0, 1 + round % 63));
			histogram_add(&histogram, values[i]);
		}
		qsort(values, count, sizeof(*values), ascending);
		for (int percent = 1; percent < 100; percent += 7) {
			size_t rank = (percent * count + 99) / 100;
			double exact = (double)values[rank - 1];
			cr_assert_leq(
				fabs(histogram_percentile(&histogram, percent / 100.0) - exact),
				exact / 64);
		}
		cr_assert_eq(histogram_percentile(&histogram, 1), values[count - 1]);
		histogram_clear(&histogram);
	}
}

Test(histogram, holds_both_extremes)
{
	struct histogram histogram = {0};

	histogram_add(&histogram, 0);
	histogram_add(&histogram, UINT64_MAX - 1);
	histogram_add(&histogram, UINT64_MAX);
	cr_expect_eq(histogram_percentile(&histogram, 0.1), 0);
	cr_expect_gt(histogram_percentile(&histogram, 0.5), UINT64_MAX / 100 * 98);
	cr_expect_eq(histogram_percentile(&histogram, 1), UINT64_MAX);
	histogram_clear(&histogram);
}

Test(histogram, a_weighted_merge_moves_the_median)
{
	struct histogram logged = {0}, sampled = {0};

	for (int i = 0; i < 10; i++)
		histogram_add(&logged, 5000);
	histogram_add(&sampled, 20);
	histogram_merge(&logged, &sampled, 100);
	cr_expect_eq(logged.count, 110);
	cr_expect_eq(histogram_percentile(&logged, 0.5), 20);
	cr_expect_eq(histogram_percentile(&logged, 0.99), 5000);
	cr_expect_eq(logged.length, 2);
	histogram_clear(&logged);
	histogram_clear(&sampled);
}
