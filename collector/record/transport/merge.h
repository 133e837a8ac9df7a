/*
 * Merges queues by time. A record may only go out once nothing earlier can still arrive:
 *
 *   thread A stamps 10, and is preempted before it commits
 *   thread B stamps 20, and commits
 *
 * A's slot says that it is busy, so its source is `expecting`, and the merge stops when that
 * source runs dry instead of going on to B's 20.
 */
#pragma once

#include "base/heap.h"
#include "record/host/courtesy.h"
#include "record/sink/sink.h"
#include "record/transport/clock.h"
#include "record/transport/queue.h"

struct source;

typedef void record_taker(struct source *source, const struct record *record);

struct source {
	struct heap_node node; /* first, so that a node is its source */
	struct record_queue queue;
	bool in_ticks;  /* else its records are stamped in the recording's time */
	bool expecting; /* a record may yet come with any time from `complete_until` on */
	uint64_t complete_until;
	record_taker *take;
	void *context; /* for `take` */
	/* If set, is called when the last record has been taken. */
	void (*ran_dry)(struct source *source);
	uint64_t next_time;
};

/*
 * Hands over, in order, the records up to `limit`, with sink->time set to the time of each.
 * It leaves sink->time where it had to stop.
 */
void merge_sources(struct sink *sink, const struct recording_clock *clock, struct source **sources,
		   size_t count, uint64_t limit, struct courtesy courtesy);
