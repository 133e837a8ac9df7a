/* Keeps 3,000 threads alive at once, then opens 800 files, which must get the usual numbers. */
#include "common.h"

#define THREADS 3000

static pthread_barrier_t everyone;

static void *stay(UNUSED void *unused)
{
	take(&work_lock, 1);
	pthread_barrier_wait(&everyone);
	pthread_barrier_wait(&everyone);
	return NULL;
}

int main(void)
{
	static pthread_t threads[THREADS];
	pthread_attr_t attributes;
	int last = -1;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	pthread_barrier_init(&everyone, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], &attributes, stay, NULL) != 0)
			return NOT_HERE;
	pthread_barrier_wait(&everyone);
	for (int i = 0; i < 800; i++)
		last = open("/dev/null", O_RDONLY);
	SHOW(last);
	pthread_barrier_wait(&everyone);
	for (int i = 0; i < THREADS; i++)
		finish(threads[i]);
	return 0;
}
