/* Four workers idle on a condition for 100 ms, holding nothing, while busy_lock is fought over. */
#include "common.h"

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t busy_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static bool closing;

static void *idle(UNUSED void *unused)
{
	pthread_mutex_lock(&pool_lock);
	while (!closing)
		pthread_cond_timedwait(&work_arrived, &pool_lock,
				       after(CLOCK_REALTIME, 40 * MILLISECOND));
	pthread_mutex_unlock(&pool_lock);
	return NULL;
}

int main(void)
{
	pthread_t pool[4];

	for (int i = 0; i < 4; i++)
		pool[i] = start(idle, NULL);
	pthread_mutex_lock(&busy_lock);
	pthread_t waiter = start(wait_for_lock, &busy_lock);
	await_waiter(&busy_lock);
	nap(100 * MILLISECOND);
	pthread_mutex_unlock(&busy_lock);
	finish(waiter);
	pthread_mutex_lock(&pool_lock);
	closing = true;
	pthread_mutex_unlock(&pool_lock);
	pthread_cond_broadcast(&work_arrived);
	for (int i = 0; i < 4; i++)
		finish(pool[i]);
	return 0;
}
