/* Hardware counters against a loop of known length. scripts/check-arm64 runs these in QEMU. */
#include "support/harness.h"

#include <criterion/criterion.h>
#include <math.h>

/* The report, or NULL if the machine cannot count this. */
static json_t *count(const char *counters, const char *name, const char **reason)
{
	g_autofree char *variables = g_strdup_printf("WEFT_COUNTERS='%s'", counters);
	json_t *report = record_and_report(variables, "counters/known_loop");
	json_t *row;
	size_t i;
	*reason = "libpfm4 has no such name for this processor";
	json_array_foreach(json_object_get(report, "counters"), i, row)
	{
		if (g_strcmp0(json_string_value(json_object_get(row, "name")), name) != 0)
			continue;
		if (json_is_true(json_object_get(row, "available")))
			return report;
		*reason = json_string_value(json_object_get(row, "reason"));
	}
	return NULL;
}

static void expect_instructions(json_t *row, const char *name, const char *what, double known)
{
	double counted = json_number_at(json_object_get(row, "counters"), name);
	cr_expect_leq(fabs(counted - known), known / 100, "%s: %s counted %.0f, not %.0f", what,
		      name, counted, known);
	if (g_getenv("EXPECT_HARDWARE_COUNTERS"))
		printf("%s: %s counted %.0f of %.0f\n", what, name, counted, known);
}

static void expect_known_counts(const char *counters, const char *name)
{
	const char *reason;
	json_t *report = count(counters, name, &reason);
	if (!report && g_getenv("EXPECT_HARDWARE_COUNTERS"))
		cr_assert_fail("%s is unavailable: %s", name, reason);
	if (!report) {
		fprintf(stderr, "skipped: %s is unavailable: %s\n", name, reason);
		cr_skip_test("this machine does not count %s", name);
	}

	json_t *regions = json_object_get(report, "regions");
	cr_assert_eq(json_array_size(regions), 2);
	expect_instructions(json_find(json_object_get(report, "threads"), "name", "looper"), name,
			    "thread", 120e6);
	expect_instructions(json_array_get(regions, 0), name, "outer region", 80e6);
	expect_instructions(json_array_get(regions, 1), name, "inner region", 50e6);
}

Test(instructions, by_generic_name)
{
	expect_known_counts("instructions", "instructions");
}

Test(instructions, by_native_name)
{
#if defined(__aarch64__)
	const char *name = "INST_RETIRED";
#else
	const char *name = __builtin_cpu_is("amd") ? "RETIRED_INSTRUCTIONS" : "INST_RETIRED:ANY_P";
#endif
	expect_known_counts(name, name);
}

Test(instructions, in_a_group_beside_other_counters)
{
	expect_known_counts("page-faults,{cycles,instructions}", "instructions");
}
