/* What weft_task_depends declared, and where each task last ran. An id may be used again. */
#pragma once

#include "timeline/timeline.h"

struct task {
	int64_t id;
	uint32_t process;
	uint32_t thread_index; /* NO_THREAD until it has begun */
	uint64_t end;          /* UINT64_MAX until it has ended */
	uint64_t unit;
	GPtrArray *earlier; /* the tasks that it depends on, or NULL */
};

/* A set of struct task. */
GHashTable *task_graph_new(void);
/* Takes a TASK_DEPENDS event. */
void task_graph_declare(GHashTable *graph, uint32_t process, const struct event *event);
/* Takes a TASK_BEGIN event. */
struct task *task_graph_begin(GHashTable *graph, const struct timeline_thread *thread,
			      const struct event *event);
/* Returns its dependencies, or NULL, for the caller to free. */
GPtrArray *task_end(struct task *task, uint64_t time);
