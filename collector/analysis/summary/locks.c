/*
 * Acquisitions, waits and holds of each lock.
 *
 * A busy thread counts most of its acquisitions and logs a random sample, so holds are of three
 * kinds: logged ones, which stand for themselves; sampled ones, which also stand for the counted;
 * and late ones, counted ones that came to light by meeting a waiter. Those are the long ones, so
 * they would skew a mean. They only give a floor.
 */
#include "analysis/summary/table.h"

#include <math.h>

enum {
	/* This many of the longest samples may be flukes, in a sample of at least that size. */
	MOST_OUTLIERS = 3,
	LEAST_SAMPLES = 16,
};

struct lock {
	struct lock_row row; /* first: the summary frees a lock through its row */
	struct histogram sampled;
	uint64_t longest[MOST_OUTLIERS]; /* descending; not yet in `sampled` and `sampled_ns` */
	unsigned longest_count;
	uint64_t sampled_ns, late_ns, late_max_ns;
	uint64_t late_seen_at;  /* when the latest late hold came to light */
	uint64_t waiting_since; /* without a break, while `waiting` is above 0 */
	uint32_t waiting;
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
		lock->late_seen_at = event->time;
	else if (event->flags & FLAG_CARRIED)
		return;
	else if (role == ROLE_CONDITION_WAIT)
		lock->row.reacquisitions++;
	else
		count_acquisitions(&lock->row, role, 1);
}

static void on_count(struct lock_row *row, const struct event *event, enum call_role role)
{
	uint64_t count = (uint64_t)MAX(event->value, 0);

	if (event->result == RESULT_BUSY) {
		row->failed_tries += count;
	} else if (event->result == RESULT_OK) {
		count_acquisitions(row, role, count);
		row->counted_acquisitions += count;
	}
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
	} else if (event->kind == EVENT_COUNT) {
		on_count(&lock_of(summary, event->object)->row, event, role);
	} else if (event->kind == EVENT_CALL && event->result == RESULT_BUSY) {
		lock_of(summary, event->object)->row.failed_tries++;
	} else if (event->kind == EVENT_WAIT_BEGIN) {
		struct lock *lock = lock_of(summary, event->object);
		if (lock->waiting++ == 0)
			lock->waiting_since = event->time;
	}
}

static void add_shares(struct sites *sites, struct lock_row *row, const struct wait *wait)
{
	for (size_t i = 0; i < wait->share_count; i++) {
		const struct blame_share *share = &wait->shares[i];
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

static void on_wait(void *context, const struct wait *wait)
{
	struct locks *locks = context;
	if (wait->class != WAIT_LOCK)
		return;

	struct sites *sites = locks->summary->tables->sites;
	struct lock *lock = lock_of(locks->summary, wait->object);
	struct lock_row *row = &lock->row;
	struct site_row *waiter = sites_row(sites, &row->waiters, wait->stack, 0);
	uint64_t ns = wait->end - wait->begin;

	lock->waiting -= lock->waiting > 0;
	site_add(waiter, wait->thread->index, ns);
	if (pieces_add(locks->cut_waits, &row->waits, wait->thread->index, wait->object,
		       wait->carried, wait->unfinished, ns))
		waiter->count -= waiter->count > 1;
	else
		row->contentions++;
	row->timeouts += !wait->unfinished && wait->result == RESULT_TIMED_OUT;
	row->wait_ns += ns;
	add_shares(sites, row, wait);
}

static void add_late_hold(struct lock *lock, const struct hold *hold)
{
	uint64_t held_by = lock->late_seen_at;
	if (lock->waiting)
		held_by = MIN(held_by, lock->waiting_since);
	uint64_t ns = hold->end - CLAMP(held_by, hold->begin, hold->end);
	lock->late_ns += ns;
	lock->late_max_ns = MAX(lock->late_max_ns, ns);
}

static void add_sample(struct lock *lock, uint64_t ns)
{
	lock->sampled_ns += ns;
	histogram_add(&lock->sampled, ns);
}

static void offer_sample(struct lock *lock, uint64_t ns)
{
	for (unsigned i = 0; i < lock->longest_count; i++) {
		uint64_t shorter = MIN(ns, lock->longest[i]);
		lock->longest[i] = MAX(ns, lock->longest[i]);
		ns = shorter;
	}
	if (lock->longest_count < MOST_OUTLIERS)
		lock->longest[lock->longest_count++] = ns;
	else
		add_sample(lock, ns);
}

/*
 * A hold that outweighs all shorter samples together, as a preempted one does, stands only for
 * itself. Scaled up, that one accident would be the whole estimate.
 */
static void settle_longest(struct lock *lock)
{
	bool can_tell = lock->sampled.count + lock->longest_count >= LEAST_SAMPLES;

	while (lock->longest_count) {
		uint64_t ns = lock->longest[--lock->longest_count];
		if (can_tell && ns > lock->sampled_ns)
			histogram_add(&lock->row.holds, ns);
		else
			add_sample(lock, ns);
	}
}

static void on_hold(void *context, const struct hold *hold)
{
	struct locks *locks = context;
	struct lock *lock = lock_of(locks->summary, hold->object);
	uint64_t ns = hold->end - hold->begin;

	if (hold->release_lost)
		return;
	if (hold->flags & FLAG_LATE) {
		add_late_hold(lock, hold);
		return;
	}
	lock->row.hold_ns += ns;
	if (hold->flags & FLAG_SAMPLED)
		offer_sample(lock, ns);
	else
		pieces_add(locks->cut_holds, &lock->row.holds, hold->thread->index, hold->object,
			   hold->flags & FLAG_CARRIED, hold->unfinished, ns);
}

static struct timeline_observer start(struct summary *summary)
{
	struct summary_tables *tables = summary->tables;
	struct locks *locks = g_new(struct locks, 1);

	*locks = (struct locks){summary, pair_table_new(g_free), pair_table_new(g_free)};
	uint32_t limit = definitions_limit(trace_definitions(summary->trace), DEFINITION_OBJECT);
	tables->lock_by_object = g_new0(struct lock_row *, MAX(limit, 1));
	if (!summary_saw(summary, GROUP_LOCK))
		return (struct timeline_observer){.context = locks};
	summary->locks = g_ptr_array_new_with_free_func(lock_row_free);
	return (struct timeline_observer){
		.context = locks,
		.event = on_event,
		.event_kinds = EVENT_BIT(EVENT_ACQUIRE) | EVENT_BIT(EVENT_COUNT) |
			       EVENT_BIT(EVENT_CALL) | EVENT_BIT(EVENT_WAIT_BEGIN),
		.wait = on_wait,
		.hold = on_hold};
}

/* Scales the sample up to the holds that were only counted. */
static void estimate_holds(struct lock *lock, uint64_t most_ns)
{
	struct lock_row *row = &lock->row;
	double counted = (double)row->counted_acquisitions;
	double samples = (double)lock->sampled.count;

	row->holds_estimated = row->counted_acquisitions || lock->late_ns;
	if (row->holds_estimated && samples == 0 && !row->holds.count && !lock->late_ns) {
		row->hold_ns = UNMEASURED;
		return;
	}
	if (row->holds_estimated) {
		/* A lock that the sample missed has only its logged holds to go by. */
		double mean = samples > 0 ? (double)lock->sampled_ns / samples
					  : (double)row->hold_ns / (double)MAX(row->holds.count, 1);
		double total = (double)row->hold_ns + fmax(counted * mean, (double)lock->late_ns);
		row->hold_ns = (uint64_t)fmin(round(total), (double)most_ns);
	}
	histogram_merge(&row->holds, &lock->sampled, samples > 0 ? 1 + counted / samples : 1);
	histogram_clear(&lock->sampled);
	if (lock->late_max_ns > row->holds.max)
		histogram_add(&row->holds, lock->late_max_ns);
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
		settle_longest(lock);
		bool was_counted = row->counted_acquisitions || lock->sampled.count;

		row->acquisitions_estimated = totals->lost_events || (has_edges && was_counted);
		estimate_holds(lock, most_ns);
		row->holds_estimated |= totals->lost_events > 0;
		sites_sort(row->waiters);
		sites_sort(row->holders);
	}
	g_ptr_array_sort(summary->locks, lock_compare);
	lock_groups_gather(summary);
}

static void finish(void *context)
{
	struct locks *locks = context;
	if (locks->summary->locks)
		finish_rows(locks->summary);
	g_hash_table_unref(locks->cut_waits);
	g_hash_table_unref(locks->cut_holds);
	g_free(locks);
}

const struct table locks_table = {start, finish};
