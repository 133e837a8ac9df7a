/* counter THREADS TIMES: each thread takes a shared lock and one of its own that many times. */
#include "basics.h"

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static long times, total;

static NOINLINE pthread_mutex_t *make_own_lock(void)
{
	pthread_mutex_t *lock = malloc(sizeof *lock);
	CHECK(pthread_mutex_init(lock, NULL) == 0);
	return lock;
}

static void *count(void *unused)
{
	pthread_mutex_t *own = make_own_lock();
	for (long i = 0; i < times; i++) {
		pthread_mutex_lock(own);
		pthread_mutex_lock(&shared_lock);
		total++;
		pthread_mutex_unlock(own);
		pthread_mutex_unlock(&shared_lock);
	}
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): no other lock may get its address. */
	return unused;
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	times = strtol(argv[2], NULL, 10);
	run_threads((int)strtol(argv[1], NULL, 10), count);
	printf("%ld\n", total);
	return 0;
}
