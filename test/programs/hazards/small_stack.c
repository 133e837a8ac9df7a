/* A thread with the smallest stack allowed uses 6 KB of it and then waits for a lock. */
#include "common.h"

#include <limits.h>

static void *wait_near_the_end(void *lock)
{
	volatile char used[6144];

	for (size_t i = 0; i < sizeof used; i++)
		used[i] = 0;
	wait_for_lock(lock);
	nap(MILLISECOND);
	return (void *)(long)used[0];
}

int main(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
	CHECK(pthread_setattr_default_np(&attributes) == 0);
	contend(&work_lock, wait_near_the_end);
	return 0;
}
