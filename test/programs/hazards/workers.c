/* workers THREADS TIMES: each thread allocates and takes work_lock; then one waits for busy_lock.
 */
#include "common.h"

static pthread_mutex_t busy_lock = PTHREAD_MUTEX_INITIALIZER;

static void *allocate_and_work(void *times)
{
	for (size_t i = 0; i < 200; i++) {
		void *volatile block = malloc(16 << (i % 16));
		free(block);
	}
	return work(times);
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	run_threads(atoi(argv[1]), allocate_and_work, (void *)atol(argv[2]));
	contend(&busy_lock, wait_for_lock);
	puts("done");
	return 0;
}
