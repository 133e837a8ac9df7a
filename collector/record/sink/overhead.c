#include "record/sink/overhead.h"

#include <glib.h>

uint64_t overhead_estimate(const struct tallies *tallies, uint64_t sample_hz)
{
	/* The unit costs are those of warm caches, so the samples often find more. */
	uint64_t by_count = tallies->records * 35 + tallies->frames * 8 +
			    tallies->counted_calls * 7 + tallies->repeated_yields * 30;
	uint64_t by_samples = tallies->library_samples * (1000000000 / MAX(sample_hz, 1));
	uint64_t in_kernel = tallies->threads * 30000 + tallies->switches * 1500 +
			     tallies->sampled_switches * 3000 + tallies->samples * 5000;

	return MAX(by_count, by_samples) + in_kernel;
}
