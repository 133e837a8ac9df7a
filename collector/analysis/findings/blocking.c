/* Waits that no mutex or queue accounts for: a disk, a call that a look found, the GIL. */
#include "analysis/findings/culprit.h"
#include "analysis/findings/detector.h"

/* Of the time that threads had work. */
#define LEAST_SHARE 0.1

static double share_of_work(const struct search *search, uint64_t ns)
{
	const struct activity *activity = &search->summary->activity;

	return (double)ns / (double)MAX(activity->lifetime_ns - activity->idle_ns -
						activity->blocked_ns[WAIT_JOIN],
					1);
}

static const struct wait_row *row_at(const struct search *search, const struct waiting *waiting)
{
	const GPtrArray *rows = search->summary->waits;
	const struct frame *site = summary_site(search->summary, (uint32_t)waiting->key);

	for (guint i = 0; rows && i < rows->len; i++) {
		const struct wait_row *row = rows->pdata[i];
		if (row->call == waiting->call &&
		    summary_site(search->summary, row->site.stack) == site)
			return row;
	}
	return NULL;
}

static struct finding *add_blocking(struct search *search, const struct waiting *waiting)
{
	uint32_t stack = (uint32_t)waiting->key;
	g_autofree char *place = search_place_to_type(search, stack);
	const struct wait_row *row = row_at(search, waiting);
	struct finding *finding =
		suspect_add(search, FINDING_BLOCKING,
			    summary_site(search->summary, stack)->function, stack, waiting->worst);

	finding->blocking = (struct blocking_details){
		waiting->call, stack, waiting->count,
		row && row->wakers && row->wakers->len ? row->wakers->pdata[0] : NULL,
		waiting->is_sampled};
	finding->delay_ns = waiting->ns;
	suspect_add_fix(finding, FIX_REMOVE_WAITS, place, LEAST_SERIAL_GAIN);
	return finding;
}

static void detect_gil(struct search *search)
{
	const GPtrArray *groups = search->summary->lock_groups;

	for (guint i = 0; groups && i < groups->len; i++) {
		const struct lock_row *lock = groups->pdata[i];
		if (share_of_work(search, lock->wait_ns) < LEAST_SHARE || !lock->waiters ||
		    !object_is_gil(definitions_object(search->definitions, lock->object)))
			continue;
		const struct site_row *waiter = lock->waiters->pdata[0];
		struct finding *finding =
			suspect_add(search, FINDING_GIL, GIL_NAME, waiter->stack,
				    evidence_of_object(search->evidence, lock->object)->worst);
		finding->lock = (struct lock_details){
			.row = lock, .holder = lock->holders ? lock->holders->pdata[0] : NULL};
		finding->object = lock->object;
		finding->delay_ns = lock->wait_ns;
		finding->burden = NEEDS_NOTHING;
		finding->cost_share =
			MIN((double)lock->wait_ns / (double)search->summary->totals.recorded_ns, 1);
		suspect_add_fix(finding, FIX_REMOVE_LOCK, GIL_NAME, LEAST_GAIN);
	}
}

void detect_blocking(struct search *search)
{
	g_autoptr(GPtrArray) all = waiting_by_time(search->evidence->blocking);

	detect_gil(search);
	/* A server's are told as parts of its requests. */
	for (guint i = 0; i < MIN(all->len, MOST_SUSPECTS) && !summary_served(search->summary);
	     i++) {
		const struct waiting *waiting = all->pdata[i];
		double share = share_of_work(search, waiting->ns);
		if (share < LEAST_SHARE || !waiting->key ||
		    is_in_libc_lock(search, (uint32_t)waiting->key))
			continue;
		struct finding *finding = add_blocking(search, waiting);
		bool is_hidden = waiting->is_sampled || call_is_the_kernels(waiting->call);
		finding->burden = is_hidden ? NEEDS_NOTHING : NEEDS_DOUBT;
		finding->cost_share = is_hidden ? share : 0;
	}
}
