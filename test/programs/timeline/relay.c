/* Three legs of 40 ms, in the main thread, another and a child process, beside a busy bystander. */
#include "basics.h"

#include <sys/wait.h>

STEP void first_leg(void)
{
	burn_ms(40);
}

STEP void child_leg(void)
{
	burn_ms(41);
}

STEP void *thread_leg(void *unused)
{
	burn_ms(42);
	return unused;
}

STEP void *bystander(void *unused)
{
	burn_ms(43);
	pause();
	return unused;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, bystander, NULL);
	first_leg();
	pthread_create(&thread, NULL, thread_leg, NULL);
	pthread_join(thread, NULL);
	if (fork() == 0) {
		child_leg();
		_exit(0);
	}
	return wait(NULL) < 0;
}
