/* Three threads share one core; each needs 40 ms of it, and one holds a lock all the while. */
#include "common.h"

static pthread_barrier_t all_ready;

static void *compute(UNUSED void *unused)
{
	pthread_barrier_wait(&all_ready);
	burn(40 * MILLISECOND);
	return NULL;
}

int main(void)
{
	stay_on_one_core();
	pthread_barrier_init(&all_ready, NULL, 3);
	pthread_mutex_lock(&work_lock);
	pthread_t others[] = {start(compute, NULL), start(compute, NULL),
			      start(wait_for_lock, &work_lock)};
	await_waiter(&work_lock);
	compute(NULL);
	pthread_mutex_unlock(&work_lock);
	for (int i = 0; i < 3; i++)
		finish(others[i]);
	return 0;
}
