/* The parts of a replay, which only timeline.c and threads.c see together. */
#pragma once

#include "timeline/background.h"
#include "timeline/holds.h"
#include "timeline/waits.h"

enum {
	THREAD_CACHE_SIZE = 1024
};

struct live_threads {
	TAILQ_HEAD(, thread) list;
	GHashTable *by_id;
	GPtrArray *by_index;
	struct thread *cache[THREAD_CACHE_SIZE];
	GHashTable *titled;    /* of titled_processes() */
	GHashTable *selection; /* thread numbers; NULL for all */
	uint32_t paused_count;
	uint64_t gap_begin; /* UINT64_MAX outside gaps */
	size_t segment_count;
};

struct replay {
	struct trace *trace;
	struct timeline_totals *totals;
	struct publisher publisher;
	struct object_table objects;
	struct hold_tracker holds;
	struct wait_tracker waits;
	struct task_table tasks;
	struct exits exits;
	struct channel_tracker channels;
	struct signal_tracker signals;
	struct idle_tracker idle;
	struct request_tracker requests;
	struct background_tracker *background;
	struct live_threads live;
};

/* threads.c */
struct thread *threads_start(struct replay *replay, const struct event *event);
void threads_name(const struct replay *replay, struct thread *thread, const char *name);
/* Ends its wait, holds, tasks and regions as unfinished. Returns how many regions were open. */
uint64_t threads_abandon_all(struct replay *replay, struct thread *thread, uint64_t time);
void threads_end_gap(struct replay *replay, uint64_t time);
void threads_pause(struct replay *replay, struct thread *thread, uint64_t time);
void threads_resume(struct replay *replay, struct thread *thread, uint64_t time);
void threads_end(struct replay *replay, struct thread *thread, uint64_t time, bool exited);
void thread_free(struct thread *thread);
