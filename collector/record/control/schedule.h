/* What is to happen once the merge reaches a given time: pauses, snapshots, flushes, the end. */
#pragma once

#include "record/sources/kernel_stream.h"
#include "record/sources/poller.h"
#include "trace/trace.h"

enum action_kind {
	ACTION_PAUSE,
	ACTION_RESUME,
	ACTION_SNAPSHOT,
	ACTION_END,
};

struct action {
	enum action_kind kind;
	uint64_t time;
	int fd;               /* a snapshot's destination */
	uint64_t since;       /* and its start */
	bool are_wrappers_on; /* the schedule's own, for a resume */
	/* If set, is told when it has been done, perhaps on another thread. */
	void (*done)(void *context, const GError *error);
	void *context;
};

/* What the actions steer. */
struct schedule_parts {
	struct sink *sink;
	struct session *session;
	struct process_table *processes;
	struct poller *poller;
	struct kernel_streams *kernel;
	void (*inspect_hang)(struct trace *present);
};

/* Takes in WEFT_DELAY and WEFT_DURATION. */
struct schedule *schedule_new(struct schedule_parts parts, const struct settings *settings);
/* Tells those that were not done that the recording has ended. */
void schedule_free(struct schedule *schedule);

/* Schedules it for now, after a fresh reading of every thread. */
void schedule_now(struct schedule *schedule, struct action action);
/* The time of the next action: the merge must stop there. */
uint64_t schedule_next(const struct schedule *schedule);
/* After the merge: does what is due. Returns false if that was the end. */
bool schedule_act(struct schedule *schedule);

void schedule_set_paused(struct schedule *schedule, bool paused);
/* Reads every thread and emits that at once. */
void schedule_read_all(struct schedule *schedule);
