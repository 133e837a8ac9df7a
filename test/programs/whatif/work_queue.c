/*
 * Three workers take jobs from a bounded queue, whoever is free first. The fix, `half`, halves the
 * larger part of each job.
 */
#include "whatif/work.h"

#include <stdatomic.h>

enum {
	JOBS = 1200
};

static struct queue jobs = QUEUE(16);
static atomic_int unclaimed = JOBS;
static long render_units = 400;

STEP void render(void)
{
	work(render_units);
}

static void *member(void *number)
{
	for (int i = 0; !number && i < JOBS; i++) {
		work(40);
		queue_put(&jobs);
	}
	while (number && atomic_fetch_sub(&unclaimed, 1) > 0) {
		queue_take(&jobs);
		render();
		work(150);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	render_units /= has_fix(argc, argv, "half") ? 2 : 1;
	run_threads(4, member);
}
