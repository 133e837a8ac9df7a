/* A thread naps on a core that spinners keep busy, and prints the kernel's times for itself. */
#include "basics.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_bool done;

static void *spin(void *unused)
{
	while (!done)
		continue;
	return unused;
}

static void *nap(void *unused)
{
	unsigned long long running, queued;
	/* A batch thread does not preempt another when it wakes, so it queues after each nap. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
	pthread_setname_np(pthread_self(), "napper");
	for (int i = 0; i < 40; i++) {
		usleep(1000);
		burn_ms(1);
	}
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	if (file && fscanf(file, "%llu %llu", &running, &queued) == 2 && running)
		printf("%llu %llu\n", (unsigned long long)clock_now(CLOCK_THREAD_CPUTIME_ID),
		       queued);
	return unused;
}

int main(void)
{
	pthread_t threads[3];
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof one, &one);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, i ? spin : nap, NULL);
	for (int i = 0; i < 3; i++) {
		pthread_join(threads[i], NULL);
		done = 1;
	}
	return 0;
}
