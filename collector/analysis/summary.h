/*
 * The tables of a report: sums over the selected threads in one window. Memory follows the number
 * of threads, locks and distinct stacks, not that of events. Each table is a file in summary/.
 *
 * A table is a GPtrArray of rows, the heaviest first unless it says otherwise. It is NULL if the
 * recording could not measure it. Stacks that read alike, frame by frame, are one row.
 */
#pragma once

#include "analysis/histogram.h"
#include "timeline/timeline.h"

/* Where a thread's time went, or that of several together. */
struct activity {
	uint64_t lifetime_ns;
	uint64_t state_ns[STATE_COUNT];
	uint64_t blocked_ns[WAIT_CLASS_COUNT];
	uint64_t idle_ns;                         /* of the time blocked: waiting for work */
	uint64_t idle_by_class[WAIT_CLASS_COUNT]; /* the same, split */
	uint64_t spinning_ns; /* of the time running: inside a wait for a lock, or a yield */
	bool states_estimated;
	uint64_t switches, migrations; /* or UNMEASURED */
	struct counter_delta *counters;
	struct allocator_delta allocator;
};

/* Threads with one entry function whose names differ only in digits. It may be one thread. */
struct pool_row {
	char *pattern;     /* "worker-*" */
	char *name;        /* the same, unless they all have one name */
	const char *entry; /* the function, or "" */
	char *label;       /* for readers: the name, with the function if the name says little */
	uint32_t busiest_index;
	uint64_t least_running_ns, most_running_ns; /* of any one of them */
	bool is_main;                               /* the first threads of processes */
	uint32_t thread_count;
	struct activity activity;
};

/* The mean time running over the most: 1 is even. NAN if none ran. */
static inline double pool_balance(const struct pool_row *pool)
{
	return (double)pool->activity.state_ns[STATE_RUNNING] / pool->thread_count /
	       (double)pool->most_running_ns;
}

struct thread_row {
	uint32_t index, process, tid;
	const char *name;
	uint32_t entry_stack;
	uint32_t first_stack; /* the first whole one at which it was sampled or waited, or 0 */
	uint64_t start, end, seen_until;
	bool exited;
	const struct pool_row *pool; /* NULL if it is not selected */
	struct activity activity;
};

struct cpu_row {
	uint32_t host, cpu;
	uint64_t busy_ns; /* running the selected threads */
};

/* Time charged to one stack. */
struct site_row {
	uint32_t stack;
	uint32_t thread_index; /* the first that was seen there */
	bool many_threads;
	uint64_t count, ns, max_ns;
	/* For a holder: the part of `ns` during which it was not running. */
	uint64_t preempted_ns, asleep_ns, io_ns;
};

void site_merge(struct site_row *site, const struct site_row *other);
/* Heaviest first. It accepts NULL. */
void sites_sort(GPtrArray *rows);

/* One lock, or a group: those of one site, one name or one array. */
struct lock_row {
	uint32_t object;  /* in a group, the member that was waited for longest */
	const char *name; /* "shards[]" for an array */
	uint32_t lock_count;
	const struct lock_row *group; /* itself, if it is alone or a group */
	uint64_t acquisitions;        /* without the re-acquisitions that end a condition wait */
	uint64_t read_acquisitions, counted_acquisitions; /* of those: shared; not logged */
	uint64_t reacquisitions, failed_tries;
	uint64_t contentions, timeouts, wait_ns;
	uint64_t handoff_ns; /* of wait_ns: the lock was free, and the waiter not yet running */
	uint64_t
		unknown_ns; /* of wait_ns: no holder was seen, and nothing shows that it was free */
	uint64_t hold_ns;   /* or UNMEASURED */
	bool is_sampled;    /* only its waits are known, as estimates: by looks, or the GIL's */
	bool acquisitions_estimated;
	bool holds_estimated; /* some went untimed, and may be longer than `holds.max` */
	struct histogram waits, holds;
	GPtrArray *waiters, *holders; /* struct site_row; NULL if nobody waited */
};

/* "shards[].lock" for "shards[3].lock", and "shards" for "shards+0x40". The caller frees it. */
char *lock_name_stem(const struct object *object);

/* The waits in one call from one stack, for anything but a lock. */
struct wait_row {
	enum call call;
	enum wait_class class;
	struct site_row site;
	uint32_t object; /* the first that was waited on there */
	bool many_objects;
	uint64_t timeouts, unfinished;
	uint64_t idle_ns;       /* the part of `site.ns` */
	bool ns_estimated;      /* some calls were only counted, or found by looks */
	uint64_t mutex_wait_ns; /* of a condition: signalled, but its mutex was held */
	struct histogram waits; /* a run of yields is one of these, and many of `site.count` */
	/* struct site_row: who ended them, or arrived last. A row for each thread and stack, but
	 * past the first few dozen rows, for each stack. NULL if none is known. */
	GPtrArray *wakers;
};

/* Then its count is an estimate too. Yields are counted exactly. */
static inline bool wait_row_is_sampled(const struct wait_row *row)
{
	return row->ns_estimated && row->class != WAIT_YIELD;
}

static inline bool wait_row_is_idle(const struct wait_row *row)
{
	return row->idle_ns > row->site.ns / 2;
}

enum {
	SLOWEST_REQUESTS_KEPT = 10
};

struct single_request {
	uint64_t begin, end;
	uint32_t thread_index;
	GArray *parts; /* struct request_part */
};

/* The requests to one address, or the regions or tasks of one name. */
struct request_row {
	const char *name;
	enum request_source source;
	uint64_t total_ns;
	uint64_t first_begin, last_end;
	double period_ns; /* between those two, less the pauses; never 0 */
	struct histogram lengths;
	/* struct request_part, the largest first: of all, and of the slowest 1%. */
	GArray *parts, *tail_parts;
	GArray *slowest;     /* struct single_request */
	GHashTable *threads; /* the set of those that answered, by index */
};

static inline double request_rate(const struct request_row *row)
{
	return 1e9 * (double)row->lengths.count / row->period_ns;
}

/* "running", "queued", "preempted", or the class of its wait. */
const char *request_part_kind(const struct request_part *part);

struct single_wait {
	uint32_t thread_index;
	uint64_t begin, end;
	enum call call;
	enum wait_class class;
	uint32_t object, stack;
	bool unfinished, idle;
	uint32_t cause_index, cause_stack; /* its longest holder or its waker; or NO_THREAD */
};

struct region_row {
	const char *name;
	const struct region_row *parent; /* NULL at the top */
	uint32_t depth;                  /* 0 at the top */
	uint32_t thread_index;           /* NO_THREAD in the merged tree */
	uint64_t count, total_ns, self_ns, max_ns;
	struct counter_delta *counters;
	struct allocator_delta allocator;
};

static inline uint64_t region_mean_ns(const struct region_row *region)
{
	return region->count ? region->total_ns / region->count : UNMEASURED;
}

/* The runs of one parallel region. Its imbalance is barrier_ns over team_ns. */
struct openmp_row {
	const char *name;
	uint32_t barrier, stack;
	uint32_t threads; /* the most in one run */
	uint64_t count, total_ns;
	uint64_t team_ns, barrier_ns; /* summed over its threads */
};

/* weft_value() or weft_mark() under one name. Marks have only the count and the times. */
struct series_row {
	const char *name;
	uint64_t count, first_time, last_time;
	int64_t min, max, last;
	double sum;
};

/* CPU samples. What they cannot see is a row too: "[kernel]", "[not sampled]". */
struct function_row {
	const char *name;
	const struct frame *frame; /* NULL for those two */
	uint64_t self_ns, total_ns;
	uint64_t system_ns; /* the kernel's part of total_ns; UNMEASURED with perf's samples */
};

/* Slow calls of the allocator from one stack. */
struct allocation_row {
	enum call call;
	struct site_row site;
};

enum {
	SLOWEST_WAITS_KEPT = 100
};

struct summary {
	struct trace *trace;
	struct timeline_totals totals;
	GArray *gaps;                   /* see timeline/gaps.h */
	struct activity activity;       /* of all selected threads */
	GPtrArray *all_threads;         /* thread_row, by index, selected or not */
	GPtrArray *threads;             /* thread_row, in order of start */
	GPtrArray *pools;               /* pool_row, by time running */
	GPtrArray *cpus;                /* cpu_row, by host and number */
	GPtrArray *locks, *lock_groups; /* lock_row, by wait_ns */
	GPtrArray *waits;               /* wait_row */
	/* single_wait: the longest for locks; the longest of the rest that ended; and, in order
	 * of their beginning, all that were still going on where their thread or the window ends.
	 */
	GPtrArray *slowest_lock_waits, *slowest_other_waits, *unfinished_waits;
	GPtrArray *requests;       /* request_row, by count */
	GPtrArray *regions;        /* region_row, depth first */
	GPtrArray *thread_regions; /* the same, one thread after another */
	GPtrArray *openmp;         /* openmp_row, of all threads, selected or not */
	double serial_share; /* of main threads that lead such regions: outside them; or NAN */
	GPtrArray *values, *marks;     /* series_row, by count */
	GPtrArray *functions;          /* function_row, by self_ns */
	GPtrArray *allocations;        /* allocation_row */
	uint64_t calls[CALL_COUNT];    /* logged or counted; I/O calls only where they blocked */
	struct summary_tables *tables; /* private */
};

/* Replays the window. The result is valid while the trace is open. */
struct summary *summary_of(struct trace *trace, const struct timeline_filter *filter);
/* The same, with other observers on that one replay. */
struct summary *summary_with(struct trace *trace, const struct timeline_filter *filter,
			     const struct timeline_observer *others, size_t other_count);
void summary_free(struct summary *summary);

const struct thread_row *summary_thread(const struct summary *summary, uint32_t index);
/* NULL if no selected thread used it. */
const struct lock_row *summary_lock(const struct summary *summary, uint32_t object);
/* definitions_site(), remembered: it takes microseconds a frame. */
const struct frame *summary_site(const struct summary *summary, uint32_t stack);
/* The frame that called the site, past any wrappers; or NULL. */
const struct frame *summary_caller(const struct summary *summary, uint32_t stack);
/* The site and its caller in words, by which readers tell stacks apart. The caller frees it. */
char *summary_place(const struct summary *summary, uint32_t stack);
/* What its pool is called, or would be if it were selected. The caller frees it. */
char *summary_thread_label(const struct summary *summary, const struct thread_row *thread);
/* Of those selected. A thread that calls exec has two rows, and counts once. */
unsigned summary_thread_count(const struct summary *summary);

enum {
	TELLING_FRAMES = 8
};

/*
 * The stack's site and its callers, as far as it takes to tell it from the other stacks that wait
 * in that function. Returns how many: at least 1.
 */
size_t summary_telling_frames(const struct summary *summary, uint32_t stack,
			      const struct frame *frames[static TELLING_FRAMES]);
/* Whether the group was on, and libweft was in some process to see it. */
bool summary_saw(const struct summary *summary, enum event_group group);
/* The busiest row of requests, if the program is a server; else NULL. */
const struct request_row *summary_served(const struct summary *summary);
/* Of the time under that load, how much the thread was not idle. */
double summary_busy_share(const struct request_row *row, const struct thread_row *thread);
#define SATURATED 0.85
/* The cores that the run could use, over all hosts, quotas considered. */
double summary_usable_cores(const struct summary *summary);

/* The caller frees each of these arrays. The rows stay the summary's. */

/* The `top` threads that ran longest, or for 0 all of them in order of start. */
GPtrArray *summary_busiest_threads(const struct summary *summary, unsigned top);
/* `waits`, with one row of its own for each call and place. Idle ones come last. */
GPtrArray *summary_waits_by_place(const struct summary *summary);
/* The slowest waits for locks and for the rest, together. */
GPtrArray *summary_slowest_waits(const struct summary *summary);
/* The `top` largest of a table of regions, or all for 0; still a tree, depth first. */
GPtrArray *summary_largest_regions(const GPtrArray *regions, unsigned top);
/* Whole sentences: the recording's own warnings, and what the replay came across. */
GPtrArray *summary_warnings(const struct summary *summary);
