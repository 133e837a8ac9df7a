/* slow_rebuild sleeps for 50 ms while a thread waits for its lock, and unlocks by a tail call. */
#include "basics.h"

#include <semaphore.h>

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t rebuilding;

STEP void slow_rebuild(void)
{
	pthread_mutex_lock(&cache_lock);
	sem_post(&rebuilding);
	await_waiter(&cache_lock);
	usleep(50000);
	pthread_mutex_unlock(&cache_lock);
}

static void *rebuilder(void *unused)
{
	/* Enough to use up weft's allowance of whole stacks for free locks. */
	for (int i = 0; i < 2000; i++) {
		pthread_mutex_lock(&cache_lock);
		pthread_mutex_unlock(&cache_lock);
	}
	slow_rebuild();
	return unused;
}

int main(void)
{
	pthread_t thread;
	sem_init(&rebuilding, 0, 0);
	pthread_create(&thread, NULL, rebuilder, NULL);
	pthread_detach(thread);
	sem_wait(&rebuilding);
	pthread_mutex_lock(&cache_lock);
	return pthread_mutex_unlock(&cache_lock);
}
