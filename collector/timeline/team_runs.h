/* Pairs the ends of the OpenMP regions that a thread leads. One inside another is part of it. */
#pragma once

#include "timeline/timeline.h"

struct thread;

struct thread_team {
	uint64_t begin;
	uint32_t depth;
};

/* For a call of omp_parallel or omp_parallel_end. */
void team_runs_call(struct thread *thread, const struct event *event);
void team_runs_abandon(struct thread *thread, uint64_t time);
