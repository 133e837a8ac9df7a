/* A handler jumps out of waits and out of the middle of calls. Later locks must still count. */
#include "common.h"

#include <setjmp.h>
#include <sys/time.h>

static sigjmp_buf target;

static void jump(UNUSED int number)
{
	siglongjmp(target, 1);
}

int main(void)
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
	take(&work_lock, 1000);
	contend(&work_lock, wait_for_lock);
	return 0;
}
