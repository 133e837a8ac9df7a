/* One time line for the program's ticks, the kernel's stamps and our own: ns from the start. */
#pragma once

#include "ticks.h"

struct clock_reading {
	uint64_t ticks, ns;
};

struct recording_clock {
	bool use_cycles;
	int64_t namespace_offset; /* the kernel's streams ignore time namespaces, so we take it off
				   */
	uint64_t zero_ns;
	struct clock_reading first, latest;
	double ns_per_tick;
};

void recording_clock_init(struct recording_clock *clock);
/* Makes now time 0, and returns the wall clock. */
int64_t recording_clock_start(struct recording_clock *clock);
/* Returns the present, and renews the conversion of ticks, which is best near this moment. */
uint64_t recording_clock_update(struct recording_clock *clock);
uint64_t recording_clock_now(const struct recording_clock *clock);

static inline uint64_t recording_clock_from_kernel(const struct recording_clock *clock, uint64_t ns)
{
	return ns > clock->zero_ns ? ns - clock->zero_ns : 0;
}

static inline uint64_t recording_clock_length(const struct recording_clock *clock, uint64_t ticks)
{
	return (uint64_t)((double)(ticks & (UINT64_MAX >> 12)) * clock->ns_per_tick);
}

/* UINT64_MAX for a stamp that is seconds ahead, and so cannot be one. */
static inline uint64_t recording_clock_from_ticks(const struct recording_clock *clock,
						  uint64_t ticks)
{
	double since_latest = (double)(int64_t)(ticks - clock->latest.ticks) * clock->ns_per_tick;
	double time = (double)(int64_t)(clock->latest.ns - clock->zero_ns) + since_latest;
	return since_latest > 60e9 ? UINT64_MAX : time > 0 ? (uint64_t)(int64_t)time : 0;
}
