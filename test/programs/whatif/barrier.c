/*
 * Two threads meet at a barrier, and one has extra work in each round. The fix `half` halves that
 * work, and `even` shares it.
 */
#include "whatif/work.h"

static pthread_barrier_t round_end;
static long extra[2] = {3000, 0};

STEP void update_border(long units)
{
	work(units);
}

static void *worker(void *number)
{
	for (int round = 0; round < 100; round++) {
		work(1000);
		update_border(extra[(long)number]);
		pthread_barrier_wait(&round_end);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (has_fix(argc, argv, "half"))
		extra[0] /= 2;
	if (has_fix(argc, argv, "even"))
		extra[0] = extra[1] = extra[0] / 2;
	pthread_barrier_init(&round_end, NULL, 2);
	run_threads(2, worker);
}
