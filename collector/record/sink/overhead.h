/* What recording costs the program, apart from the collector. docs/performance.md has the method.
 */
#pragma once

#include <stdint.h>

struct tallies {
	uint64_t records, frames, counted_calls, repeated_yields, threads, switches, samples;
	uint64_t sampled_switches; /* those while perf was sampling */
	uint64_t library_samples;  /* in libweft's own code */
};

uint64_t overhead_estimate(const struct tallies *tallies, uint64_t sample_hz);
