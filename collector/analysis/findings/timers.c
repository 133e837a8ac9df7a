/* Sleeps and timeouts that the run would be faster without, had they ended when they could. */
#include "analysis/findings/detector.h"

void detect_timers(struct search *search)
{
	g_autoptr(GPtrArray) all = waiting_by_time(search->evidence->timers);

	/* A server's are told as parts of its requests. */
	if (summary_served(search->summary))
		return;
	/* Tickers sleep longest, so a few more are tried than elsewhere. */
	for (guint i = 0; i < MIN(all->len, 2 * MOST_SUSPECTS); i++) {
		const struct waiting *waiting = all->pdata[i];
		uint32_t stack = (uint32_t)waiting->key;
		if (!stack || waiting->ns < search->summary->totals.recorded_ns / 10)
			continue;
		g_autofree char *place = search_place_to_type(search, stack);
		struct finding *finding = suspect_add(
			search, waiting->class == WAIT_SLEEP ? FINDING_SLEEP : FINDING_TIMEOUT,
			summary_site(search->summary, stack)->function, stack, waiting->worst);
		finding->timer = (struct timer_details){stack, waiting->count};
		finding->delay_ns = waiting->ns;
		finding->object = waiting->held;
		suspect_add_fix(finding, FIX_PROMPT_WAITS, place, LEAST_SERIAL_GAIN);
	}
}
