/* One simulated thread's way through its steps, and the state that all of them share. */
#pragma once

#include "analysis/whatif/meetings.h"
#include "analysis/whatif/simulation.h"
#include "analysis/whatif/traffic.h"

struct pool_sim {
	bool is_on;
	uint32_t claimed, readied;
	uint32_t *order; /* of arrival */
	uint64_t wanted; /* for its next job */
};

struct simulation {
	struct meetings meetings;
	const struct plan *plan;
	const struct change *change;
	const struct cost *costs;
	unsigned inferences;
	struct pool_sim *pools;
	struct traffic traffic;
	struct runner *runners;
	uint32_t runner_count, unfinished;
	struct outcome outcome;
};

#define SCHEDULER(sim) (&(sim)->meetings.scheduler)

static inline const struct step *step_of(const struct simulation *sim, const struct runner *runner)
{
	return window_step(sim->plan->window, runner->step);
}

void runner_go_to(const struct simulation *sim, struct runner *runner, uint32_t step,
		  enum phase phase);
/* Until time must pass, or it has finished. */
void runner_advance(struct simulation *sim, struct runner *runner);
/* If that stalls, the thread that it follows was not its waker after all. */
bool runner_waits_on_a_guess(const struct simulation *sim, const struct runner *runner);
/* How much of its stock the pool needs for the job after the `claimed` ones. */
uint64_t pool_wants(const struct simulation *sim, const struct pool *pool, uint32_t claimed);
