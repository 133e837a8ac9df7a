/*
 * The thread "looper" executes 120 million instructions: 40 before the region "outer", 30 in that
 * alone, and 50 in the region "inner" inside it. It sleeps in between, and so leaves its core.
 */
#include "weft.h"

#include <pthread.h>
#include <unistd.h>

static void execute(unsigned long instructions)
{
	unsigned long rounds = instructions / 2;
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1\n\tb.ne 1b" : "+r"(rounds) : : "cc");
#else
	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(rounds) : : "cc");
#endif
}

static void *loop(void *unused)
{
	pthread_setname_np(pthread_self(), "looper");
	execute(40000000);
	weft_begin("outer");
	execute(30000000);
	weft_begin("inner");
	execute(25000000);
	usleep(1000);
	execute(25000000);
	weft_end();
	weft_end();
	return unused;
}

int main(void)
{
	pthread_t looper;
	pthread_create(&looper, NULL, loop, NULL);
	/* What another thread executes meanwhile must not be counted. */
	execute(60000000);
	return pthread_join(looper, NULL);
}
