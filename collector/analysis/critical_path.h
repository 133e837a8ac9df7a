/*
 * The chain of work that set the run's length: from the end backwards, crossing to the waker at
 * each wait. The shared replay finds the route, and path_finder_finish() replays once more to see
 * what lay along it, so that no hold or sample is ever stored.
 */
#pragma once

#include "timeline/timeline.h"

enum path_activity {
	PATH_RUNNING,
	PATH_PREEMPTED, /* runnable: queued for a core, or on its way back from a wait */
	PATH_SLEEP,     /* a sleep, or a wait that timed out */
	PATH_IO,
	PATH_UNKNOWN, /* blocked, and nothing recorded says who ended that */
	PATH_PAUSED,  /* recording was off */
	PATH_ACTIVITY_COUNT
};

const char *path_activity_name(enum path_activity activity);

struct path_piece {
	uint64_t begin, end;
	uint32_t thread_index; /* NO_THREAD where no thread was alive */
	enum path_activity activity;
	/* The lock for which the next thread on the path was waiting meanwhile, or 0. */
	uint32_t lock, holder_stack;
};

struct path_thread {
	uint32_t thread_index, process, tid;
	const char *name;
	uint64_t ns;
	uint64_t activity_ns[PATH_ACTIVITY_COUNT];
};

struct path_holder {
	uint32_t stack;
	uint64_t ns, contended_ns;
};

struct path_lock {
	uint32_t object;
	uint64_t ns;           /* held by the path's thread, in holds that were logged */
	uint64_t contended_ns; /* of that, in holds that someone waited for */
	uint64_t handover_ns;  /* besides: from a release until the path's next thread had it */
	GArray *holders;       /* struct path_holder, longest first */
};

/* Time that is in no function has one of these names, and frame 0. */
#define PATH_KERNEL "[kernel]"
#define PATH_NOT_SAMPLED "[not sampled]"
#define PATH_WAITING_FOR_CORE "[waiting for a core]"
#define PATH_NO_KNOWN_CAUSE "[no known cause]"
#define PATH_NOT_RECORDED "[paused]"

/* Running time is estimated from samples. Sleeps and I/O count under the stack of their call. */
struct path_function {
	const char *function;
	uint32_t frame;       /* its heaviest line */
	uint64_t ns, self_ns; /* the self_ns of all functions add up to the path's length */
	uint64_t running_ns;  /* the part of `ns` that was spent on a core */
};

/* Tables are sorted longest first. Names live as long as the trace. */
struct critical_path {
	uint64_t from, to;
	uint64_t length_ns; /* to - from, which the pieces tile */
	uint64_t activity_ns[PATH_ACTIVITY_COUNT];
	GArray *pieces;    /* struct path_piece, in order of time */
	bool pieces_cut;   /* there were millions, and `pieces` lacks the rest; the totals do not */
	GArray *threads;   /* struct path_thread */
	GArray *locks;     /* struct path_lock */
	GArray *functions; /* struct path_function; NULL without samples */
};

/* What its shares are of. Never 0. */
static inline uint64_t path_recorded_ns(const struct critical_path *path)
{
	return MAX(path->length_ns - path->activity_ns[PATH_PAUSED], 1);
}

struct path_finder;

/* The path ends in a selected thread, and may pass through any. */
struct path_finder *path_finder_new(struct trace *trace, const struct timeline_filter *filter);
struct timeline_observer path_finder_observer(struct path_finder *finder);
/* Frees the finder. */
struct critical_path *path_finder_finish(struct path_finder *finder,
					 const struct timeline_totals *totals);

void critical_path_free(struct critical_path *path);
