/* Another tool that wraps pthread_mutex_unlock. It prints how many calls reached it. */
#include "common.h"

#include <dlfcn.h>

static _Atomic long calls;

int pthread_mutex_unlock(pthread_mutex_t *lock)
{
	int (*next)(pthread_mutex_t *) = dlsym(RTLD_NEXT, "pthread_mutex_unlock");

	calls++;
	return next(lock);
}

__attribute__((destructor)) static void print_calls(void)
{
	dprintf(1, "%ld unlocks\n", calls);
}
