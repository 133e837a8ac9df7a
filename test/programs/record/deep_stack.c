/* Sleeps 200 times under four frames, so both before and after the unwind rules are learnt. */
#include "basics.h"

static NOINLINE void innermost(void)
{
	CHECK(usleep(100) == 0);
}

/* A frame of varying size, which is unwound from the frame pointer. */
static NOINLINE void with_array(int size)
{
	volatile char array[size];
	array[0] = 0;
	innermost();
	CHECK(array[0] == 0);
}

static NOINLINE void outer(int size)
{
	volatile char large[1000];
	large[size] = 0;
	with_array(size);
	CHECK(large[size] == 0);
}

int main(void)
{
	for (int i = 1; i <= 200; i++)
		outer(i);
	return 0;
}
