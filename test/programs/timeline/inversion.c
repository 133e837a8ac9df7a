/* One real inversion, of `left` and `right`, among three that cannot deadlock. */
#include "basics.h"

#include <semaphore.h>

#define MUTEX(name) static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER
MUTEX(left);
MUTEX(right);
MUTEX(gate);
MUTEX(gated_one);
MUTEX(gated_other);
MUTEX(tried);
MUTEX(after_join);
static sem_t first_done;

static void nest(pthread_mutex_t *outer, pthread_mutex_t *inner, int (*take)(pthread_mutex_t *))
{
	pthread_mutex_lock(outer);
	if (take(inner) == 0)
		pthread_mutex_unlock(inner);
	pthread_mutex_unlock(outer);
}

static void *second(void *unused)
{
	sem_wait(&first_done);
	nest(&right, &left, pthread_mutex_lock);
	nest(&tried, &left, pthread_mutex_trylock);
	nest(&after_join, &gate, pthread_mutex_lock);
	pthread_mutex_lock(&gate);
	nest(&gated_other, &gated_one, pthread_mutex_lock);
	pthread_mutex_unlock(&gate);
	return unused;
}

int main(void)
{
	pthread_t thread;
	sem_init(&first_done, 0, 0);
	pthread_create(&thread, NULL, second, NULL);
	nest(&left, &right, pthread_mutex_lock);
	nest(&left, &tried, pthread_mutex_lock);
	pthread_mutex_lock(&gate);
	nest(&gated_one, &gated_other, pthread_mutex_lock);
	pthread_mutex_unlock(&gate);
	sem_post(&first_done);
	pthread_join(thread, NULL);
	nest(&gate, &after_join, pthread_mutex_lock);
	return 0;
}
