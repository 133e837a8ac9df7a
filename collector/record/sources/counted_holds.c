#include "record/sources/counted_holds.h"

#include "record/processes/objects.h"
#include "record/processes/stacks.h"

/* Rounds can follow closely, and a hold that brief is likely to end as it is marked. */
#define LEAST_AGE MILLISECONDS(5)

struct sighting {
	uint64_t lock, site, stamp;
	uint64_t first_seen, last_seen, gone_by;
	bool is_announced;
};

#define SIGHTING(slot, i) (&g_array_index((slot)->owner.sightings, struct sighting, i))

static guint sighting_count(const struct slot_source *slot)
{
	return slot->owner.sightings ? slot->owner.sightings->len : 0;
}

/* The count of sightings if there is none. */
static guint find(const struct slot_source *slot, uint64_t lock, uint64_t stamp)
{
	guint i = 0;
	while (i < sighting_count(slot) &&
	       (SIGHTING(slot, i)->lock != lock || SIGHTING(slot, i)->stamp != stamp))
		i++;
	return i;
}

static void emit(struct sink *sink, struct tracked_thread *thread, enum event_kind kind,
		 const struct sighting *hold)
{
	enum call call = (uint8_t)hold->stamp;
	enum object_kind lock_kind = call_info(call)->object_kind;
	struct event event = {.kind = (uint8_t)kind, .thread = thread->id};

	if (lock_kind == OBJECT_CONDITION)
		lock_kind = OBJECT_MUTEX;
	if (!object_kind_is_lock(lock_kind))
		return;
	if (kind == EVENT_ACQUIRE) {
		event.call = (uint8_t)call;
		event.flags = FLAG_LATE;
		event.stack = stacks_of_function(thread->process, hold->site - 1);
		event.value = (int64_t)excess(sink->time, hold->first_seen);
	} else {
		event.call = lock_kind == OBJECT_MUTEX    ? CALL_pthread_mutex_unlock
			     : lock_kind == OBJECT_RWLOCK ? CALL_pthread_rwlock_unlock
							  : CALL_pthread_spin_unlock;
	}
	event.object = objects_use(thread->process, hold->lock, lock_kind, event.stack, true);
	sink_emit(sink, &event);
}

/* All loads are relaxed: what was torn is not seen a second time. NULL above the innermost. */
static struct sighting *sight(struct slot_source *slot, struct counted_hold *hold, uint64_t now)
{
	struct sighting seen = {.lock = atomic_load_explicit(&hold->lock, memory_order_relaxed) &
					~HOLD_ANNOUNCED,
				.site = atomic_load_explicit(&hold->site, memory_order_relaxed),
				.stamp = atomic_load_explicit(&hold->stamp, memory_order_relaxed),
				.first_seen = now};
	if (!seen.lock)
		return NULL;

	guint i = find(slot, seen.lock, seen.stamp);
	if (!slot->owner.sightings)
		slot->owner.sightings = g_array_new(FALSE, FALSE, sizeof seen);
	if (i == sighting_count(slot))
		g_array_append_val(slot->owner.sightings, seen);
	SIGHTING(slot, i)->last_seen = now;
	SIGHTING(slot, i)->gone_by = 0;
	return SIGHTING(slot, i);
}

static void drop_gone(struct sink *sink, struct slot_source *slot, uint64_t now)
{
	for (guint i = sighting_count(slot); i-- > 0;) {
		struct sighting *hold = SIGHTING(slot, i);
		if (hold->last_seen == now)
			continue;
		hold->gone_by = hold->gone_by ?: now;
		/* The thread's own word may be waiting for the merge. */
		if (hold->is_announced && sink->time < hold->gone_by)
			continue;
		if (hold->is_announced)
			emit(sink, slot->owner.thread, EVENT_RELEASE, hold);
		g_array_remove_index(slot->owner.sightings, i);
	}
}

static bool is_due(const struct sighting *hold, enum hold_look look, uint64_t time)
{
	return look == LOOK_LAST || (look == LOOK_AT_RESUME && hold->stamp & HOLD_FROM_PAUSE) ||
	       time >= hold->first_seen + LEAST_AGE;
}

void counted_holds_look(struct sink *sink, const struct session *session, struct slot_source *slot,
			enum hold_look look)
{
	struct counted_hold *holds = slot->shared->counting.holds;

	/* A busy thread may have logged a hold that it has yet to remove. Acquire: if it is not,
	 * we see that removal. */
	if (atomic_load_explicit(&slot->shared->busy, memory_order_acquire) ||
	    (!sighting_count(slot) && !atomic_load_explicit(&holds->lock, memory_order_relaxed)))
		return;

	uint64_t now = recording_clock_now(&session->clock);
	for (int i = 0; i < HELD_MAX; i++) {
		struct sighting *hold = sight(slot, &holds[i], now);
		if (!hold)
			break;
		if (hold->is_announced || !is_due(hold, look, sink->time))
			continue;
		uint64_t unmarked = hold->lock;
		/* Relaxed: the mark orders nothing. It fails if the hold has ended meanwhile. */
		hold->is_announced = atomic_compare_exchange_strong_explicit(
			&holds[i].lock, &unmarked, unmarked | HOLD_ANNOUNCED, memory_order_relaxed,
			memory_order_relaxed);
		if (hold->is_announced)
			emit(sink, slot->owner.thread, EVENT_ACQUIRE, hold);
	}
	drop_gone(sink, slot, now);
}

void counted_holds_look_at_all(struct sink *sink, const struct session *session,
			       const struct process_table *processes, enum hold_look look)
{
	g_autoptr(GPtrArray) threads = processes_threads(processes);

	for (guint i = 0; i < threads->len; i++) {
		const struct tracked_thread *thread = threads->pdata[i];
		if (thread->slot)
			counted_holds_look(sink, session, thread->slot, look);
	}
}

bool counted_holds_settle(struct slot_source *slot, const struct record *record)
{
	guint i = find(slot, record->object, record_argument(record, 0));
	if (i == sighting_count(slot))
		return false;

	bool was_announced = SIGHTING(slot, i)->is_announced;
	g_array_remove_index(slot->owner.sightings, i);
	return was_announced;
}
