/* One thread holds a lock for 100 ms while three queue up, each to hold it for a moment. */
#include "common.h"

static APART void hold_long(pthread_t *queue)
{
	pthread_mutex_lock(&work_lock);
	for (int i = 0; i < 3; i++)
		queue[i] = start(wait_for_lock, &work_lock);
	await_waiter(&work_lock);
	nap(100 * MILLISECOND);
	CHECK(pthread_mutex_unlock(&work_lock) == 0);
}

int main(void)
{
	pthread_t queue[3];

	hold_long(queue);
	for (int i = 0; i < 3; i++)
		finish(queue[i]);
	return 0;
}
