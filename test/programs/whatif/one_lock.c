/*
 * Threads work inside one lock and outside it: `one_lock THREADS INSIDE OUTSIDE [half]`. The
 * amounts make it a saturated lock, a lightly used one, or one with more threads than cores.
 */
#include "whatif/work.h"

#include <stdlib.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static long rounds, inside, outside;

STEP void update_table(void)
{
	pthread_mutex_lock(&table_lock);
	work(inside);
	pthread_mutex_unlock(&table_lock);
}

static void *worker(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		work(outside);
		update_table();
	}
	return unused;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	long threads = atol(argv[1]);
	inside = atol(argv[2]);
	outside = atol(argv[3]);
	rounds = 500000 / (threads * (inside + outside));
	inside /= has_fix(argc - 3, argv + 3, "half") ? 2 : 1;
	run_threads(threads, worker);
}
