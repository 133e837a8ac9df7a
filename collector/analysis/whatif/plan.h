/*
 * The second stage of a prediction: what each step would wait for if the timing were different.
 * The recording only shows what it did wait for, so the rest is inferred. Each rule names the
 * inference that made it, and with that switched off the step does as it was recorded: it waits for
 * its waker to get as far as it had, or else as long as it did.
 */
#pragma once

#include "analysis/prediction.h"
#include "analysis/whatif/graph.h"

/* X(ID, the caveat that reports it, whether the range covers its being wrong) */
#define INFERENCES(X)                                                                              \
	X(CHANNELS, QUEUE, false)                                                                  \
	X(QUEUES, QUEUE, false)                                                                    \
	X(ORDER, ORDER, true)                                                                      \
	X(CHILDREN, CHILDREN, false)                                                               \
	X(POLLING, POLLING, false)                                                                 \
	X(REACTIONS, REACTION, false)                                                              \
	X(TIMERS, TIMEOUTS, true)                                                                  \
	X(DEADLINE, DEADLINE, true)                                                                \
	X(UNKNOWN, UNKNOWN_WAIT, true)                                                             \
	X(TICKERS, BACKGROUND, false)                                                              \
	X(BUSY_LOOPS, BACKGROUND, true)                                                            \
	X(ARRIVALS, ARRIVALS, false)                                                               \
	X(POOLS, POOL, false)

enum inference {
	BY_FACT, /* always on */
#define X(id, ...) BY_##id,
	INFERENCES(X)
#undef X
	BY_REQUEST, /* on only where a change asks for it */
	INFERENCE_COUNT
};

#define INFERENCE_BIT(inference) (1U << (inference))
#define ALL_INFERENCES (INFERENCE_BIT(BY_REQUEST) - 1)

enum gate_kind {
	GATE_RECORDED,
	GATE_OPEN,
	GATE_FIXED,   /* as long as it took */
	GATE_TAKE,    /* an amount from a stock */
	GATE_ROOM,    /* until its stock is within the capacity again */
	GATE_COUNT,   /* until so much has been given to a stock */
	GATE_FOLLOW,  /* until some marks are reached */
	GATE_ARRIVAL, /* until a request comes: `period_ns` after its mark, or else when it did */
};

/* What a step waits for: after its burst and what it gives, and before it takes a lock. */
struct gate {
	uint8_t kind, by;
	bool keeps_edge; /* it waits for its recorded waker too */
	union {
		struct {
			uint32_t stock, amount;
		};
		struct {
			uint32_t first_mark;
			uint16_t mark_count;
			float period_ns; /* it only looks this often */
		};
	};
};

/* Stocks, marks and jobs are numbered from 1. */
struct rule {
	struct gate gate;
	uint32_t edge; /* the mark of its recorded waker */
	uint32_t mark; /* the first of those on its burst */
	uint32_t gives_to, amount;
	uint32_t counts_in;        /* another stock, which it gives 1 */
	uint32_t job;              /* that starts at its gate */
	uint32_t readies;          /* the first of the jobs that it asks for */
	uint32_t arrival, answers; /* the request that it reads, and the one that it answers */
};

/* A point that one step waits for. */
struct mark {
	struct point point;
	uint32_t next; /* on the same burst */
};

/* The items in a queue, the bytes in a pipe, or a count of arrivals. */
struct stock {
	uint64_t initial, capacity;
	uint64_t taken; /* in all, as recorded */
};

/* A worker's steps from one gate to its next, which any of its pool could have done. */
struct job {
	uint32_t step, pool;
	uint32_t next_readied;
	bool is_last; /* its thread's: it stays there, and leads to the end */
};

struct pool {
	uint32_t first_job, job_count; /* without the last ones, in recorded order */
	uint32_t stock;                /* that feeds it, or 0 */
	bool by_arrival;               /* a job goes with the request that it answers */
	enum inference by;
	double cpu_ns; /* in those jobs */
	GArray *strands;
};

/* A request to a server. */
struct arrival {
	uint32_t step, after; /* its receive, and the answer that its client waited for or 0 */
	uint64_t time;
	bool is_inside; /* its client is simulated too */
};

struct strand_plan {
	enum inference background; /* BY_FACT if its work is fixed */
	uint32_t pool, last_job;
};

/* An inference's weightiest use, for telling the user. */
struct firing {
	double weight; /* 0 if it never fired */
	struct caveat caveat;
};

struct plan {
	const struct graph *graph;
	const struct window *window;
	struct rule *rules;
	struct strand_plan *strands;
	GArray *marks, *stocks, *jobs, *pools, *arrivals;
	struct firing *firings; /* by inference; those of all windows */
	bool polls_for_work;    /* again and again, and not only for the end */
	/* A server is timed between these two of its answers, which were `wall_ns` apart. */
	uint32_t first_measured, last_measured;
	double wall_ns;
	double between_ns; /* from each answer to the next request on its connection */
};

#define PLAN_AT(plan, type, member, index) (&g_array_index((plan)->member, struct type, index))

struct plan *plan_new(const struct graph *graph, const struct window *window,
		      struct firing *firings);
/* Once the inferences have added theirs to the rules that the facts give. */
void plan_seal(struct plan *plan);
void plan_free(struct plan *plan);

/* For the inferences. */
uint32_t plan_add_stock(struct plan *plan, struct stock stock);
/* 0 for a point that is not in the window. */
uint32_t plan_add_mark(struct plan *plan, struct point point);
/* The first inference to claim a step keeps it. */
bool plan_set_gate(struct plan *plan, uint32_t step, struct gate gate);
void plan_note_firing(struct plan *plan, enum inference inference, uint32_t step, double weight);

static inline const struct graph_thread *plan_thread_of(const struct plan *plan, uint32_t step)
{
	return graph_thread(
		plan->graph,
		window_strand(plan->window, window_step(plan->window, step)->strand)->thread);
}

/* Whether a lock goes to whoever comes first in the simulation. Else its waits keep their edges. */
static inline bool plan_arbitrates(const struct plan *plan, uint32_t lock)
{
	const struct node *node = graph_node(plan->graph, lock);
	return object_kind_is_lock(node->kind) && !node_is_counted(node) && !node->passed_on;
}

/* Of a step that has an edge. */
static inline uint32_t plan_waker_strand(const struct plan *plan, uint32_t step)
{
	uint32_t waker = PLAN_AT(plan, mark, marks, plan->rules[step].edge)->point.step;

	return window_step(plan->window, waker)->strand;
}
