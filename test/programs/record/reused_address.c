/* Two locks, one after the other at one address, taken by a thread too busy to be logged. */
#include "basics.h"

static pthread_barrier_t step;
static pthread_mutex_t *lock;

static NOINLINE void make_first(void)
{
	CHECK(pthread_mutex_init(lock, NULL) == 0);
}

static NOINLINE void make_second(void)
{
	CHECK(pthread_mutex_destroy(lock) == 0);
	CHECK(pthread_mutex_init(lock, NULL) == 0);
}

static void *take_both(void *role)
{
	if (role)
		lock_times(lock, 300000);
	pthread_barrier_wait(&step);
	if (!role)
		make_second();
	pthread_barrier_wait(&step);
	if (role)
		lock_times(lock, 500000);
	return NULL;
}

int main(void)
{
	lock = malloc(sizeof *lock);
	make_first();
	pthread_barrier_init(&step, NULL, 2);
	run_threads(2, take_both);
	return 0;
}
