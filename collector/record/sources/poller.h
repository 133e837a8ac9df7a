/*
 * Reads, from outside, what threads have used: CPU time, time in the run queue, and counters.
 * Threads read their own at their end; this serves windows of time, and threads that are killed.
 */
#pragma once

#include "record/processes/watches.h"
#include "record/transport/merge.h"

struct poller *poller_new(struct sink *sink, const struct session *session,
			  const struct process_table *processes, const struct watch_table *watches);
/* Once the counters are chosen, and before the program learns of them. */
void poller_start(struct poller *poller, struct counter_plan *plan, uint32_t first_pid);
void poller_free(struct poller *poller);

/* Reads the threads if that is due or `forced`. The readings join the merge as poller_source(). */
void poller_poll(struct poller *poller, bool forced);
struct source *poller_source(struct poller *poller);
/* Reads one thread, and emits that at once: for when the merge is up to date. */
void poller_read_now(struct poller *poller, struct tracked_thread *thread);
/* At a thread's end: emits its counters, if it could not. */
void poller_read_last(struct poller *poller, struct tracked_thread *thread);

/* Emit readings, whoever made them. A usage has USAGE_VALUE_COUNT values. */
void poller_take_usage(struct poller *poller, struct tracked_thread *thread,
		       const uint64_t *values);
void poller_take_counters(struct poller *poller, struct tracked_thread *thread,
			  const uint64_t *values, size_t count, bool is_own);

void poller_note_missing_counters(struct poller *poller, int error_number);
/* At the end: adds the cores that could be used, and a warning of missing counters. */
void poller_complete_run(struct poller *poller);
