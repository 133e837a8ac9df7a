/* Turns the taking and releasing of locks into steps, and leaves out those that cannot matter. */
#include "analysis/whatif/builder.h"

#include <string.h>

enum {
	/* A model smaller than this keeps every hold: changed, its threads may meet elsewhere. */
	FOLD_FROM_BYTES = 4 << 20,
	/* A lock is `counted` if more than one acquisition in this many is missing. */
	COUNTED_SHARE = 10,
};

/* Notes the use, and says whether the lock is still this thread's own business. */
static bool is_private(struct builder *builder, uint32_t index, uint32_t object)
{
	struct object_use *use = &builder->objects[object];
	if (!use->user)
		use->user = builder->options.locks && builder->options.locks[object] ? MANY_USERS
										     : index + 1;
	else if (use->user != index + 1)
		use->user = MANY_USERS;
	return use->user != MANY_USERS;
}

static struct held_lock *find_held(const struct thread_draft *thread, uint32_t object)
{
	for (uint32_t i = thread->held_count; i--;)
		if (thread->held[i].object == object)
			return &thread->held[i];
	return NULL;
}

static void forget_held(struct thread_draft *thread, struct held_lock *held)
{
	thread->pending_count -= held->pending;
	thread->held_count--;
	memmove(held, held + 1, (size_t)(thread->held + thread->held_count - held) * sizeof(*held));
}

static void add_acquire(struct builder *builder, struct thread_draft *thread,
			const struct held_lock *held, uint32_t need)
{
	uint32_t channel = builder_channel_of(builder, held->object);
	builder_channel(builder, channel)->owner =
		(uint32_t)(thread->model - model_thread(builder->model, 0));
	builder_channel(builder, channel)->logged++;
	builder_add(builder, thread,
		    (struct step){.kind = STEP_ACQUIRE,
				  .time = held->since,
				  .channel = channel,
				  .need = need,
				  .stack = held->stack,
				  .flags = held->flags});
}

void sections_flush(struct builder *builder, struct thread_draft *thread)
{
	thread->pending_count = 0;
	for (uint32_t i = 0; i < thread->held_count; i++)
		if (thread->held[i].pending) {
			thread->held[i].pending = false;
			add_acquire(builder, thread, &thread->held[i], 0);
		}
}

/*
 * The wait for a lock, or the loop of tries and yields or sleeps that stood in for one, is the step
 * before. The acquisition takes its place.
 */
static uint8_t absorb_wait(struct builder *builder, struct thread_draft *thread,
			   const struct event *event)
{
	struct step *last = last_step(thread);
	if (!last)
		return 0;
	if (last->kind == STEP_YIELD && thread->failed_try == event->object)
		last->flags |= STEP_DROPPED;
	if (thread->failed_try == event->object && thread->polls_to == thread->model->steps->len &&
	    call_gives_up(event->call))
		for (uint32_t i = thread->polls_from; i < thread->polls_to; i++)
			thread_step(thread->model, i)->flags |= STEP_DROPPED;
	if (!(event->flags & FLAG_WAITED) || last->kind != STEP_NOTHING)
		return 0;
	uint8_t flags = last->flags & STEP_BRIEF;
	g_array_set_size(thread->model->steps, thread->model->steps->len - 1);
	builder->bytes -= sizeof(*last);
	return flags;
}

void sections_acquire(struct builder *builder, uint32_t index, const struct event *event)
{
	struct thread_draft *thread = builder_thread(builder, index);
	if (!event->object || event->object >= builder->object_limit)
		return;
	struct held_lock *held = find_held(thread, event->object);
	/* A lock that had to be waited for was not held already: its release went unseen. */
	if (held && !(event->flags & FLAG_WAITED)) {
		held->depth++;
		return;
	}
	if (held)
		sections_drop_all(builder, thread, 0);
	if (thread->held_count == HELD_LOCKS_TRACKED)
		return;
	if (!thread->held)
		thread->held = g_new(struct held_lock, HELD_LOCKS_TRACKED);

	enum call_role role = call_info(event->call)->role;
	held = &thread->held[thread->held_count++];
	*held = (struct held_lock){.since = event->time,
				   .object = event->object,
				   .stack = event->stack,
				   .depth = 1,
				   .timed = !(event->flags & FLAG_LATE)};
	if (role == ROLE_READ_LOCK || role == ROLE_TRY_READ_LOCK)
		held->flags = STEP_SHARED;
	else if (role == ROLE_CONDITION_WAIT)
		held->flags = STEP_CONDITION;
	thread->last_lock = event->object;
	if (is_private(builder, index, event->object) && builder->bytes >= FOLD_FROM_BYTES &&
	    !event->flags && role != ROLE_CONDITION_WAIT) {
		held->pending = true;
		thread->pending_count++;
		return;
	}

	held->flags |= absorb_wait(builder, thread, event);
	thread->failed_try = 0;
	thread->just_failed = false;
	uint32_t channel = builder_channel_of(builder, event->object);
	struct channel_draft *lock = builder_channel(builder, channel);
	lock->restated += (event->flags & (FLAG_LATE | FLAG_SAMPLED)) != 0;
	if (event->flags & FLAG_LATE && lock->waiters)
		held->since = MIN(held->since, lock->waiting_since);
	add_acquire(builder, thread, held, event->flags & FLAG_WAITED ? lock->count : 0);
}

static void add_release(struct builder *builder, struct thread_draft *thread,
			const struct held_lock *held, uint64_t time, uint8_t flags)
{
	uint32_t channel = builder_channel_of(builder, held->object);
	builder_add(builder, thread,
		    (struct step){.kind = STEP_RELEASE,
				  .time = time,
				  .channel = channel,
				  .stack = held->stack,
				  .flags = (uint8_t)((held->flags & STEP_SHARED) | flags)});
	struct channel_draft *lock = builder_channel(builder, channel);
	lock->count++;
	if (held->timed && time >= held->since) {
		lock->timed_count++;
		lock->timed_ns += time - held->since;
	}
}

static void release_for_owner(struct builder *builder, struct thread_draft *thread,
			      const struct event *event)
{
	uint32_t user = builder->objects[event->object].user;
	uint32_t channel = builder->objects[event->object].channel;
	if (!channel && (!user || user == MANY_USERS))
		return;
	struct thread_draft *owner = builder_thread(
		builder, channel ? builder_channel(builder, channel)->owner : user - 1);
	struct held_lock *held = find_held(owner, event->object);
	if (!held)
		return;
	sections_flush(builder, owner);
	for (guint i = owner->model->steps->len; i--;) {
		struct step *step = thread_step(owner->model, i);
		if (step->kind == STEP_ACQUIRE &&
		    step->channel == builder->objects[event->object].channel) {
			step->flags |= STEP_UNPAIRED;
			break;
		}
	}
	add_release(builder, thread, held, event->time, STEP_UNPAIRED);
	forget_held(owner, held);
}

void sections_release(struct builder *builder, uint32_t index, const struct event *event)
{
	struct thread_draft *thread = builder_thread(builder, index);
	if (!event->object || event->object >= builder->object_limit)
		return;
	struct held_lock *held = find_held(thread, event->object);
	if (!held) {
		release_for_owner(builder, thread, event);
		return;
	}
	if (--held->depth)
		return;
	bool waits = call_info(event->call)->role == ROLE_CONDITION_WAIT;
	if (!held->pending || waits || builder->objects[event->object].user == MANY_USERS)
		add_release(builder, thread, held, event->time, waits ? STEP_CONDITION : 0);
	forget_held(thread, held);
}

void sections_drop_all(struct builder *builder, struct thread_draft *thread, uint64_t time)
{
	sections_flush(builder, thread);
	while (thread->held_count) {
		struct held_lock *held = &thread->held[--thread->held_count];
		held->timed = false;
		add_release(builder, thread, held, time, 0);
	}
}

void sections_count(struct builder *builder, uint32_t index, const struct event *event)
{
	struct thread_draft *thread = builder_thread(builder, index);
	enum call_role role = call_info(event->call)->role;
	if (event->value <= 0)
		return;
	if (role == ROLE_YIELD) {
		edges_counted_yields(builder, thread, event);
		return;
	}
	bool takes = role == ROLE_LOCK || role == ROLE_READ_LOCK || role == ROLE_TRY_LOCK ||
		     role == ROLE_TRY_READ_LOCK;
	if (!takes || event->result != RESULT_OK) {
		builder->model->counted_signals |= role == ROLE_SIGNAL || role == ROLE_BROADCAST ||
						   role == ROLE_SEMAPHORE_POST ||
						   role == ROLE_SEMAPHORE_WAIT;
		return;
	}
	if (!event->object || event->object >= builder->object_limit ||
	    is_private(builder, index, event->object))
		return;
	struct tally tally = {builder_channel_of(builder, event->object), (uint64_t)event->value};
	builder_channel(builder, tally.channel)->counted += tally.count;
	builder_append(builder, &thread->model->tallies, &tally, sizeof(tally));
}

void sections_finish(struct builder *builder)
{
	for (guint i = 0; i < builder->channels->len; i++) {
		const struct channel_draft *draft = builder_channel(builder, i);
		struct channel *lock = model_channel(builder->model, i);
		uint64_t missing = draft->counted - MIN(draft->counted, draft->restated);
		lock->counted = missing > draft->logged / COUNTED_SHARE;
		if (!missing || !draft->timed_count)
			continue;
		double mean = (double)draft->timed_ns / (double)draft->timed_count;
		lock->unlogged_hold_ns = mean * (double)missing / (double)draft->counted;
		if (lock->kind != OBJECT_RWLOCK)
			lock->hold_ns = mean * (double)(missing + draft->logged);
	}
}
