#include "analysis/derived.h"

#include <math.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

const struct derivation derivations[] = {
	{"ipc", "IPC", false,
	 NAMES("instructions", "inst_retired", "instruction_retired", "retired_instructions"),
	 NAMES("cycles", "cpu-cycles", "cpu_cycles", "unhalted_core_cycles")},
	{"cache_miss_rate", "cache misses", true, NAMES("cache-misses"), NAMES("cache-references")},
	{"branch_miss_rate", "branch misses", true, NAMES("branch-misses"),
	 NAMES("branches", "branch-instructions")},
	{"l1d_miss_rate", "L1d misses", true, NAMES("l1-dcache-load-misses"),
	 NAMES("l1-dcache-loads")},
	{"llc_miss_rate", "LLC misses", true, NAMES("llc-load-misses"), NAMES("llc-loads")},
	{"dtlb_miss_rate", "dTLB misses", true, NAMES("dtlb-load-misses"), NAMES("dtlb-loads")},
	{0},
};

static int index_of(const struct run *run, const char *const *names)
{
	for (guint i = 0; i < run->counters->len; i++) {
		g_autofree char *name = g_ascii_strdown(run_counter(run, i)->name, -1);
		name[strcspn(name, ":")] = '\0';
		/* On a hybrid CPU: "cpu_core/cycles/". */
		g_auto(GStrv) parts = g_strsplit(name, "/", 3);
		if (parts[0] && g_strv_contains(names, parts[1] ?: parts[0]))
			return (int)i;
	}
	return -1;
}

struct derived derive(const struct run *run, const struct counter_delta *counters,
		      const struct derivation *rule)
{
	int above = index_of(run, rule->numerators);
	int below = above < 0 ? -1 : index_of(run, rule->denominators);
	struct derived derived = {.asked_for = below >= 0, .value = NAN};

	if (!derived.asked_for || counters[above].value == UNMEASURED ||
	    counters[below].value == UNMEASURED || counters[below].value == 0)
		return derived;
	derived.value = (double)counters[above].value / (double)counters[below].value;
	derived.estimated = counters[above].estimated || counters[below].estimated;
	return derived;
}
