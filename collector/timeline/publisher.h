/* Hands what the replay finds to the observers that subscribe to it. */
#pragma once

#include "timeline/timeline.h"

/* X(the hook, whether every observer hears of threads that are not selected) */
#define HOOKS(X)                                                                                   \
	X(thread_start, true)                                                                      \
	X(thread_end, true)                                                                        \
	X(span, false)                                                                             \
	X(wait_begin, false)                                                                       \
	X(wait, false)                                                                             \
	X(hold_begin, false)                                                                       \
	X(hold, false)                                                                             \
	X(counted, false)                                                                          \
	X(region_begin, false)                                                                     \
	X(region, false)                                                                           \
	X(task_begin, false)                                                                       \
	X(transfer, false)                                                                         \
	X(request, false)                                                                          \
	X(task, false)                                                                             \
	X(team_run, false)                                                                         \
	X(gap, true)                                                                               \
	X(barrier_round, true)

/* NULL-ended lists: for selected threads, and for the others. */
struct subscribers {
	const struct timeline_observer **lists[2];
};

struct publisher {
#define X(hook, ...) struct subscribers hook;
	HOOKS(X)
#undef X
	struct subscribers event[EVENT_KIND_COUNT];
	GPtrArray *lists;
};

void publisher_init(struct publisher *publisher, const struct timeline_observer *observers,
		    size_t count);
void publisher_clear(struct publisher *publisher);

#define PUBLISH_TO(subscribers, selected, hook, ...)                                               \
	for (const struct timeline_observer **observer = (subscribers).lists[!(selected)];         \
	     *observer; observer++)                                                                \
	(*observer)->hook((*observer)->context, __VA_ARGS__)

/* For news of one struct thread. */
#define PUBLISH(thread, hook, ...)                                                                 \
	PUBLISH_TO((thread)->publisher->hook, (thread)->info.selected, hook, __VA_ARGS__)
