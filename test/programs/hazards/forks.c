/* Forks 20 times, holding a lock, while a thread is busy. Each child takes child_lock 100 times. */
#include "common.h"

static pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t child_lock = PTHREAD_MUTEX_INITIALIZER;

static void hold(void)
{
	pthread_mutex_lock(&held_lock);
}

static void release(void)
{
	pthread_mutex_unlock(&held_lock);
}

int main(void)
{
	pthread_t thread = start(work, (void *)500000);

	pthread_atfork(hold, release, release);
	for (int i = 0; i < 20; i++) {
		pid_t child = fork();
		if (child == 0) {
			take(&child_lock, 99);
			finish(start(wait_for_lock, &child_lock));
			exit(i);
		}
		SHOW(status_of(child));
	}
	finish(thread);
	SHOW(wait(NULL));
	return 0;
}
