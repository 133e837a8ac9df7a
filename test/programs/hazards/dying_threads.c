/* Thread-specific destructors take a lock in every one of their rounds, on 20 threads. */
#include "common.h"

#include <limits.h>

static pthread_key_t key;

static void destroy(void *rounds)
{
	take(&work_lock, 1);
	pthread_setspecific(key, (char *)rounds - 1);
}

static void *set_key(UNUSED void *unused)
{
	pthread_setspecific(key, (void *)PTHREAD_DESTRUCTOR_ITERATIONS);
	return NULL;
}

int main(void)
{
	pthread_key_create(&key, destroy);
	for (int i = 0; i < 5; i++)
		run_threads(4, set_key, NULL);
	return 0;
}
