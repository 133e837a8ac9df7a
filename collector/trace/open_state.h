/*
 * What is open at one moment of a trace: the live threads, and what each holds, waits for and is
 * inside. Restated as CARRIED events, it lets reading start in the middle: for a window, a flight
 * recording or a snapshot, and after a pause or damage.
 */
#pragma once

#include "trace/event.h"

#include <glib.h>

/* An ACQUIRE, REGION_BEGIN or TASK_BEGIN that has not ended. */
struct opening {
	uint32_t object, stack;
	uint8_t call, flags;
	int64_t value;
};

/* Innermost last. Beyond OPENINGS_MAX they are only counted. */
struct openings {
	struct opening *items;
	uint32_t count, capacity;
	uint64_t excess;
};

enum {
	OPENINGS_MAX = 1024,
	THREAD_CACHE_SIZE = 256,
};

/* The kinds of which only a thread's latest event matters, in the order that they are restated. */
enum latest {
	LATEST_START,
	LATEST_NAME,
	LATEST_IGNORE,
	LATEST_COUNTERS,
	LATEST_USAGE,
	LATEST_ALLOCATOR,
	LATEST_SWITCH,
	LATEST_WAIT,
	LATEST_COUNT
};

struct open_thread {
	uint32_t id;
	bool paused;
	uint8_t present; /* a bit for each of `latest` */
	struct openings holds, regions, tasks;
	struct event *latest[LATEST_COUNT];
	GList in_order, in_holders; /* `data` is NULL while it is not listed */
};

struct open_state {
	struct open_thread *cache[THREAD_CACHE_SIZE];
	GHashTable *by_id;
	GQueue threads;   /* in order of start */
	GQueue holders;   /* all that hold a lock, and some that no longer do */
	bool has_ignored; /* any thread, ever */
};

struct open_state *open_state_new(void);
void open_state_free(struct open_state *state);
struct open_thread *open_state_look_up(struct open_state *state, uint32_t id);
void open_state_apply_slowly(struct open_state *state, const struct event *event);

/* NULL unless it is alive. */
static inline struct open_thread *open_state_thread(struct open_state *state, uint32_t id)
{
	struct open_thread *thread = state->cache[id % THREAD_CACHE_SIZE];
	return G_LIKELY(thread && thread->id == id) ? thread : open_state_look_up(state, id);
}

static inline bool open_thread_has(const struct open_thread *thread, enum latest latest)
{
	return thread->present & 1U << latest;
}

static inline struct opening opening_of(const struct event *event)
{
	return (struct opening){event->object, event->stack, event->call, event->flags,
				event->value};
}

/* Takes any event, sensible or not. Locks that nest, the bulk of a trace, stay inline. */
static inline void open_state_apply(struct open_state *state, const struct event *event)
{
	struct open_thread *thread = open_state_thread(state, event->thread);

	if (G_LIKELY(thread && thread->in_holders.data)) {
		struct openings *holds = &thread->holds;

		if (event->kind == EVENT_ACQUIRE && holds->count < holds->capacity) {
			holds->items[holds->count++] = opening_of(event);
			return;
		}
		if (event->kind == EVENT_RELEASE && holds->count > 0 &&
		    holds->items[holds->count - 1].object == event->object) {
			holds->count--;
			return;
		}
	}
	open_state_apply_slowly(state, event);
}

/*
 * These append events to an array of struct event, stamped `time`. Their values are borrowed from
 * the state until it next changes.
 */

/* Each thread's start and name, then what it has open or, if it or `all_paused` is, its PAUSE. */
void open_state_restate(const struct open_state *state, uint64_t time, bool all_paused,
			GArray *events);
void open_thread_restate_latest(const struct open_thread *thread, enum latest latest, uint64_t time,
				GArray *events);
/* A PAUSE, or a RESUME and what is then open. */
void open_thread_restate_pause(const struct open_thread *thread, uint64_t time, GArray *events);
void open_thread_restate_resume(const struct open_thread *thread, uint64_t time, GArray *events);

static inline GArray *event_array_new(void)
{
	return g_array_new(false, false, sizeof(struct event));
}

static inline struct event *event_at(const GArray *events, size_t position)
{
	return &g_array_index(events, struct event, position);
}
