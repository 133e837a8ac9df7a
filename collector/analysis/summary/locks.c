/*
 * Acquisitions, waits and holds of each lock.
 *
 * A busy thread counts most of its acquisitions, and the timeline estimates those holds from a
 * sample. Late holds are counted ones that came to light, by lasting or by meeting a waiter. One
 * that is longer than any sample is missing from that estimate, and is added; the rest are a floor.
 */
#include "analysis/summary/table.h"

#include <math.h>

struct lock {
	struct lock_row row;                /* first: the summary frees a lock through its row */
	struct histogram sampled;           /* each as often as it stands for */
	uint64_t estimated_ns, unestimated; /* of counted holds: the sum, and how many it lacks */
	uint64_t late_ns;
	uint64_t late_held_by;  /* when the latest late hold was certainly held */
	uint64_t waiting_since; /* without a break, while `waiting` is above 0 */
	uint32_t waiting;
	/* Waits that timed out on an unseen hold, whose release will name the holder. */
	struct site_row unnamed;
	uint64_t unnamed_since;
};

struct locks {
	struct summary *summary;
	GHashTable *cut_waits, *cut_holds;
};

void lock_row_free(void *pointer)
{
	struct lock_row *row = pointer;
	histogram_clear(&row->waits);
	histogram_clear(&row->holds);
	rows_free(row->waiters);
	rows_free(row->holders);
	g_free(row);
}

static struct lock *lock_of(struct summary *summary, uint32_t object)
{
	struct summary_tables *tables = summary->tables;

	if (G_LIKELY(tables->lock_by_object[object]))
		return (struct lock *)tables->lock_by_object[object];

	struct lock *lock = g_new0(struct lock, 1);
	const char *name = definitions_object(trace_definitions(summary->trace), object)->name;
	lock->row.object = object;
	lock->row.name = *name ? name : "[unknown]";
	lock->row.lock_count = 1;
	lock->row.group = &lock->row;
	tables->lock_by_object[object] = &lock->row;
	g_ptr_array_add(summary->locks, lock);
	return lock;
}

static bool takes_lock(enum call_role role)
{
	return role == ROLE_LOCK || role == ROLE_READ_LOCK || role == ROLE_TRY_LOCK ||
	       role == ROLE_TRY_READ_LOCK;
}

static void count_acquisitions(struct lock_row *row, enum call_role role, uint64_t count)
{
	row->acquisitions += count;
	if (role == ROLE_READ_LOCK || role == ROLE_TRY_READ_LOCK)
		row->read_acquisitions += count;
}

static void on_acquire(struct lock *lock, const struct event *event, enum call_role role)
{
	if (event->flags & FLAG_LATE)
		lock->late_held_by = excess(event->time, (uint64_t)MAX(event->value, 0));
	else if (event->flags & FLAG_CARRIED)
		return;
	else if (role == ROLE_CONDITION_WAIT)
		lock->row.reacquisitions++;
	else
		count_acquisitions(&lock->row, role, 1);
}

static void on_counted(void *context, const struct counted *counted)
{
	enum call_role role = call_info(counted->call)->role;
	if (!takes_lock(role))
		return;

	struct lock *lock = lock_of(((struct locks *)context)->summary, counted->object);
	if (counted->result == RESULT_BUSY)
		lock->row.failed_tries += counted->count;
	if (counted->result != RESULT_OK)
		return;
	count_acquisitions(&lock->row, role, counted->count);
	lock->row.counted_acquisitions += counted->count;
	if (counted->held_ns == UNMEASURED)
		lock->unestimated += counted->count;
	else
		lock->estimated_ns += counted->held_ns;
}

static void on_event(void *context, const struct timeline_thread *thread G_GNUC_UNUSED,
		     int cpu G_GNUC_UNUSED, const struct event *event)
{
	struct summary *summary = ((struct locks *)context)->summary;
	enum call_role role = call_info(event->call)->role;

	if (event->kind == EVENT_ACQUIRE) {
		on_acquire(lock_of(summary, event->object), event, role);
	} else if (!takes_lock(role)) {
		return;
	} else if (event->kind == EVENT_CALL && event->result == RESULT_BUSY) {
		lock_of(summary, event->object)->row.failed_tries++;
	} else if (event->kind == EVENT_WAIT_BEGIN) {
		struct lock *lock = lock_of(summary, event->object);
		if (lock->waiting++ == 0)
			lock->waiting_since = event->time;
	}
}

static void add_unknown(struct lock *lock, const struct wait *wait, uint64_t ns)
{
	lock->row.unknown_ns += ns;
	if (wait->unfinished || wait->result != RESULT_TIMED_OUT)
		return;
	if (!lock->unnamed.count)
		lock->unnamed_since = wait->end - ns;
	site_add(&lock->unnamed, 0, ns);
}

static void add_shares(struct sites *sites, struct lock *lock, const struct wait *wait)
{
	struct lock_row *row = &lock->row;

	for (size_t i = 0; i < wait->share_count; i++) {
		const struct blame_share *share = &wait->shares[i];
		if (share->unknown) {
			add_unknown(lock, wait, share->ns);
			continue;
		}
		if (share->thread_index == NO_THREAD) {
			row->handoff_ns += share->ns;
			continue;
		}
		struct site_row *holder = sites_row(sites, &row->holders, share->stack, 0);
		site_add(holder, share->thread_index, share->ns);
		holder->preempted_ns += share->preempted_ns;
		holder->asleep_ns += share->asleep_ns;
		holder->io_ns += share->io_ns;
	}
}

/* The GIL's holder shows only as it lets go, and answers for the rounds that timed out before. */
static void add_gil_shares(struct sites *sites, struct lock *lock, const struct wait *wait)
{
	uint64_t ns = wait->end - wait->begin;

	if (wait->waker_index == NO_THREAD) {
		add_unknown(lock, wait, ns);
		return;
	}
	lock->row.handoff_ns += wait->end - wait->wake_time;
	lock->row.unknown_ns -= lock->unnamed.ns;
	site_add(sites_row(sites, &lock->row.holders, wait->waker_stack, 0), wait->waker_index,
		 lock->unnamed.ns + wait->wake_time - wait->begin);
	lock->unnamed = (struct site_row){0};
}

static void on_wait(void *context, const struct wait *wait)
{
	struct locks *locks = context;
	if (wait->class != WAIT_LOCK && !wait->for_gil)
		return;

	struct sites *sites = locks->summary->tables->sites;
	struct lock *lock = lock_of(locks->summary, wait->object);
	struct lock_row *row = &lock->row;
	struct site_row *waiter = sites_row(sites, &row->waiters, wait->stack, 0);
	uint64_t ns = wait->end - wait->begin;

	lock->waiting -= lock->waiting > 0;
	site_add(waiter, wait->thread->index, ns);
	waiter->count += wait->calls - 1;
	if (pieces_add_wait(locks->cut_waits, &row->waits, wait))
		waiter->count -= waiter->count > 1;
	else
		row->contentions += wait->calls;
	row->timeouts += !wait->unfinished && wait->result == RESULT_TIMED_OUT;
	row->wait_ns += ns;
	row->is_sampled |= wait->sampled || wait->for_gil;
	if (wait->for_gil)
		add_gil_shares(sites, lock, wait);
	else
		add_shares(sites, lock, wait);
}

static void add_late_hold(struct sites *sites, struct lock *lock, const struct hold *hold)
{
	uint64_t held_by = MAX(lock->late_held_by, hold->begin);

	if (lock->waiting)
		held_by = MIN(held_by, MAX(lock->waiting_since, hold->begin));
	if (lock->unnamed.count) {
		held_by = MIN(held_by, lock->unnamed_since);
		lock->unnamed.thread_index = hold->thread->index;
		lock->row.unknown_ns -= lock->unnamed.ns;
		site_merge(sites_row(sites, &lock->row.holders, hold->stack, 0), &lock->unnamed);
	}
	uint64_t ns = excess(hold->end, held_by);
	if (ns <= lock->sampled.max) {
		lock->late_ns += ns;
		return;
	}
	lock->row.hold_ns += ns;
	histogram_add(&lock->row.holds, ns);
}

static void on_hold(void *context, const struct hold *hold)
{
	struct locks *locks = context;
	struct lock *lock = lock_of(locks->summary, hold->object);
	uint64_t ns = hold->end - hold->begin;

	if (G_UNLIKELY(hold->flags & FLAG_LATE)) {
		lock->row.holds_estimated = true;
		if (!hold->release_lost)
			add_late_hold(locks->summary->tables->sites, lock, hold);
	} else if (!hold->release_lost) {
		lock->row.hold_ns += ns;
		pieces_add(locks->cut_holds, &lock->row.holds, hold->thread->index, hold->object,
			   hold->flags & FLAG_CARRIED, hold->unfinished, ns);
		if (G_UNLIKELY(hold->stands_for))
			histogram_add_many(&lock->sampled, ns, (uint32_t)hold->stands_for);
	}
	if (G_UNLIKELY(lock->unnamed.count))
		lock->unnamed = (struct site_row){0};
}

static struct timeline_observer start(struct summary *summary)
{
	struct summary_tables *tables = summary->tables;
	struct locks *locks = g_new(struct locks, 1);

	*locks = (struct locks){summary, pair_table_new(g_free), pair_table_new(g_free)};
	uint32_t limit = definitions_limit(trace_definitions(summary->trace), DEFINITION_OBJECT);
	tables->lock_by_object = g_new0(struct lock_row *, MAX(limit, 1));

	summary->locks = g_ptr_array_new_with_free_func(lock_row_free);
	return (struct timeline_observer){.context = locks,
					  .event = on_event,
					  .event_kinds = EVENT_BIT(EVENT_ACQUIRE) |
							 EVENT_BIT(EVENT_CALL) |
							 EVENT_BIT(EVENT_WAIT_BEGIN),
					  .wait = on_wait,
					  .hold = on_hold,
					  .counted = on_counted};
}

/* For counted holds that came before any sample. Negative if there is nothing to go by. */
static double mean_hold(const struct lock *lock)
{
	const struct lock_row *row = &lock->row;
	uint64_t estimated = row->counted_acquisitions - lock->unestimated;

	if (estimated)
		return (double)lock->estimated_ns / (double)estimated;
	return row->holds.count ? (double)histogram_percentile(&row->holds, 0.5) : -1;
}

static void add_counted_holds(struct lock *lock, uint64_t most_ns)
{
	struct lock_row *row = &lock->row;
	double mean = mean_hold(lock);
	double counted_ns = (double)lock->estimated_ns + (double)lock->unestimated * mean;

	row->holds_estimated |= row->counted_acquisitions > 0;
	if (row->holds_estimated && mean < 0)
		row->hold_ns = UNMEASURED;
	else if (row->holds_estimated)
		row->hold_ns = (uint64_t)fmin(
			round((double)row->hold_ns + fmax(counted_ns, (double)lock->late_ns)),
			(double)most_ns);
	if (row->counted_acquisitions && lock->sampled.count)
		histogram_merge(&row->holds, &lock->sampled,
				(double)row->counted_acquisitions / (double)lock->sampled.count);
	histogram_clear(&lock->sampled);
}

int lock_compare(const void *left, const void *right)
{
	const struct lock_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return DESCENDING(a->wait_ns, b->wait_ns) ?: DESCENDING(a->acquisitions, b->acquisitions);
}

static void finish_rows(struct summary *summary)
{
	const struct timeline_totals *totals = &summary->totals;
	/* Counts are written now and then, so an edge cuts through some of them. */
	bool has_edges = totals->recorded_ns < trace_end_time(summary->trace);

	for (guint i = 0; i < summary->locks->len; i++) {
		struct lock *lock = summary->locks->pdata[i];
		struct lock_row *row = &lock->row;
		uint64_t most_ns = row->read_acquisitions ? summary->activity.lifetime_ns
							  : totals->recorded_ns;
		bool was_counted = row->counted_acquisitions || lock->sampled.count;

		row->acquisitions_estimated = totals->lost_events || (has_edges && was_counted);
		add_counted_holds(lock, most_ns);
		row->holds_estimated |= totals->lost_events > 0;
		/* A look may find a wait that began in a pause, on a lock whose use is known. */
		row->is_sampled &= !row->acquisitions;
		if (row->is_sampled) {
			row->hold_ns = UNMEASURED;
			histogram_clear(&row->holds);
		}
		sites_sort(row->waiters);
		sites_join_partial(summary->tables->sites, row->holders);
		sites_sort(row->holders);
	}
	g_ptr_array_sort(summary->locks, lock_compare);
	lock_groups_gather(summary);
}

static void finish(void *context)
{
	struct locks *locks = context;
	if (locks->summary->locks->len || summary_saw(locks->summary, GROUP_LOCK))
		finish_rows(locks->summary);
	else
		g_clear_pointer(&locks->summary->locks, rows_free);
	g_hash_table_unref(locks->cut_waits);
	g_hash_table_unref(locks->cut_holds);
	g_free(locks);
}

const struct table locks_table = {start, finish};
