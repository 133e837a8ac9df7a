/* Locks all its memory, starts threads, and then needs a good part of its allowance. */
#include "common.h"

#include <sys/resource.h>

#define MEGABYTE (1L << 20)

static void *idle(UNUSED void *unused)
{
	pause();
	return NULL;
}

int main(void)
{
	pthread_attr_t small;
	pthread_t thread;

	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 * MEGABYTE, 8 * MEGABYTE}) != 0 ||
	    mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
		return NOT_HERE;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	for (int i = 0; i < 4; i++)
		CHECK(pthread_create(&thread, &small, idle, NULL) == 0);
	SHOW(mmap(NULL, 2 * MEGABYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
	     MAP_FAILED);
	return 0;
}
