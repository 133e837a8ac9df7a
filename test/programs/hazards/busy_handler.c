/* A timer's handler posts a semaphore thousands of times, often while a lock is being logged. */
#include "common.h"

#include <sys/time.h>

static sem_t ticks;
static volatile sig_atomic_t tick_count;

static void on_tick(UNUSED int signal)
{
	for (int i = 0; i < 100; i++)
		sem_post(&ticks);
	tick_count++;
}

int main(void)
{
	long taken = 0;

	sem_init(&ticks, 0, 0);
	signal(SIGALRM, on_tick);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
	for (; tick_count < 300; taken++)
		take(&work_lock, 1);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", taken);
	return 0;
}
