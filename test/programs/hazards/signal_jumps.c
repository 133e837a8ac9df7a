/* A handler jumps out of waits and out of the middle of calls. Later locks must still count. */
#include "common.h"

#include <setjmp.h>
#include <sys/time.h>

static sigjmp_buf target;

static void jump(UNUSED int number)
{
	siglongjmp(target, 1);
}

static __attribute__((noinline)) void take_further_down(long times)
{
	volatile char padding[4096];

	padding[0] = 0;
	take(&work_lock, times);
	CHECK(padding[0] == 0);
}

/* With an argument, no later call is made from as far up as the one that was left. */
int main(int argc, UNUSED char **argv)
{
	static sem_t posted;
	int ends[2];
	char byte;

	CHECK(pipe(ends) == 0);
	sem_init(&posted, 0, 0);
	signal(SIGALRM, jump);
	for (volatile int round = 0; round < 200; round++) {
		if (sigsetjmp(target, 1))
			continue;
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100}}, NULL);
		if (round % 4 == 0)
			CHECK(read(ends[0], &byte, 1) < 0);
		while (round % 4 == 1)
			sleep(100);
		for (;;)
			sem_post(&posted);
	}
	if (argc > 1) {
		take_further_down(10000);
		return 0;
	}
	/* Not take(), whose frame would lie further down. */
	for (int i = 0; i < 1000; i++)
		CHECK(pthread_mutex_lock(&work_lock) == 0 && pthread_mutex_unlock(&work_lock) == 0);
	contend(&work_lock, wait_for_lock);
	return 0;
}
