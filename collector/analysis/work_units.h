/*
 * Work units. A thread is cut at its waits, but a declared task is one unit whatever it waits for.
 * Units are streamed, not stored.
 */
#pragma once

#include "timeline/timeline.h"

enum dependency_kind {
	DEPENDS_SEQUENCE, /* the one before it in its thread; not given for a declared task */
	DEPENDS_WAKE,     /* the one that ended its wait */
	DEPENDS_CREATE,   /* the one that created its thread */
	DEPENDS_DECLARED, /* by weft_task_depends */
};

const char *dependency_kind_name(enum dependency_kind kind);

struct unit_dependency {
	uint64_t unit;
	enum dependency_kind kind;
};

struct work_unit {
	uint64_t id; /* from 1, in order of beginning; the same in every replay of a window */
	const struct timeline_thread *thread;
	uint64_t begin, end;
	uint64_t running_ns; /* outside waits, and outside the tasks nested in it */
	int cpu;             /* where most of that was; -1 if unknown */
	bool is_task;
	int64_t task_id;
	const char *name;                     /* the task's; else "" */
	enum call ended_by;                   /* the wait that cut it, or CALL_none */
	uint32_t object, stack;               /* of that wait */
	const struct counter_delta *counters; /* UNMEASURED unless they were read at both ends */
	const struct unit_dependency *dependencies;
	size_t dependency_count;
};

/* Where one core's time went. */
struct core_work {
	uint32_t host;
	int cpu; /* -1: running time whose core is not known */
	uint64_t units;
	uint64_t work_ns;
	uint64_t sync_ns;       /* running inside a wait: spinning, going to sleep, waking */
	uint64_t scheduling_ns; /* yielding, and a task-running thread's time between tasks */
	uint64_t queued_ns;     /* that threads waited, runnable, before they got this core */
	uint64_t idle_ns;       /* no selected thread ran on it; UNMEASURED for cpu -1 */
	struct counter_delta *counters; /* summed over its units; estimated if some had none */
	double ipc;                     /* of its units; NAN without cycles and instructions */
};

struct work_summary {
	uint64_t units, tasks;
	GArray *cores; /* struct core_work, by host and core */
};

struct unit_cutter;

/* `each`, if not NULL, is told each unit of a selected thread some time after it has ended. */
struct unit_cutter *unit_cutter_new(struct trace *trace,
				    void (*each)(void *context, const struct work_unit *unit),
				    void *context);
struct timeline_observer unit_cutter_observer(struct unit_cutter *cutter);
/* Frees the cutter. */
struct work_summary *unit_cutter_finish(struct unit_cutter *cutter,
					const struct timeline_totals *totals);
void work_summary_free(struct work_summary *summary);
