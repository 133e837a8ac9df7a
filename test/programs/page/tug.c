/* Two threads take one lock 20 times each, and sleep while they hold it. */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t rope = PTHREAD_MUTEX_INITIALIZER;

static void *pull(void *unused)
{
	for (int i = 0; i < 20; i++) {
		pthread_mutex_lock(&rope);
		usleep(200);
		pthread_mutex_unlock(&rope);
	}
	return unused;
}

int main(void)
{
	pthread_t other;
	if (pthread_create(&other, NULL, pull, NULL))
		return 1;
	pull(NULL);
	return pthread_join(other, NULL);
}
