/* Starts 20 threads, one every 2 ms. They all doze until the process is killed. */
#include "basics.h"

static void *doze(void *unused)
{
	while (usleep(10000) == 0)
		continue;
	return unused;
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 20; i++) {
		usleep(2000);
		CHECK(pthread_create(&thread, NULL, doze, NULL) == 0);
	}
	doze(NULL);
	return 0;
}
