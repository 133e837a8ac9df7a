/*
 * The one replay that pairs events: into spans, holds, regions, tasks, barrier rounds, and waits
 * with their causes. Every analysis and export observes it and pairs nothing itself, so no two can
 * disagree. It streams: its memory follows what is open at one time, not the length of the trace.
 * What an observer is given is valid during that call only.
 */
#pragma once

#include "symbols/frames.h"
#include "trace/trace.h"

#include <stddef.h>

/* A time or count that was not measured. */
#define UNMEASURED UINT64_MAX

/* A sum is UNMEASURED until one of its terms is not. */
static inline void add_measured(uint64_t *sum, uint64_t term)
{
	if (term != UNMEASURED)
		*sum = *sum == UNMEASURED ? term : *sum + term;
}
#define NO_THREAD UINT32_MAX

#define THREAD_SEPARATOR " or "

struct timeline_filter {
	uint64_t from, to; /* everything is clipped to these; 0 and UINT64_MAX for all */
	/* Names, globs or tids, between THREAD_SEPARATORs; NULL for all. Other threads still wake
	 * and hold, but only `thread_start` and `thread_end` hear of them, with `selected` false.
	 */
	const char *thread;
	GHashTable *open_requests; /* at `from`, as open_requests.h finds them; or NULL */
};

/* Whether any thread passes the filter. Until one does, adds copies of their names to `names`. */
bool timeline_find_thread(struct trace *trace, const struct timeline_filter *filter,
			  GHashTable *names);
/* A thread that nobody named has its process's name, which tells it from no other. */
bool thread_is_unnamed(const char *name, const struct process *process);
/* "worker-*" for "worker-12". The caller frees it. */
char *thread_name_pattern(const char *name);

/* Whether CPU samples were taken, on any host. */
bool timeline_has_samples(const struct trace *trace);
/* Whether they cover time in the kernel too, on every host. */
bool timeline_samples_system_time(const struct trace *trace);

#define TIMELINE_EVERYTHING ((struct timeline_filter){.to = UINT64_MAX})

/* What a thread's time off the CPU was for. */
enum wait_class {
	WAIT_NONE, /* in no call that we see: if blocked, unexplained */
	WAIT_LOCK,
	WAIT_CONDITION,
	WAIT_BARRIER,
	WAIT_SEMAPHORE,
	WAIT_ONCE,
	WAIT_FUTEX,
	WAIT_JOIN,  /* for a thread or a child process */
	WAIT_SLEEP, /* or for a signal */
	WAIT_YIELD,
	WAIT_IO,
	WAIT_WEFT, /* for room in the ring */
	WAIT_MPI,
	WAIT_CLASS_COUNT
};

const char *wait_class_name(enum wait_class class);
enum wait_class wait_class_of_call(enum call call);
/* A try, timed or clock form of a lock or a join, which never waits for ever. */
bool call_gives_up(enum call call);
bool call_waits_for_device(enum call call);
bool call_polls(enum call call);

/* No wrapper makes these: they stand for a thread that was found asleep in the kernel. */
static inline bool call_is_the_kernels(enum call call)
{
	return call == CALL_kernel_lock || call == CALL_system_call;
}

static inline bool call_takes_read_lock(enum call call)
{
	return call_info(call)->role == ROLE_READ_LOCK ||
	       call_info(call)->role == ROLE_TRY_READ_LOCK;
}

/* What ended a wait, and how that is known. */
enum wait_cause {
	CAUSE_UNKNOWN,
	CAUSE_OBSERVED, /* a recorded release, signal, post, arrival, exit or write */
	CAUSE_INFERRED, /* another thread, though no recorded call says so */
	CAUSE_TIMER,    /* a sleep or a timeout that ran out */
	CAUSE_DEVICE,   /* a disk */
	CAUSE_OUTSIDE,  /* input from something that is not in the trace */
	CAUSE_COUNT
};

const char *wait_cause_name(enum wait_cause cause);

enum thread_state {
	STATE_RUNNING,
	STATE_PREEMPTED, /* runnable but not running, after a wake too */
	STATE_BLOCKED,
	STATE_COUNT
};

/* What the counters counted over some stretch, in the order of run.counters. */
struct counter_delta {
	uint64_t value; /* UNMEASURED if it was not read at both ends, or never ran */
	bool estimated; /* scaled for multiplexing */
};

/* What a COUNTER_READ counter counted between two readings. An empty one stands for zeros. */
struct counter_delta counter_delta_between(const struct run_counter *counter,
					   const uint64_t *earlier, size_t earlier_count,
					   const uint64_t *later, size_t later_count);

struct allocator_delta {
	uint64_t calls, bytes, ns; /* UNMEASURED without the `alloc` group */
};

enum thread_work {
	WORK_FIXED,
	/* These are background threads: they go on until the others are done. */
	WORK_TICKS, /* it sleeps between turns */
	WORK_BUSY,
};

struct timeline_stop {
	enum thread_work work;
	uint32_t stopper_index; /* whose progress ended a background thread, or NO_THREAD */
	uint64_t time;
};

struct timeline_thread {
	uint32_t index; /* dense from 0, in order of start; the same in every replay of a window */
	uint32_t id;    /* its number in events */
	uint32_t process, tid;
	const char *name; /* the latest; lives as long as the trace */
	uint32_t entry_stack;
	bool selected;
	bool is_main; /* of its process */
	uint64_t start;
	/* Who created it, forked it or was it before exec, and when. That one may have ended. */
	uint32_t creator_index; /* or NO_THREAD */
	uint64_t created_at;
	/* The rest is final at `thread_end`. Paused time is in none of it. */
	uint64_t end;
	uint64_t seen_until; /* that, or the start of the pause in which it ended */
	bool exited;         /* rather than outliving the window */
	bool ended_by_exit;  /* its main thread's exit cut it short */
	struct timeline_stop stop;
	uint64_t state_ns[STATE_COUNT];        /* the sums of its spans; together, its lifetime */
	uint64_t blocked_ns[WAIT_CLASS_COUNT]; /* state_ns[STATE_BLOCKED], split */
	uint64_t idle_ns;                      /* the part of that in idle waits */
	bool states_estimated;                 /* there were no switch records, or some were lost */
	uint64_t guessed_ns;                   /* for so long; UNMEASURED where some were lost */
	uint64_t switches, migrations;         /* or UNMEASURED */
	const struct counter_delta *counters;
	struct allocator_delta allocator;
};

static inline bool thread_was_seen_to_exit(const struct timeline_thread *thread)
{
	return thread->exited && thread->seen_until == thread->end;
}

/* Its life in the window, less the pauses. */
static inline uint64_t thread_recorded_ns(const struct timeline_thread *thread)
{
	uint64_t ns = 0;

	for (int state = 0; state < STATE_COUNT; state++)
		ns += thread->state_ns[state];
	return ns;
}

/* A thread's spans come in order and tile its life, but may come after its waits and holds. */
struct span {
	const struct timeline_thread *thread;
	uint64_t begin, end;
	enum thread_state state;
	int cpu; /* while running, if known; else -1 */
	/* The wait that it is inside, in whatever state: a spinning thread is running. */
	enum wait_class wait_class;
	enum call call;
	uint32_t object, stack;
	bool idle; /* that wait is */
};

/* One holder's part in a wait for a lock. */
struct blame_share {
	uint32_t thread_index; /* NO_THREAD: unknown, or free and the waiter not yet running */
	uint32_t stack;        /* the holder's */
	uint64_t ns;           /* the shares of a wait add up to its length */
	uint64_t preempted_ns, asleep_ns, io_ns; /* of that, while the holder was not running */
	bool reader;
	/* In a crowd of waiters, all holders with one stack are one share, under the latest. */
	bool pooled;
	bool unknown; /* no holder was seen, yet nothing shows that the lock was free */
};

/* An I/O call that never left the CPU is no wait, nor is a lock call that was refused. */
struct wait {
	const struct timeline_thread *thread;
	uint64_t begin, end;
	enum wait_class class;
	enum call call;
	enum call_result result;
	uint32_t object, mutex, stack;
	uint64_t timeout_ns; /* 0: none */
	uint64_t calls;      /* 1, or more for a run of yields, or between two looks */
	bool carried;        /* began before the window or a gap */
	bool unfinished;     /* still waiting where its thread, the window or a gap cut it */
	bool idle;           /* for work, or to be told to stop: it delays nobody */
	bool sampled;        /* no wrapper saw it: the collector looked at the blocked thread */
	bool for_room;       /* to send on its object, a channel; else for data from it */
	bool for_gil; /* one round of CPython's wait for its lock, which is a timed condition */
	/* Observed with no waker: it was last at a barrier, or joined a thread that had ended. */
	enum wait_cause cause;
	uint64_t round; /* at a barrier: the number of its barrier_round */
	/* Who let it go, and when and where: release, signal, post, last arrival, wake or exit. */
	uint32_t waker_index; /* or NO_THREAD */
	uint64_t wake_time;
	uint32_t waker_stack;
	/* If a condition's waiter then had to wait for the mutex: whose release let it go. */
	uint32_t releaser_index; /* or NO_THREAD */
	uint64_t release_time;
	uint32_t releaser_stack;
	uint64_t held_since; /* when the hold began whose release let it go, if one did */
	/* The thread that a join found ended, however long ago; or NO_THREAD. */
	uint32_t joined_index;
	uint32_t joined_tid;              /* for a join, where it is known; else 0 */
	const struct blame_share *shares; /* for a lock */
	size_t share_count;
};

/* Recursive locking is one hold. */
struct hold {
	const struct timeline_thread *thread;
	uint64_t begin, end;
	uint32_t object;
	uint32_t stack; /* the fullest known: of the acquisition, else of the release */
	enum call call;
	unsigned flags; /* of its ACQUIRE; with FLAG_LATE, `begin` is only the earliest it can be */
	uint64_t stands_for; /* with FLAG_SAMPLED: its weight, as a number of counted holds */
	uint64_t logged_at;  /* with FLAG_LATE: the latest that it can have begun */
	bool unfinished;
	bool release_lost; /* it was open when its thread lost events, so `end` is only a bound */
	bool reader;
	bool contended;         /* someone was waiting for the lock when it ended */
	bool released_by_other; /* the program uses the lock as a semaphore */
};

/* Calls that a busy thread counted. Its holds with FLAG_LATE are among them; no others are. */
struct counted {
	const struct timeline_thread *thread;
	uint64_t begin, end;    /* they were made somewhere in here, some 40 ms */
	uint32_t object, stack; /* the call site of one of them */
	enum call call;
	enum call_result result;
	uint64_t count;
	uint64_t held_ns; /* an estimate, for acquisitions that have a sample; else UNMEASURED */
};

/* What a thread holds now, the latest first. Both return NULL at the end. */
const struct hold *timeline_first_hold(const struct timeline_thread *thread);
const struct hold *timeline_next_hold(const struct hold *hold);

struct region {
	const struct timeline_thread *thread;
	uint64_t begin, end;
	const uint32_t *path; /* string numbers, outermost first, its own last */
	size_t depth;
	uint64_t children_ns;
	bool carried, unfinished;
	const struct counter_delta *counters;
	struct allocator_delta allocator;
};

/* An earlier task of the same process. Where ids are used again, the run of it that was meant. */
struct task_dependency {
	uint64_t serial;
	int64_t id;
	uint32_t thread_index;
	uint64_t end;         /* UINT64_MAX if it has not ended */
	uint64_t declared_at; /* may be after the dependent task began */
};

/* One run of a task, between weft_task_begin and weft_task_end. Tasks nest. */
struct task {
	const struct timeline_thread *thread;
	uint64_t begin, end;
	uint64_t serial;     /* from 1, in order of beginning, over all processes */
	int64_t id;          /* the program's own */
	uint32_t name;       /* a string's number */
	uint32_t depth;      /* 1 for the outermost */
	uint64_t free_since; /* when its thread last began or ended a task, or else started */
	bool carried, unfinished;
	/* Those that are declared and have begun by now, so there may be more at its end. */
	const struct task_dependency *dependencies;
	size_t dependency_count;
};

/* All have arrived at a barrier. Published before any of the round's waits ends. */
struct barrier_round {
	uint32_t object;
	uint64_t number; /* from 1, for each barrier */
	uint32_t arrivals;
	uint64_t first_arrival, last_arrival;
	uint32_t last_index, last_stack; /* who came last; NO_THREAD if before the window */
};

/* One run of an OpenMP region. Published after the waits at its barriers. */
struct team_run {
	const struct timeline_thread *thread; /* its leader */
	uint64_t begin, end;
	uint32_t barrier;
	bool is_cut; /* by the window or a gap, so the rest may be unknown */
};

enum transfer_kind {
	TRANSFER_SEND,    /* at the start of its call, so before any wait for room */
	TRANSFER_RECEIVE, /* at the end of its call, so after the sends that it takes */
	TRANSFER_CLOSE,   /* of a sending end, which need not be the last */
	TRANSFER_END_OF_FILE,
};

/* On a channel: a pipe, an eventfd, a listener or one direction of a socket. Blocked or not. */
struct transfer {
	const struct timeline_thread *thread;
	uint64_t time;
	enum transfer_kind kind;
	uint32_t channel; /* an object, the same at both ends */
	uint32_t reverse; /* a socket's other direction, or 0 */
	uint32_t stack;
	uint64_t amount;   /* bytes, an eventfd's count, or one connection */
	uint64_t position; /* all that has been sent, or else received, with this */
	uint64_t capacity; /* 0 if unknown */
	bool outside;      /* nothing in the trace sent it, or closed the other end */
	bool serving;      /* by the end of a connection that was accepted */
	/* For the end of the file: whose close or exit it follows, and when. */
	uint32_t closer_index; /* or NO_THREAD */
	uint64_t closed_at;
};

enum request_source {
	REQUEST_INFERRED, /* from input and output on a connection */
	REQUEST_REGION,
	REQUEST_TASK,
};

enum request_activity {
	REQUEST_RUNNING,
	REQUEST_QUEUED, /* in no thread's hands */
	REQUEST_PREEMPTED,
	REQUEST_WAITING,
};

/* The holder of a lock, or else the waker. */
struct request_cause {
	uint32_t thread_index; /* or NO_THREAD */
	uint32_t stack;
	/* What that thread did meanwhile: it waited in this call, or with CALL_none it ran. */
	uint32_t doing_stack;
	enum call doing_call;
};

struct request_part {
	enum request_activity activity;
	enum wait_class class; /* these four of a wait; running has the stack of its samples, if any
				*/
	enum call call;
	uint32_t stack, object;
	uint32_t samples;
	uint64_t ns;
	struct request_cause cause;
	bool is_parked; /* the wait was an event loop's, which was free for others meanwhile */
};

/* Published some time after its end, when no more of the answer can follow. */
struct request {
	const struct timeline_thread *thread; /* that answered it */
	enum request_source source;
	uint32_t name; /* a channel if it is inferred, else a string */
	uint64_t begin, end;
	const struct request_part *parts; /* the largest first; its length within the window */
	size_t part_count;
};

#define EVENT_BIT(kind) (UINT64_C(1) << (kind))

/*
 * Any of these may be NULL. Apart from spans, they are called in order of time. `wait`, `hold`,
 * `region` and `task` are called at the end, when all is known. Each `_begin` has its end, except
 * that of a call which turns out to be no wait.
 */
struct timeline_observer {
	void *context;
	/* `creator` is NULL for the first thread, and for one that is older than the window. */
	void (*thread_start)(void *context, const struct timeline_thread *thread,
			     const struct timeline_thread *creator);
	void (*thread_end)(void *context, const struct timeline_thread *thread);
	/*
	 * Every event, after the timeline has taken it in and published what it ended. `thread` is
	 * NULL for KERNEL_LOST. `cpu` is the thread's latest core, or -1.
	 */
	void (*event)(void *context, const struct timeline_thread *thread, int cpu,
		      const struct event *event);
	void (*span)(void *context, const struct span *span);
	void (*wait)(void *context, const struct wait *wait);
	void (*hold)(void *context, const struct hold *hold);
	void (*region)(void *context, const struct region *region);
	void (*task)(void *context, const struct task *task);
	void (*wait_begin)(void *context, const struct wait *wait);
	void (*hold_begin)(void *context, const struct hold *hold);
	void (*region_begin)(void *context, const struct region *region);
	void (*task_begin)(void *context, const struct task *task);
	void (*barrier_round)(void *context, const struct barrier_round *round);
	void (*team_run)(void *context, const struct team_run *run);
	void (*counted)(void *context, const struct counted *counted);
	void (*transfer)(void *context, const struct transfer *transfer);
	void (*request)(void *context, const struct request *request);
	/* A time in which every live thread was paused. */
	void (*gap)(void *context, uint64_t begin, uint64_t end);
	uint64_t event_kinds; /* the EVENT_BIT of each kind that `event` wants; 0 for all */
	bool all_threads;     /* also hears of the threads that are not `selected` */
};

struct timeline_totals {
	uint64_t from, to;    /* the window, clipped to the trace */
	uint64_t recorded_ns; /* its length less the gaps */
	uint64_t events, lost_events, lost_kernel_events;
	uint64_t stall_ns;
	/* In waits whose waker the kernel told, and in those of them where weft had found the same.
	 */
	uint64_t judged_ns, agreeing_ns;
	uint64_t unanswered; /* requests that were open for the last half of the window, or more */
	uint64_t cut_requests; /* that were open when a pause began */
	uint64_t unclosed_regions, surplus_region_ends;
	uint32_t thread_count, selected_count;
};

/* The filter's window, clipped to the trace, as the totals will give it. */
void timeline_window(const struct trace *trace, const struct timeline_filter *filter,
		     uint64_t *from, uint64_t *to);

/* Replays the window once for all the observers. Ignored threads are not `selected`. */
void timeline_replay(struct trace *trace, const struct timeline_filter *filter,
		     const struct timeline_observer *observers, size_t observer_count,
		     struct timeline_totals *totals);
