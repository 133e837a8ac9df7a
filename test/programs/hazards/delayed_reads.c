/* Reads that never block, with a handler that delays the thread at any instruction. */
#include "common.h"

#include <sys/time.h>

static volatile sig_atomic_t delays;

static void delay(UNUSED int signal)
{
	for (long end = now(CLOCK_MONOTONIC) + 4 * MILLISECOND; now(CLOCK_MONOTONIC) < end;)
		continue;
	if (++delays < 100)
		/* NOLINTNEXTLINE(bugprone-signal-handler): a bare system call */
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
}

int main(void)
{
	char byte;

	signal(SIGALRM, delay);
	raise(SIGALRM);
	while (delays < 100)
		CHECK(read(-1, &byte, 1) == -1);
	return 0;
}
