/*
 * Keeps each thread's last unfinished wait, with the locks that it held then, and looks for cycles.
 * A killed program's threads end one by one, so what counts is that all were stuck at one time.
 */
#include "analysis/deadlocks.h"

#include "base/numbers.h"

enum {
	/* A reader that has waited this long among readers is not just slow to wake. */
	READER_PATIENCE_NS = 10000000,
};

enum mark {
	UNSEEN,
	ON_TRAIL,
	DONE,
};

struct held_lock {
	struct stuck *holder;
	uint32_t object, stack;
	bool reader;
};

/* A thread in a wait that has not ended. */
struct stuck {
	struct deadlock_member member;
	uint64_t until;
	uint32_t joined_tid;
	bool selected, reader;
	bool resumed;       /* after a gap, and not found waiting again */
	bool behind_writer; /* only readers hold the lock, so a writer's claim keeps it out */
	GArray *held;       /* struct held_lock */

	GArray *blockers; /* struct held_lock, with object 0 where it is not by a lock */
	guint next_blocker;
	enum mark mark;
};

struct deadlock_finder {
	GHashTable *stuck;       /* by thread index */
	GHashTable *semaphorish; /* locks that one thread has released for another */
};

static void stuck_free(void *pointer)
{
	struct stuck *stuck = pointer;
	g_array_unref(stuck->held);
	g_array_unref(stuck->blockers);
	g_free(stuck);
}

static struct stuck *stuck_of(const struct deadlock_finder *finder,
			      const struct timeline_thread *thread)
{
	return g_hash_table_lookup(finder->stuck, GUINT_TO_POINTER(thread->index));
}

static void forget(struct deadlock_finder *finder, const struct timeline_thread *thread)
{
	if (g_hash_table_size(finder->stuck))
		g_hash_table_remove(finder->stuck, GUINT_TO_POINTER(thread->index));
}

/* However a condition's wait ends, by a timeout too, it needs its mutex to return. */
static bool could_be_for_ever(const struct wait *wait)
{
	if (wait->class == WAIT_CONDITION)
		return wait->mutex;
	if (wait->timeout_ns || call_gives_up(wait->call))
		return false;
	return wait->class == WAIT_LOCK ? wait->object : wait->joined_tid;
}

static bool waited_for_readers_alone(const struct wait *wait)
{
	for (size_t i = 0; i < wait->share_count; i++)
		if (!wait->shares[i].reader)
			return false;
	return wait->end - wait->begin >= READER_PATIENCE_NS;
}

static void on_wait(void *context, const struct wait *wait)
{
	struct deadlock_finder *finder = context;
	const struct timeline_thread *thread = wait->thread;
	if (!wait->unfinished || !could_be_for_ever(wait)) {
		forget(finder, thread);
		return;
	}
	const struct stuck *before_gap = stuck_of(finder, thread);
	struct stuck *stuck = g_new(struct stuck, 1);
	*stuck = (struct stuck){
		.member = {.thread_index = thread->index,
			   .process = thread->process,
			   .tid = thread->tid,
			   .name = thread->name,
			   .call = wait->call,
			   .wanted = wait->class == WAIT_CONDITION ? wait->mutex
				     : wait->class == WAIT_LOCK    ? wait->object
								   : 0,
			   .stack = wait->stack,
			   .since = wait->begin},
		.until = wait->end,
		.joined_tid = wait->joined_tid,
		.selected = thread->selected,
		.reader = call_info(wait->call)->role == ROLE_READ_LOCK,
		.held = g_array_new(false, false, sizeof(struct held_lock)),
		.blockers = g_array_new(false, false, sizeof(struct held_lock)),
	};
	stuck->behind_writer = stuck->reader && waited_for_readers_alone(wait);
	if (before_gap && wait->carried && before_gap->member.wanted == stuck->member.wanted &&
	    before_gap->member.stack == wait->stack)
		stuck->member.since = before_gap->member.since;
	g_hash_table_insert(finder->stuck, GUINT_TO_POINTER(thread->index), stuck);
}

static void on_hold(void *context, const struct hold *hold)
{
	struct deadlock_finder *finder = context;
	if (hold->released_by_other)
		g_hash_table_add(finder->semaphorish, GUINT_TO_POINTER(hold->object));
	struct stuck *stuck = hold->unfinished ? stuck_of(finder, hold->thread) : NULL;
	if (!stuck)
		return;
	struct held_lock held = {stuck, hold->object, hold->stack, hold->reader};
	if (hold->end == stuck->until)
		g_array_append_val(stuck->held, held);
}

/* A wait that a loss cut short may well have ended, and so may one that a gap did. */
static void on_event(void *context, const struct timeline_thread *thread, int cpu,
		     const struct event *event)
{
	struct stuck *stuck = stuck_of(context, thread);
	(void)cpu;
	if (event->kind == EVENT_LOST)
		forget(context, thread);
	else if (stuck)
		stuck->resumed = true;
}

struct deadlock_finder *deadlock_finder_new(struct trace *trace)
{
	struct deadlock_finder *finder = g_new(struct deadlock_finder, 1);
	*finder = (struct deadlock_finder){
		.stuck = g_hash_table_new_full(NULL, NULL, NULL, stuck_free),
		.semaphorish = g_hash_table_new(NULL, NULL)};
	(void)trace;
	return finder;
}

struct timeline_observer deadlock_finder_observer(struct deadlock_finder *finder)
{
	return (struct timeline_observer){.context = finder,
					  .wait = on_wait,
					  .hold = on_hold,
					  .event = on_event,
					  .event_kinds =
						  EVENT_BIT(EVENT_LOST) | EVENT_BIT(EVENT_RESUME),
					  .all_threads = true};
}

/* Whoever can keep others waiting, listed under a lock and 0, or under a process and a tid. */
struct claims {
	uint64_t key;
	GSList *holds;   /* struct held_lock */
	GSList *writers; /* struct stuck that wait for the lock */
	struct stuck *thread;
};

static void claims_free(void *pointer)
{
	struct claims *claims = pointer;
	g_slist_free(claims->holds);
	g_slist_free(claims->writers);
	g_free(claims);
}

static struct claims *claims_at(GHashTable *table, uint32_t high, uint32_t low)
{
	return pair_table_entry(table, pair_key(high, low), sizeof(struct claims));
}

static void list_claims(GHashTable *table, struct stuck *stuck)
{
	claims_at(table, stuck->member.process, stuck->member.tid)->thread = stuck;
	if (stuck->member.wanted && !stuck->reader) {
		struct claims *claims = claims_at(table, stuck->member.wanted, 0);
		claims->writers = g_slist_prepend(claims->writers, stuck);
	}
	for (guint i = 0; i < stuck->held->len; i++) {
		struct held_lock *held = &g_array_index(stuck->held, struct held_lock, i);
		struct claims *claims = claims_at(table, held->object, 0);
		claims->holds = g_slist_prepend(claims->holds, held);
	}
}

static void find_blockers(const struct deadlock_finder *finder, GHashTable *table,
			  struct stuck *stuck)
{
	uint32_t lock = stuck->member.wanted;
	if (!lock) {
		struct held_lock joined = {
			.holder =
				claims_at(table, stuck->member.process, stuck->joined_tid)->thread};
		if (joined.holder && joined.holder != stuck)
			g_array_append_val(stuck->blockers, joined);
		return;
	}
	if (g_hash_table_contains(finder->semaphorish, GUINT_TO_POINTER(lock)))
		return;
	const struct claims *claims = claims_at(table, lock, 0);
	bool on_condition = wait_class_of_call(stuck->member.call) == WAIT_CONDITION;
	for (const GSList *link = claims->holds; link; link = link->next) {
		const struct held_lock *held = link->data;
		if (!(held->reader && stuck->reader) && !(on_condition && held->holder == stuck))
			g_array_append_vals(stuck->blockers, held, 1);
	}
	for (const GSList *link = stuck->behind_writer ? claims->writers : NULL; link;
	     link = link->next)
		g_array_append_vals(stuck->blockers, &(struct held_lock){.holder = link->data}, 1);
}

static const struct held_lock *last_followed(const struct stuck *stuck)
{
	return &g_array_index(stuck->blockers, struct held_lock, stuck->next_blocker - 1);
}

/* The trail has come back to `first`. */
static void add_cycle(GArray *cycles, const GPtrArray *trail, const struct stuck *first)
{
	struct deadlock cycle = {.members = g_array_new(false, false, sizeof first->member)};
	uint64_t until = UINT64_MAX;
	bool selected = false;
	guint start = trail->len - 1;
	const struct stuck *before = trail->pdata[start];

	while (trail->pdata[start] != first)
		start--;
	for (guint i = start; i < trail->len; before = trail->pdata[i++]) {
		const struct stuck *stuck = trail->pdata[i];
		struct deadlock_member member = stuck->member;
		member.held = last_followed(before)->object;
		member.held_stack = last_followed(before)->stack;
		g_array_append_val(cycle.members, member);
		cycle.time = MAX(cycle.time, member.since);
		until = MIN(until, stuck->until);
		selected |= stuck->selected;
	}
	if (selected && cycle.time <= until)
		g_array_append_val(cycles, cycle);
	else
		g_array_unref(cycle.members);
}

static void search_from(GArray *cycles, struct stuck *root)
{
	g_autoptr(GPtrArray) trail = g_ptr_array_new();
	g_ptr_array_add(trail, root);
	while (trail->len) {
		struct stuck *stuck = trail->pdata[trail->len - 1];
		stuck->mark = ON_TRAIL;
		if (stuck->next_blocker == stuck->blockers->len) {
			stuck->mark = DONE;
			g_ptr_array_remove_index(trail, trail->len - 1);
			continue;
		}
		stuck->next_blocker++;
		struct stuck *next = last_followed(stuck)->holder;
		if (next->mark == UNSEEN) {
			g_ptr_array_add(trail, next);
		} else if (next->mark == ON_TRAIL) {
			add_cycle(cycles, trail, next);
			stuck->next_blocker = stuck->blockers->len; /* one cycle each is enough */
		}
	}
}

static int by_index(const void *a, const void *b)
{
	return compare_numbers(((const struct stuck *)a)->member.thread_index,
			       ((const struct stuck *)b)->member.thread_index);
}

static int by_time(const void *a, const void *b)
{
	return compare_numbers(((const struct deadlock *)a)->time,
			       ((const struct deadlock *)b)->time);
}

static gboolean has_resumed(void *index, void *stuck, void *unused)
{
	(void)index, (void)unused;
	return ((struct stuck *)stuck)->resumed;
}

struct deadlocks *deadlock_finder_finish(struct deadlock_finder *finder)
{
	struct deadlocks *deadlocks = g_new(struct deadlocks, 1);
	g_autoptr(GHashTable) claims = pair_table_new(claims_free);
	g_hash_table_foreach_remove(finder->stuck, has_resumed, NULL);
	g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(finder->stuck), by_index);

	deadlocks->cycles = g_array_new(false, false, sizeof(struct deadlock));
	for (const GList *link = all; link; link = link->next)
		list_claims(claims, link->data);
	for (const GList *link = all; link; link = link->next)
		find_blockers(finder, claims, link->data);
	for (const GList *link = all; link; link = link->next)
		search_from(deadlocks->cycles, link->data);
	g_array_sort(deadlocks->cycles, by_time);

	g_hash_table_unref(finder->stuck);
	g_hash_table_unref(finder->semaphorish);
	g_free(finder);
	return deadlocks;
}

struct deadlocks *deadlocks_of(struct trace *trace, const struct timeline_filter *filter)
{
	struct deadlock_finder *finder = deadlock_finder_new(trace);
	struct timeline_observer observer = deadlock_finder_observer(finder);
	timeline_replay(trace, filter, &observer, 1, NULL);
	return deadlock_finder_finish(finder);
}

void deadlocks_free(struct deadlocks *deadlocks)
{
	if (!deadlocks)
		return;
	for (guint i = 0; i < deadlocks->cycles->len; i++)
		g_array_unref(g_array_index(deadlocks->cycles, struct deadlock, i).members);
	g_array_unref(deadlocks->cycles);
	g_free(deadlocks);
}
