/* A thread waits 100 ms for stdio's own lock, which no wrapper can see. */
#include "common.h"

static _Atomic bool about_to_print;

static void *print(UNUSED void *unused)
{
	pthread_setname_np(pthread_self(), "printer");
	about_to_print = true;
	puts("printed");
	return NULL;
}

int main(void)
{
	flockfile(stdout);
	pthread_t thread = start(print, NULL);
	while (!about_to_print)
		nap(MILLISECOND);
	nap(100 * MILLISECOND);
	funlockfile(stdout);
	finish(thread);
	return 0;
}
