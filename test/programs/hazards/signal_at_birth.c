/* Each of 50 threads starts with a signal pending, whose handler posts a semaphore. */
#include "common.h"

static sem_t handled;

static void post(UNUSED int number)
{
	sem_post(&handled);
}

int main(void)
{
	signal(SIGUSR1, post);
	sem_init(&handled, 0, 0);
	/* On one core, the new thread seldom runs before the signal is sent. */
	stay_on_one_core();
	for (int i = 0; i < 50; i++) {
		pthread_t thread = start(work, (void *)1);
		pthread_kill(thread, SIGUSR1);
		finish(thread);
	}
	return 0;
}
