/*
 * inherit EVENTS: prints the nanoseconds of a create and join when the process has that many
 * inherited perf events. weft opens two for each core, so this stands in for a larger machine.
 */
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	THREADS = 3000
};

static void *nothing(void *unused)
{
	return unused;
}

int main(int argc, char **argv)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
					.size = sizeof event,
					.config = PERF_COUNT_SW_DUMMY,
					.inherit = 1,
					.exclude_kernel = 1};
	struct timespec began, ended;

	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
		if (syscall(SYS_perf_event_open, &event, 0, i % sysconf(_SC_NPROCESSORS_ONLN), -1,
			    0) < 0)
			return 1;
	clock_gettime(CLOCK_MONOTONIC, &began);
	for (int i = 0; i < THREADS; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, nothing, NULL);
		pthread_join(thread, NULL);
	}
	clock_gettime(CLOCK_MONOTONIC, &ended);
	printf("%ld\n",
	       ((ended.tv_sec - began.tv_sec) * 1000000000 + ended.tv_nsec - began.tv_nsec) /
		       THREADS);
	return 0;
}
