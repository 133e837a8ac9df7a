/* The state of a replay, shared by the files of this folder and by no other. */
#pragma once

#include "base/numbers.h"
#include "timeline/timeline.h"

#include <sys/queue.h>

/* Who did something that may end a wait. */
struct wake {
	uint64_t time;
	uint32_t thread_index, stack;
};

#define NO_WAKE ((struct wake){.thread_index = NO_THREAD})

/* A thread's time off the CPU so far, by what it was for. */
enum absence {
	ABSENT_PREEMPTED,
	ABSENT_ASLEEP,
	ABSENT_IO,
	ABSENCE_COUNT
};

struct absence_clock {
	uint64_t time;
	uint64_t ns[ABSENCE_COUNT];
};

/* A stretch of one thread in one wait, or in none. It becomes up to three spans. */
struct segment {
	uint64_t begin;
	uint64_t ns[STATE_COUNT];
	uint32_t object, stack;
	int16_t cpu;
	uint8_t wait_class, call;
	bool continues;    /* no wait began or ended where it begins */
	bool slept;        /* it began blocked, so any runnable time in it follows a wake */
	bool wake_unknown; /* it may have been runnable for longer than it says */
};

struct open_wait {
	struct wait told;
	struct object_state *object;
	TAILQ_ENTRY(open_wait) link;
	struct wait_queue *queue; /* the one that it is on, or NULL */
	struct wake wake;
	uint64_t deadline; /* UINT64_MAX if there is none */
	uint32_t blocks;   /* times that it left the CPU */
	uint64_t releases_when_blocked;
	uint64_t epoch; /* its place among the lock's waits */
};

TAILQ_HEAD(wait_queue, open_wait);

struct open_hold {
	struct hold told;
	struct thread *thread;
	struct object_state *lock;
	LIST_ENTRY(open_hold) of_lock, of_thread;
	uint32_t depth;
};

LIST_HEAD(hold_list, open_hold);

struct object_state {
	struct hold_list holds;
	struct wait_queue queued;  /* for it as a lock, oldest first */
	struct wait_queue waiting; /* for it as anything else, likewise */
	struct wake last_wake;     /* for a lock, its last release */
	uint64_t releases;
	uint64_t orphaned_at_release; /* `releases`, if the last was only its holder's exit */
	uint64_t last_hold_begin;
	uint32_t last_hold_stack;
	uint32_t displaced; /* a thread whose release is yet to come, though another holds it */
	struct wait_queue woken; /* by a signal or post, and not yet seen to run */
	uint32_t queued_count, waiter_count;
	uint32_t parties;     /* of a barrier, if known */
	uint32_t spare_posts; /* since a woken waiter began to make its way */
	struct ledger *ledger;
};

/* Values that are counted from a thread's start. */
struct reading {
	uint64_t time;
	uint32_t count, capacity;
	uint64_t *values;
};

struct readings {
	struct reading counters;
	uint64_t allocator[3];
	uint64_t switches, migrations;
};

struct thread {
	struct timeline_thread told;
	uint64_t last_active;    /* its own latest event, which shows that it was running */
	uint64_t last_operation; /* before which it cannot have taken a lock unlogged */
	struct hold_list holds;
	bool waiting, paused;
	bool has_switches;
	bool guessing;  /* its state follows its waits, for want of switch records */
	bool usage_due; /* no reading since a window's start or a gap: the last is of unknown age */
	bool lossy;     /* switch records were lost since the last reading */
	bool switches_read;
	bool wait_changed; /* since the last segment was closed */
	uint32_t host;
	TAILQ_ENTRY(thread) link;
	struct open_wait wait;

	enum thread_state state, state_before_guess;
	uint64_t since;
	int cpu;
	GArray *segments; /* closed, and held back until the next USAGE reading */
	struct span unsent;
	GArray *clock; /* struct absence_clock, at the latest changes */

	uint64_t usage[USAGE_VALUE_COUNT];
	uint64_t told_since_usage[STATE_COUNT];
	uint64_t owed[STATE_COUNT]; /* measured, but not yet placed */
	uint64_t deferred_ns;       /* known not to be running, and left open by the last reading */
	double running_share;       /* of the time outside waits, at the last reading */
	double queued_share;        /* of the rest of it */

	struct readings latest, base;
	bool counters_read, counters_partial;
	struct counter_delta *counters;
	GArray *regions, *region_path;
	uint64_t regions_too_deep;
};

/* The observers that have one hook. The second list is for threads that are not selected. */
struct audience {
	const struct timeline_observer **lists[2];
};

struct ended_thread {
	uint64_t time;
	uint32_t index, tid;
};

enum {
	THREAD_CACHE_SIZE = 1024
};

struct replay {
	struct trace *trace;
	const struct run *run;
	const struct definitions *definitions;
	struct timeline_totals *totals;
	struct audience starts, ends, spans, waits, holds, regions, events[EVENT_KIND_COUNT];
	GHashTable *selection; /* thread numbers; NULL for all */

	TAILQ_HEAD(, thread) live;
	GHashTable *threads; /* by number */
	struct thread *thread_cache[THREAD_CACHE_SIZE];
	GHashTable *ended; /* struct ended_thread by number */
	struct ended_thread last_ended;
	uint32_t paused_count;
	uint64_t gap_begin; /* UINT64_MAX outside gaps */

	struct object_state **objects;
	uint32_t object_limit;
	struct hold_list spare_holds;
	GHashTable *spliced_stacks, *full_stacks;
	GArray *shares;
	size_t held_segments;
	struct counter_delta *deltas;
};

#define TELL(audience, thread, hook, ...)                                                          \
	for (const struct timeline_observer **listener = (audience).lists[!(thread)->selected];    \
	     *listener; listener++)                                                                \
	(*listener)->hook((*listener)->context, __VA_ARGS__)

/* threads.c */
struct thread *threads_start(struct replay *replay, const struct event *event);
/* Ends its wait, holds and regions as unfinished. Returns how many regions were open. */
uint64_t threads_abandon_all(struct replay *replay, struct thread *thread, uint64_t time);
void threads_pause(struct replay *replay, struct thread *thread, uint64_t time);
void threads_resume(struct replay *replay, struct thread *thread, uint64_t time);
void threads_end(struct replay *replay, struct thread *thread, uint64_t time, bool exited);
void thread_free(struct thread *thread);

struct object_state *object_state_new(void);

/* A cursor gives no number beyond the definitions' limit. */
static inline struct object_state *object_state(struct replay *replay, uint32_t id)
{
	if (G_UNLIKELY(!replay->objects[id]))
		replay->objects[id] = object_state_new();
	return replay->objects[id];
}

/* selection.c: the numbers of the threads that pass the filter, or NULL if all do. */
GHashTable *selection_new(struct trace *trace, const struct timeline_filter *filter);

/* states.c: follows each thread on and off its core. */
void states_begin(struct thread *thread, uint64_t time);
/* Closes the open segment and opens one like it. */
void states_cut(struct replay *replay, struct thread *thread, uint64_t time);
void states_wait_changed(struct thread *thread);
/* The same where the thread is known to run again. */
void states_cut_at_return(struct replay *replay, struct thread *thread, uint64_t time);
void states_seen_running(struct replay *replay, struct thread *thread, uint64_t time);
void states_switch_in(struct replay *replay, struct thread *thread, const struct event *event);
void states_switch_out(struct replay *replay, struct thread *thread, const struct event *event);
void states_switches_lost(struct replay *replay, struct thread *thread, uint64_t time);
/* For a wake that is known only when its wait ends. */
void states_woken_at(struct thread *thread, uint64_t time);
void states_stall(struct replay *replay, struct thread *thread, const struct event *event);
/* Gives the open wait's stack to those of its segments that are still held back. */
void states_restack_wait(struct thread *thread);

/* absence.c */
void absence_add(struct thread *thread, const struct segment *segment);
struct absence_clock absence_at(const struct thread *thread, uint64_t time);

/* usage.c: squares segments with the kernel's totals, and tells them as spans. */
void usage_read(struct replay *replay, struct thread *thread, const struct event *event);
/* Without a reading. If `last`, nothing is kept back. */
void usage_flush(struct replay *replay, struct thread *thread, bool last);

/* waits.c */
void waits_begin(struct replay *replay, struct thread *thread, const struct event *event);
void waits_end(struct replay *replay, struct thread *thread, const struct event *event);
void waits_abandon(struct replay *replay, struct thread *thread, uint64_t time);

/* wakes.c: matches waits with their causes. */
void wakes_enter(struct open_wait *wait, struct object_state *object);
void wakes_call(struct replay *replay, struct thread *thread, const struct event *event);
void wakes_blocked(struct open_wait *wait);
/* When a thread that is back at `now` became runnable, at the latest. False if maybe earlier. */
bool wakes_runnable_at(struct replay *replay, struct open_wait *wait, uint64_t now, uint64_t *time);
/* Takes the wait off its object, and fills in who ended it. */
void wakes_leave(struct replay *replay, struct open_wait *wait, uint32_t joined);

/* holder_stack.c */
uint32_t holder_stack_merge(struct replay *replay, const struct thread *thread, uint32_t acquire,
			    uint32_t release);
/* The full stack with which this thread, or else any, last held a lock from this site. */
uint32_t holder_stack_recall(struct replay *replay, uint32_t thread_index, uint32_t stack);

/* blame.c. A lock has a ledger while it has waiters. */
void blame_enter(struct open_wait *wait);
/* Charges the time up to `time` to the lock's present holders. Call before they change. */
void blame_settle(struct object_state *lock, uint64_t time);
/* Fills in the wait's shares. */
void blame_leave(struct replay *replay, struct open_wait *wait);

/* readings.c */
void readings_take(struct thread *thread, const struct event *event);
void readings_copy(struct readings *to, const struct readings *from);
void readings_subtract(const struct replay *replay, const struct thread *thread,
		       const struct readings *earlier, bool counters_read,
		       struct counter_delta *counters, struct allocator_delta *allocator);
/* Adds what was counted since the thread's start or its last gap to its totals. */
void readings_close(struct replay *replay, struct thread *thread, bool exited);

/* regions.c */
void regions_begin(struct thread *thread, const struct event *event);
void regions_end(struct replay *replay, struct thread *thread, uint64_t time);
/* Returns how many were open. */
uint64_t regions_abandon(struct replay *replay, struct thread *thread, uint64_t time);
void regions_free(struct thread *thread);
