/*
 * A lock is a finding if the run would be faster without its waits, however short they are, or if
 * threads queue for it while the critical path holds it.
 */
#include "analysis/change_names.h"
#include "analysis/findings/culprit.h"

#include <math.h>

#define LEAST_CONTENDED_SHARE 0.25

enum {
	/* Waiting that adds up to less than this part of the run cannot cost LEAST_GAIN. */
	LEAST_WAIT_PART = 25,
	LEAST_SAMPLES = 5,
	FEW_EVENTS = 1000000,
};

/* The member of a group that has nearly all of its waiting, if it has a name of its own. */
static const struct lock_row *narrow(const struct search *search, const struct lock_row *group)
{
	const struct lock_row *top = summary_lock(search->summary, group->object);
	bool stands_out = top && top->wait_ns >= group->wait_ns / 10 * 9;

	return stands_out && !g_str_equal(top->name, group->name) ? top : group;
}

static bool is_polled(const struct lock_row *lock)
{
	return lock->failed_tries > lock->acquisitions / 10;
}

static bool *objects_of(const struct search *search, const struct lock_row *lock)
{
	bool *objects = search_no_objects(search);
	const GPtrArray *all = search->summary->locks;
	for (guint i = 0; i < all->len; i++) {
		const struct lock_row *row = all->pdata[i];
		objects[row->object] = row == lock || row->group == lock;
	}
	return objects;
}

static double path_share(const struct search *search, const bool *objects, bool contended)
{
	uint64_t ns = 0;
	for (guint i = 0; i < search->path->locks->len; i++) {
		const struct path_lock *lock =
			&g_array_index(search->path->locks, struct path_lock, i);
		if (objects[lock->object])
			ns += contended ? lock->contended_ns : lock->ns;
	}
	return ns ? MIN((double)ns / (double)path_recorded_ns(search->path), 1) : 0;
}

/* The part of that in which `function` had taken the lock. */
static double path_share_of(const struct search *search, const bool *objects, const char *function)
{
	uint64_t ns = 0;
	for (guint i = 0; i < search->path->locks->len; i++) {
		const struct path_lock *lock =
			&g_array_index(search->path->locks, struct path_lock, i);
		for (guint j = 0; objects[lock->object] && j < lock->holders->len; j++) {
			const struct path_holder *holder =
				&g_array_index(lock->holders, struct path_holder, j);
			if (g_str_equal(summary_site(search->summary, holder->stack)->function,
					function))
				ns += holder->ns;
		}
	}
	return (double)ns / (double)path_recorded_ns(search->path);
}

/* The function below the holder's own in which most of the holding goes by, if there is one. */
static const struct frame *work_inside(const struct search *search, const struct site_row *holder,
				       const bool *objects)
{
	struct culprit inside = culprit_among(search, sample_delays, objects);

	if (inside.samples < LEAST_SAMPLES || inside.share < 0.5 ||
	    stack_has_function(search, holder->stack, UINT32_MAX, inside.frame->function))
		return NULL;
	return inside.frame;
}

static const struct site_row *heaviest(const GPtrArray *sites)
{
	const struct site_row *site = sites && sites->len ? sites->pdata[0] : NULL;
	return site && site->stack && site->ns ? site : NULL;
}

/* The lock for which the holders of this one wait, if that makes up much of the waiting here. */
static const struct lock_row *next_in_chain(const struct search *search,
					    const struct lock_row *lock)
{
	g_autoptr(GList) all = g_hash_table_get_keys(search->evidence->nested);
	const struct nested_wait *most = NULL;

	for (GList *link = all; link; link = link->next) {
		const struct nested_wait *nested = link->data;
		if (nested->key >> 32 == lock->object && (!most || nested->ns > most->ns))
			most = nested;
	}
	return most && lock->hold_ns != UNMEASURED && most->ns >= lock->hold_ns / 3
		       ? summary_lock(search->summary, (uint32_t)most->key)
		       : NULL;
}

static void follow_chain(const struct search *search, struct lock_details *details)
{
	const struct lock_row *lock = details->row;

	for (size_t i = 0;
	     i < LOCK_LINKS && (lock = next_in_chain(search, lock)) && lock != details->row; i++) {
		const struct site_row *holder = heaviest(lock->holders);
		details->chain[i] = (struct lock_link){
			lock, holder ? summary_site(search->summary, holder->stack) : NULL};
	}
}

static struct lock_details details_of(const struct search *search, const struct lock_row *lock,
				      const bool *objects)
{
	uint64_t length = search->summary->totals.recorded_ns;
	const struct site_row *holder = heaviest(lock->holders);
	struct lock_details details = {
		.row = lock,
		.holder = holder,
		.path_share = search->baseline->paced ? 0 : path_share(search, objects, false),
		.polled = is_polled(lock) && lock->wait_ns < length / LEAST_WAIT_PART,
		.stuck = evidence_of_object(search->evidence, lock->object)->unfinished_ns >=
			 length / 2,
	};

	if (!holder)
		return details;
	const char *function = summary_site(search->summary, holder->stack)->function;
	details.inside = work_inside(search, holder, objects);
	details.lowered_priority =
		evidence_of_thread(search->evidence, holder->thread_index)->lowered_priority;
	follow_chain(search, &details);
	details.one_holder = holder->ns >= (lock->wait_ns - lock->handoff_ns) / 10 * 9 &&
			     path_share_of(search, objects, function) >= 0.9 * details.path_share;
	return details;
}

static void examine(struct search *search, const struct lock_row *lock)
{
	g_autofree bool *objects = objects_of(search, lock);
	g_autofree char *typed = names_to_type(search->definitions, lock->object, lock->name);
	const struct site_row *site = heaviest(lock->holders) ?: heaviest(lock->waiters);
	const struct object *object = definitions_object(search->definitions, lock->object);
	struct finding *finding =
		suspect_add(search, FINDING_LOCK, lock->name, site ? site->stack : object->stack,
			    evidence_of_object(search->evidence, lock->object)->worst);

	finding->lock = details_of(search, lock, objects);
	finding->delay_ns = lock->contentions ? lock->wait_ns : UNMEASURED;
	finding->object = lock->object;
	/* A wait that never ended is in no simulation. */
	if (finding->lock.stuck)
		finding->burden = NEEDS_NOTHING;
	else if (delay_matters(search, lock->wait_ns))
		finding->burden = lock->is_sampled ? NEEDS_NOTHING : NEEDS_DOUBT;
	if (lock->is_sampled) {
		finding->lock.path_share = 0;
		finding->cost_share =
			(double)lock->wait_ns / (double)(search->summary->activity.lifetime_ns -
							 search->summary->activity.idle_ns + 1);
		suspect_add_fix(finding, FIX_REMOVE_LOCK, typed, LEAST_GAIN);
		return;
	}
	/* Any work is worth halving, which says nothing against a lock that few wait for. */
	bool queued_for = path_share(search, objects, true) >= LEAST_CONTENDED_SHARE;
	suspect_add_fix(finding, FIX_HALVE_HOLDS, typed, queued_for ? LEAST_SERIAL_GAIN : INFINITY);
	suspect_add_fix(finding, FIX_REMOVE_LOCK, typed, LEAST_GAIN);
}

void detect_locks(struct search *search)
{
	const GPtrArray *groups = search->summary->lock_groups;
	uint64_t least =
		search->baseline->paced ? 0 : search->summary->totals.recorded_ns / LEAST_WAIT_PART;
	/* A harmless lock can have the most waiting, so a short trace affords a longer look. */
	guint most =
		search->summary->totals.events < FEW_EVENTS ? 4 * MOST_SUSPECTS : MOST_SUSPECTS;

	for (guint i = 0; groups && i < groups->len && most; i++) {
		const struct lock_row *group = groups->pdata[i];
		if ((group->wait_ns <= least && !is_polled(group)) ||
		    object_is_gil(definitions_object(search->definitions, group->object)))
			continue;
		examine(search, group->wait_ns > least ? narrow(search, group) : group);
		most--;
	}
}
