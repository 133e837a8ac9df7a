/*
 * The first stage of a prediction: what the recording says, and nothing that it only suggests. Each
 * thread is a strand of steps. A step is a burst of CPU time and then one operation:
 *
 *   producer   8 ms, ACQUIRE q   SIGNAL ready   RELEASE q   ...
 *   consumer   ACQUIRE q   RELEASE q   WAIT ready (woken by producer at 8 ms)   ACQUIRE q   ...
 *
 * A run that is too large is kept as windows spread over it, each of which is simulated alone.
 * Times leave out the pauses of the recording.
 */
#pragma once

#include "timeline/timeline.h"

#define NO_STEP UINT32_MAX

enum step_kind {
	STEP_WAIT, /* also for its creation, for a task, and wherever it blocked in no known call */
	STEP_ACQUIRE,
	STEP_RELEASE,
	STEP_SIGNAL,
	STEP_SEND, /* on a channel, or a semaphore's post */
	STEP_RECEIVE,
	STEP_ENTER, /* a region */
	STEP_LEAVE,
	STEP_END,
};

struct step_wait {
	uint64_t wake_time;
	uint32_t waker;                /* a thread's index, or NO_THREAD */
	uint32_t mutex;                /* a node */
	uint32_t round;                /* at a barrier */
	float blocked_ns, overhead_ns; /* off the core, and on it */
	uint8_t class, cause, call;    /* enum wait_class, enum wait_cause, enum call */
	bool unfinished : 1, timed_out : 1, for_room : 1, for_child : 1, loops : 1, for_gil : 1,
		idle : 1;
};

struct step {
	uint64_t begin, end; /* of the operation */
	float cpu_ns;
	uint32_t stack, strand;
	uint32_t node; /* what it operates on, or 0. A sleep after a failed try has that lock */
	enum step_kind kind;
	union {
		struct step_wait wait;
		struct {
			bool shared, for_condition;
		} hold;
		struct {
			uint32_t amount;
			uint32_t reverse; /* the node of a socket's other direction */
			bool serving;
		} transfer;
		uint32_t region; /* its name, as a string's number */
	};
};

struct graph_sample {
	uint64_t time;
	uint32_t stack, step;
};

/* Holds that were only counted. */
struct tally {
	uint32_t node;
	double held_ns;
};

/* One thread's part of a window. */
struct strand {
	uint32_t thread;
	uint32_t first, end; /* its steps; the last is a STEP_END */
	double cpu_ns;
	GArray *samples, *tallies; /* or NULL */
};

struct window {
	uint64_t begin, end;
	double wall_ns;
	double weight; /* how many times its length it stands for */
	GArray *steps, *strands;
	GHashTable *strand_of_thread; /* to 1 + its place */
};

struct graph_thread {
	const char *name;
	uint32_t process, entry_stack, whole_stack;
	uint32_t role;   /* the same for threads of one program, name and entry function */
	uint32_t family; /* the index of the thread that it descends from */
	uint64_t start, end;
	bool is_main, exited, ended_by_exit;
	struct timeline_stop stop;
};

/* A lock, condition, channel or the like. */
struct node {
	uint32_t object;
	enum object_kind kind;
	uint64_t logged, counted; /* operations */
	uint64_t capacity;        /* of a channel; 0 if unknown */
	bool passed_on;           /* a lock that one thread takes and another releases */
	/* Of a read-write lock: readers that met a waiting writer, and waited or went ahead. */
	uint32_t readers_yielded, readers_passed;
};

struct graph {
	struct trace *trace;
	GArray *threads; /* by the timeline's index */
	GArray *nodes;   /* from 1 */
	GPtrArray *windows;
	GHashTable *regions; /* the names that were seen */
	double cores;
	double others_ns; /* CPU time of other programs */
	double wake_ns;   /* from a wake until the thread runs, on an idle core */
	double block_ns;  /* the CPU time that it takes to block and come back */
	uint64_t running_ns, lost_events;
	uint64_t unplaced_ns;           /* preempted, at times that no switch records tell */
	uint64_t request_ns, parked_ns; /* in all; in an event loop that was free meanwhile */
	bool has_requests;
	bool interrupted; /* the window or a signal ended it, not the program */
};

/* How far a thread had come at some time: through this much of a step's burst. */
struct point {
	uint32_t step;
	float fraction;
};

#define EACH_STEP(index, strand)                                                                   \
	for (uint32_t index = (strand)->first; index < (strand)->end; index++)
#define EACH_STRAND(strand, window)                                                                \
	for (struct strand *strand = (void *)(window)->strands->data,                              \
			   *strands_end = strand + (window)->strands->len;                         \
	     strand != strands_end; strand++)

static inline struct step *window_step(const struct window *window, size_t index)
{
	return &g_array_index(window->steps, struct step, index);
}

static inline struct strand *window_strand(const struct window *window, size_t index)
{
	return &g_array_index(window->strands, struct strand, index);
}

static inline struct node *graph_node(const struct graph *graph, size_t index)
{
	return &g_array_index(graph->nodes, struct node, index);
}

static inline struct graph_thread *graph_thread(const struct graph *graph, size_t index)
{
	return &g_array_index(graph->threads, struct graph_thread, index);
}

/* Too many of its operations are missing for their order to be simulated. */
static inline bool node_is_counted(const struct node *node)
{
	return node->counted > node->logged / 10;
}

static inline bool step_waits(const struct step *step, enum wait_class class)
{
	return step->kind == STEP_WAIT && step->wait.class == class;
}

/* The CPU time of an I/O call is work. That of a sync, or of any other wait, is part of the wait.
 */
static inline bool step_works_inside(const struct step *step)
{
	return step_waits(step, WAIT_IO) && step->wait.call != CALL_fsync &&
	       step->wait.call != CALL_fdatasync;
}

/* NULL if the thread did nothing in the window. */
struct strand *window_find_strand(const struct window *window, uint32_t thread);
/* NO_STEP if that is before the window, or the thread is not in it. */
struct point window_point(const struct window *window, uint32_t thread, uint64_t time);
/* When the step's burst began. */
uint64_t window_burst_begin(const struct window *window, uint32_t step);
/* The step's innermost frame, which is the same whether or not the call got a whole stack. */
uint32_t graph_site(const struct graph *graph, const struct step *step);
void graph_free(struct graph *graph);
