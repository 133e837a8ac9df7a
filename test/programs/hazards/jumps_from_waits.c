/*
 * A timer's handler jumps out of whatever is going on, now and then in the middle of a record.
 * caller_N polls with a timeout of N ms, so a dump shows whether each wait has its own stack.
 */
#include "basics.h"

#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static sigjmp_buf again;
static struct pollfd ready = {.events = POLLOUT};
static volatile int polls;

static void jump(int number)
{
	(void)number;
	siglongjmp(again, 1);
}

#define CALLERS(X) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21)
#define X(ms)                                                                                      \
	STEP void caller_##ms(void)                                                                \
	{                                                                                          \
		poll(&ready, 1, ms);                                                               \
		polls++;                                                                           \
	}
CALLERS(X)
#undef X

int main(void)
{
#define X(ms) caller_##ms,
	static void (*const callers[])(void) = {CALLERS(X)};
	int ends[2];

	CHECK(pipe(ends) == 0);
	ready.fd = ends[1];
	signal(SIGALRM, jump);
	if (!sigsetjmp(again, 1))
		setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	while (polls < 120000)
		callers[polls / 3 % 12]();
	signal(SIGALRM, SIG_IGN);
	return 0;
}
