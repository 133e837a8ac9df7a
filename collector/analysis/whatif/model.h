/*
 * A run as the simulator sees it. Each thread is a list of steps: a burst of CPU time, any time
 * blocked for a reason outside the program, and then one operation.
 *
 * Threads meet at channels. A lock or a semaphore has units that go to whoever arrives first.
 * Everything else is a counter: a signal adds one, and a wait needs it to reach some number. Each
 * thread has a counter of its own, for its creation, the ends of its tasks and its exit.
 */
#pragma once

#include "base/numbers.h"
#include "timeline/timeline.h"

enum step_kind {
	STEP_NOTHING,
	STEP_ACQUIRE, /* need: signals that must come first, if its section was gated */
	STEP_RELEASE,
	STEP_SIGNAL, /* need: the channel of a condition's mutex, which counts it too */
	STEP_AWAIT,  /* need: the count that lets it go */
	STEP_PAUSE,  /* a sleep, I/O or a wait with no known cause: `blocked` is its length */
	STEP_YIELD,  /* a loop of yields: an AWAIT if its cause is known, else a PAUSE */
	STEP_ENTER,  /* the region that is to be made faster */
	STEP_LEAVE,
};

enum step_flag {
	STEP_SHARED = 1 << 0,    /* a reader's */
	STEP_CONDITION = 1 << 1, /* part of a condition wait */
	STEP_BRIEF = 1 << 2,     /* a wait too short to have slept */
	STEP_UNPAIRED = 1 << 3,  /* the lock is taken by one thread and released by another */
	STEP_TIMED_OUT = 1 << 4,
	STEP_JOIN = 1 << 5,
	STEP_BARRIER = 1 << 6,
	STEP_DROPPED = 1 << 7, /* a pause that only polled for something that the model has */
};

struct step {
	uint64_t time; /* when the operation was complete, in the recording */
	float cpu, blocked;
	uint32_t channel, need, stack;
	uint8_t kind, flags;
	uint16_t overhead; /* CPU time that went into waiting here, in ns */
};

struct channel {
	uint32_t object; /* 0 for a thread's own */
	uint32_t thread; /* whose own it is */
	enum object_kind kind;
	uint32_t units; /* free at the start */
	/*
	 * Many of this lock's operations were counted, not logged. Arrival cannot be simulated
	 * without them, so it is a counter of releases, and waits keep their recorded order.
	 */
	bool counted;
	double unlogged_hold_ns; /* the estimated length of each hold that is not a step */
	double hold_ns;          /* of all its exclusive holds, if `counted` */
};

enum {
	NO_CHANNEL = 0
};

struct model_sample {
	uint64_t time;
	uint32_t stack;
	uint32_t step;   /* whose burst it fell in */
	uint32_t active; /* threads that were in no wait, or in one for a lock */
	uint32_t object; /* a lock that it held, or a barrier, at which others wait; or 0 */
};

struct tally {
	uint32_t channel;
	uint64_t count;
};

struct model_thread {
	uint32_t process, tid, entry_stack, channel;
	uint64_t start, end;
	double delay; /* before it starts, if its creator is not in the model */
	double cpu;
	bool selected;
	bool background; /* the run does not wait for it */
	GArray *steps;   /* struct step */
	GArray *samples; /* struct model_sample; or NULL */
	GArray *tallies; /* struct tally: acquisitions that were only counted; or NULL */
	/* For each step, the kind of its burst, once shares.c has classified them. */
	uint32_t *burst_kinds;
};

struct model {
	struct trace *trace;
	GArray *threads;  /* struct model_thread, by the timeline's index */
	GArray *channels; /* struct channel; the first is NO_CHANNEL */
	double cores;
	double wake_ns; /* from a wake until the thread runs, on an idle core */
	double wall_ns; /* of the part that is modelled */
	double paused_ns, yield_ns;
	uint64_t recorded_ns, running_ns, lost_events;
	uint64_t unplaced_ns; /* preempted, at times that no switch records tell */
	bool cut;             /* it reached its bound, and holds only the start of the run */
	bool interrupted;     /* the window or a signal ended it, not the program */
	bool counted_signals;
	GHashTable *regions; /* the names that were seen, if one was asked for */
	size_t step_count;
	uint32_t burst_kind_count;
};

static inline struct model_thread *model_thread(const struct model *model, size_t index)
{
	return &g_array_index(model->threads, struct model_thread, index);
}

static inline struct channel *model_channel(const struct model *model, size_t index)
{
	return &g_array_index(model->channels, struct channel, index);
}

static inline struct step *thread_step(const struct model_thread *thread, size_t index)
{
	return &g_array_index(thread->steps, struct step, index);
}

static inline guint sample_count(const struct model_thread *thread)
{
	return thread->samples ? thread->samples->len : 0;
}

static inline const struct model_sample *sample_at(const struct model_thread *thread, guint index)
{
	return &g_array_index(thread->samples, struct model_sample, index);
}

static inline bool model_has_samples(const struct model *model)
{
	return run_host(trace_run(model->trace), 0)->has_samples;
}

static inline uint64_t model_sample_period(const struct model *model)
{
	return UINT64_C(1000000000) / MAX(trace_run(model->trace)->sample_hz, 1);
}

struct model_options {
	size_t step_limit;  /* a step takes 32 bytes */
	size_t busy_limit;  /* it may grow to this while many of its steps are waits */
	const bool *locks;  /* by object: keep these even if one thread has them to itself */
	const char *region; /* mark this one's edges */
	/* Also hears of each wait, past the bound too; or NULL. */
	void (*on_wait)(void *context, const struct wait *wait);
	void *context;
};

struct builder;

struct builder *builder_new(struct trace *trace, const struct model_options *options);
struct timeline_observer builder_observer(struct builder *builder);
/* After the replay. Frees the builder. */
struct model *builder_finish(struct builder *builder, const struct timeline_totals *totals);
void model_free(struct model *model);
