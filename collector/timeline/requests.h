/* Finds a server's requests, and what each one's time went to. */
#pragma once

#include "timeline/timeline.h"

struct thread;

/* A thread's latest long wait, for those who waited for it meanwhile. */
struct long_wait {
	uint64_t begin, end;
	uint32_t stack;
	enum call call;
	uint32_t thread_index;
};

enum {
	RECENT_LONG_WAITS = 64
};

struct request_tracker {
	struct long_wait recent[RECENT_LONG_WAITS]; /* by index, for threads that have just ended */
	struct idle_tracker *idle;
	GHashTable *connections; /* by the channel that the server receives on */
	GHashTable *carried; /* by thread id: the one that it had as the window began, or NULL */
};

/* What a thread has done for one request, since it last passed that on or took it up. */
struct thread_requests {
	struct open_request *request;      /* a counted reference, or NULL */
	bool is_helper;                    /* it got that from another thread */
	bool has_received;                 /* ever, on a connection */
	GArray *parts;                     /* NULL until it could matter */
	uint64_t since;                    /* the time up to which they go */
	uint64_t preempted_ns, blocked_ns; /* its totals then */
	/* The second is its latest for a timer or a disk, or behind a thread that had one. */
	struct long_wait long_wait, root_wait;
	bool sent_much; /* in its latest answer */
	/* An event loop has several at a time. This is its latest poll that blocked. */
	bool multiplexes;
	struct request_part poll;
	uint64_t poll_end;
	/* Its samples since it last polled or moved data, and the latest long run of them. */
	struct long_wait run, long_run;
};

/* `open` is the filter's, or NULL. */
void requests_init(struct request_tracker *tracker, struct idle_tracker *idle, GHashTable *open,
		   uint64_t from);
void requests_clear(struct request_tracker *tracker);
void requests_start_thread(struct request_tracker *tracker, struct thread *thread);
/* Their answers may be in the gap. */
void requests_note_gap(struct request_tracker *tracker);
void requests_transfer(struct request_tracker *tracker, struct thread *thread,
		       const struct transfer *transfer);
void requests_sample(struct thread *thread, const struct event *event);
/* Whether its open wait, which has ended, gives the thread a request. `waker` may be NULL. */
bool requests_arrive_by(const struct request_tracker *tracker, const struct thread *thread,
			const struct thread *waker);
/* Once `idle` is settled. `cause` is the holder of its lock or else its waker, or NULL. */
void requests_end_wait(struct request_tracker *tracker, struct thread *thread, struct thread *waker,
		       const struct thread *cause);
/* After any wait for room, whether or not that left the core. */
void requests_end_send(struct thread *thread);
/* An outermost region or task stands in for a request. `name` is a string's number. */
void requests_begin_named(struct thread *thread, enum request_source source, uint32_t name,
			  uint64_t time);
void requests_end_named(struct thread *thread, enum request_source source, uint64_t time);
/* At a gap or at its end: publishes what it has answered, and drops the rest. */
void requests_abandon(struct thread *thread);
/* How many have been open since `time` or earlier. */
uint64_t requests_open_since(const struct request_tracker *tracker, uint64_t time);
/* Whether it has a request from a connection in hand. */
bool requests_serve(const struct thread *thread);
