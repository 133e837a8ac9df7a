/*
 * Sleeps from one call site and at one depth, under callers that differ only further up. Caller
 * number N sleeps 10 N times, in turns. There are more of them than a thread keeps stacks.
 */
#include "basics.h"

#include <alloca.h>

static volatile int sink;

STEP void nap(void)
{
	usleep(20);
	sink++;
}

/* Its frame is realigned and has a size that no table tells. */
STEP void shared_path(void)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *sized = alloca(16 + (sink & 0));

	aligned[0] = sized[0] = 0;
	nap();
	sink += aligned[0] + sized[0];
}

#define CALLERS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10)
#define X(number)                                                                                  \
	STEP void caller_##number(void)                                                            \
	{                                                                                          \
		shared_path();                                                                     \
		sink += number;                                                                    \
	}
CALLERS(X)
#undef X

int main(void)
{
#define X(number) caller_##number,
	static void (*const volatile callers[])(void) = {CALLERS(X)};

	for (int round = 0; round < 100; round++)
		for (int i = round / 10; i < 10; i++)
			callers[i]();
	return 0;
}
