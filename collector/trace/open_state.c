#include "trace/open_state.h"

#include "trace/format.h"

struct open_state *open_state_new(void)
{
	struct open_state *state = g_new0(struct open_state, 1);

	state->by_id = g_hash_table_new(NULL, NULL);
	return state;
}

static void remove_thread(struct open_state *state, struct open_thread *thread)
{
	state->cache[thread->id % THREAD_CACHE_SIZE] = NULL;
	g_hash_table_remove(state->by_id, GUINT_TO_POINTER(thread->id));
	g_queue_unlink(&state->threads, &thread->in_order);
	if (thread->in_holders.data)
		g_queue_unlink(&state->holders, &thread->in_holders);
	for (int i = 0; i < LATEST_COUNT; i++)
		g_free(thread->latest[i]);
	g_free(thread->holds.items);
	g_free(thread->regions.items);
	g_free(thread->tasks.items);
	g_free(thread);
}

void open_state_free(struct open_state *state)
{
	while (state->threads.head)
		remove_thread(state, g_queue_peek_head(&state->threads));
	g_hash_table_unref(state->by_id);
	g_free(state);
}

struct open_thread *open_state_look_up(struct open_state *state, uint32_t id)
{
	struct open_thread *thread = g_hash_table_lookup(state->by_id, GUINT_TO_POINTER(id));

	state->cache[id % THREAD_CACHE_SIZE] = thread;
	return thread;
}

static void remember(struct open_thread *thread, enum latest latest, const struct event *event)
{
	struct event *copy = thread->latest[latest];
	size_t values_size = event->value_count * sizeof *event->values;

	if (!copy || copy->value_count < event->value_count)
		copy = thread->latest[latest] = g_realloc(copy, sizeof *copy + values_size);
	*copy = *event;
	copy->values = values_size ? memcpy(copy + 1, event->values, values_size) : NULL;
	thread->present |= (uint8_t)(1U << latest);
}

static void forget(struct open_thread *thread, enum latest latest)
{
	thread->present &= (uint8_t) ~(1U << latest);
}

static void add_thread(struct open_state *state, const struct event *start)
{
	if (start->thread == 0 || state->threads.length >= TRACE_MAX_LIVE_THREADS)
		return;
	struct open_thread *thread = g_new0(struct open_thread, 1);

	thread->id = start->thread;
	thread->in_order.data = thread;
	g_queue_push_tail_link(&state->threads, &thread->in_order);
	g_hash_table_insert(state->by_id, GUINT_TO_POINTER(thread->id), thread);
	remember(thread, LATEST_START, start);
}

static void push(struct openings *openings, const struct event *event)
{
	if (openings->count == OPENINGS_MAX) {
		openings->excess++;
		return;
	}
	if (openings->count == openings->capacity) {
		openings->capacity = MAX(2, 2 * openings->capacity);
		openings->items = g_renew(struct opening, openings->items, openings->capacity);
	}
	openings->items[openings->count++] = opening_of(event);
}

static void pop(struct openings *openings)
{
	if (openings->excess > 0)
		openings->excess--;
	else if (openings->count > 0)
		openings->count--;
}

static bool drop_hold(struct openings *holds, uint32_t object)
{
	for (uint32_t i = holds->count; i-- > 0;) {
		if (holds->items[i].object != object)
			continue;
		holds->count--;
		memmove(&holds->items[i], &holds->items[i + 1],
			(holds->count - i) * sizeof *holds->items);
		return true;
	}
	return false;
}

/* For a lock that one thread unlocks for another, or that is made anew while held. */
static void drop_anyones_hold(struct open_state *state, uint32_t object)
{
	for (GList *link = state->holders.head, *next; link; link = next) {
		struct open_thread *holder = link->data;

		next = link->next;
		if (drop_hold(&holder->holds, object))
			return;
		if (holder->holds.count == 0) {
			g_queue_unlink(&state->holders, link);
			link->data = NULL;
		}
	}
}

static void acquire(struct open_state *state, struct open_thread *thread, const struct event *event)
{
	if (!thread->in_holders.data) {
		thread->in_holders.data = thread;
		g_queue_push_tail_link(&state->holders, &thread->in_holders);
	}
	push(&thread->holds, event);
}

static void release(struct open_state *state, struct open_thread *thread, uint32_t object)
{
	if (drop_hold(&thread->holds, object))
		return;
	if (thread->holds.excess > 0)
		thread->holds.excess--;
	else
		drop_anyones_hold(state, object);
}

static void start_pairing_afresh(struct open_thread *thread)
{
	struct openings *all[] = {&thread->holds, &thread->regions, &thread->tasks};

	for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
		all[i]->count = 0;
		all[i]->excess = 0;
	}
	forget(thread, LATEST_WAIT);
}

static bool remakes_lock(const struct event *event)
{
	const struct call_info *call = call_info(event->call);

	return (call->role == ROLE_INIT || call->role == ROLE_DESTROY) &&
	       object_kind_is_lock(call->object_kind) && event->result == RESULT_OK;
}

static enum latest latest_of_kind(enum event_kind kind)
{
	switch (kind) {
	case EVENT_THREAD_NAME:
		return LATEST_NAME;
	case EVENT_THREAD_IGNORE:
		return LATEST_IGNORE;
	case EVENT_COUNTERS:
		return LATEST_COUNTERS;
	case EVENT_USAGE:
		return LATEST_USAGE;
	case EVENT_ALLOCATOR:
		return LATEST_ALLOCATOR;
	case EVENT_SWITCH_IN:
	case EVENT_SWITCH_OUT:
		return LATEST_SWITCH;
	case EVENT_WAIT_BEGIN:
		return LATEST_WAIT;
	default:
		return LATEST_COUNT;
	}
}

void open_state_apply_slowly(struct open_state *state, const struct event *event)
{
	struct open_thread *thread = open_state_thread(state, event->thread);

	if (!thread) {
		if (event->kind == EVENT_THREAD_START)
			add_thread(state, event);
		return;
	}
	switch (event->kind) {
	case EVENT_THREAD_END:
		remove_thread(state, thread);
		break;
	case EVENT_ACQUIRE:
		acquire(state, thread, event);
		break;
	case EVENT_RELEASE:
		release(state, thread, event->object);
		break;
	case EVENT_CALL:
		if (remakes_lock(event))
			drop_anyones_hold(state, event->object);
		break;
	case EVENT_WAIT_END:
		forget(thread, LATEST_WAIT);
		break;
	case EVENT_REGION_BEGIN:
	case EVENT_TASK_BEGIN:
		push(event->kind == EVENT_TASK_BEGIN ? &thread->tasks : &thread->regions, event);
		break;
	case EVENT_REGION_END:
	case EVENT_TASK_END:
		pop(event->kind == EVENT_TASK_END ? &thread->tasks : &thread->regions);
		break;
	case EVENT_LOST:
		start_pairing_afresh(thread);
		break;
	case EVENT_PAUSE:
		start_pairing_afresh(thread);
		forget(thread, LATEST_SWITCH);
		thread->paused = true;
		break;
	case EVENT_RESUME:
		thread->paused = false;
		break;
	default:
		state->has_ignored |= event->kind == EVENT_THREAD_IGNORE;
		if (latest_of_kind(event->kind) != LATEST_COUNT)
			remember(thread, latest_of_kind(event->kind), event);
	}
}

void open_thread_restate_latest(const struct open_thread *thread, enum latest latest, uint64_t time,
				GArray *events)
{
	if (!open_thread_has(thread, latest))
		return;
	struct event event = *thread->latest[latest];

	if (latest == LATEST_START)
		event.value_count = 0; /* how long before this it was created */
	if (latest == LATEST_WAIT && event.value > 0 && time > event.time)
		event.value = MAX(1, event.value - (int64_t)(time - event.time));
	event.time = time;
	event.flags |= FLAG_CARRIED;
	g_array_append_val(events, event);
}

static void restate_openings(const struct openings *openings, struct event event, GArray *events)
{
	for (uint32_t i = 0; i < openings->count; i++) {
		const struct opening *opening = &openings->items[i];

		event.object = opening->object;
		event.stack = opening->stack;
		event.call = opening->call;
		event.flags = (uint8_t)((opening->flags & ~FLAG_WAITED) | FLAG_CARRIED);
		event.value = opening->value;
		g_array_append_val(events, event);
	}
}

static struct event bare_event(const struct open_thread *thread, enum event_kind kind,
			       uint64_t time)
{
	return (struct event){.time = time, .thread = thread->id, .kind = (uint8_t)kind};
}

static void restate_open(const struct open_thread *thread, uint64_t time, GArray *events)
{
	for (enum latest latest = LATEST_COUNTERS; latest <= LATEST_SWITCH; latest++)
		open_thread_restate_latest(thread, latest, time, events);
	restate_openings(&thread->holds, bare_event(thread, EVENT_ACQUIRE, time), events);
	restate_openings(&thread->regions, bare_event(thread, EVENT_REGION_BEGIN, time), events);
	restate_openings(&thread->tasks, bare_event(thread, EVENT_TASK_BEGIN, time), events);
	open_thread_restate_latest(thread, LATEST_WAIT, time, events);
}

void open_thread_restate_pause(const struct open_thread *thread, uint64_t time, GArray *events)
{
	struct event pause = bare_event(thread, EVENT_PAUSE, time);

	g_array_append_val(events, pause);
}

void open_thread_restate_resume(const struct open_thread *thread, uint64_t time, GArray *events)
{
	struct event resume = bare_event(thread, EVENT_RESUME, time);

	g_array_append_val(events, resume);
	restate_open(thread, time, events);
}

void open_state_restate(const struct open_state *state, uint64_t time, bool all_paused,
			GArray *events)
{
	for (const GList *link = state->threads.head; link; link = link->next) {
		const struct open_thread *thread = link->data;

		for (enum latest latest = LATEST_START; latest <= LATEST_IGNORE; latest++)
			open_thread_restate_latest(thread, latest, time, events);
		if (all_paused || thread->paused) {
			open_thread_restate_pause(thread, time, events);
			event_at(events, events->len - 1)->flags = FLAG_CARRIED;
		} else {
			restate_open(thread, time, events);
		}
	}
}
