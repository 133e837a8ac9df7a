/* Three named threads take turns at one lock, and both compute and sleep while they hold it. */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;

static void *take_turns(void *name)
{
	pthread_setname_np(pthread_self(), name);
	pthread_barrier_wait(&start);
	for (int round = 0; round < 10; round++) {
		pthread_mutex_lock(&turn);
		for (volatile int i = 0; i < 500000; i++)
			;
		usleep(1000);
		pthread_mutex_unlock(&turn);
	}
	return NULL;
}

int main(void)
{
	char *names[] = {"taker-1", "taker-2", "taker-3"};
	pthread_t threads[3];
	pthread_barrier_init(&start, NULL, 3);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, take_turns, names[i]);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
