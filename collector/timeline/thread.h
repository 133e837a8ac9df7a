/* A live thread. Each part is that of the file which it is named after. */
#pragma once

#include "base/numbers.h"
#include "timeline/idle.h"
#include "timeline/objects.h"
#include "timeline/off_cpu.h"
#include "timeline/publisher.h"
#include "timeline/readings.h"
#include "timeline/regions.h"
#include "timeline/requests.h"
#include "timeline/states.h"
#include "timeline/tasks.h"
#include "timeline/team_runs.h"
#include "timeline/usage.h"

struct thread {
	struct timeline_thread info; /* first, so that an observer's pointer leads back here */
	const struct publisher *publisher;
	TAILQ_ENTRY(thread) link;
	uint32_t host;
	bool has_switches, paused, waiting;
	uint64_t last_operation;           /* before which it cannot have taken a lock unlogged */
	uint64_t last_count, count_before; /* the times of its latest two COUNT events */

	struct hold_list holds;
	struct thread_states states;
	struct open_wait wait;        /* while `waiting`; else its last */
	struct wake_edge kernel_wake; /* the latest in that wait */
	uint32_t first_kernel_waker;
	struct thread_usage usage;
	struct off_cpu_history off_cpu;
	struct thread_readings readings;
	struct region_stack regions;
	struct task_stack tasks;
	struct thread_team team;
	struct thread_requests requests;
	struct thread_idleness idleness;
};
