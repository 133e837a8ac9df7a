#include "timeline/gaps.h"

#include "base/numbers.h"
#include "base/search.h"

#include <stdbool.h>

struct gap {
	uint64_t begin, end;
	uint64_t recorded_time; /* at which the clock stands */
};

#define GAP(gaps, i) (&g_array_index(gaps, struct gap, i))

GArray *gaps_new(void)
{
	return g_array_new(false, false, sizeof(struct gap));
}

void gaps_add(GArray *gaps, uint64_t begin, uint64_t end)
{
	struct gap gap = {begin, end, gaps_recorded_time(gaps, begin)};

	g_array_append_val(gaps, gap);
}

uint64_t gaps_recorded_time(const GArray *gaps, uint64_t time)
{
	guint begun = FIRST_WHERE(i, gaps->len, GAP(gaps, i)->begin > time);

	if (!begun)
		return time;
	return GAP(gaps, begun - 1)->recorded_time + excess(time, GAP(gaps, begun - 1)->end);
}

uint64_t gaps_recorded_between(const GArray *gaps, uint64_t begin, uint64_t end)
{
	return excess(gaps_recorded_time(gaps, end), gaps_recorded_time(gaps, begin));
}
