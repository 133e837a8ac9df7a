/*
 * Writers sleep, as for a disk, while they hold a rwlock that readers need, and a monitor sleeps in
 * a loop until it is told to stop. The fix, `half`, halves the region `flush`.
 */
#include "whatif/work.h"

#include <stdatomic.h>
#include <weft.h>

static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static atomic_bool stop;
static long flush_units = 2000;

static void *monitor(void *unused)
{
	while (!stop)
		usleep(5000);
	return unused;
}

static void *worker(void *unused)
{
	for (int i = 0; i < 40; i++) {
		pthread_rwlock_rdlock(&index_lock);
		work(200);
		pthread_rwlock_unlock(&index_lock);
		work(500);
		pthread_rwlock_wrlock(&index_lock);
		weft_begin("flush");
		work(flush_units / 4);
		usleep(flush_units);
		weft_end();
		pthread_rwlock_unlock(&index_lock);
	}
	return unused;
}

int main(int argc, char **argv)
{
	flush_units /= has_fix(argc, argv, "half") ? 2 : 1;
	pthread_t thread;
	pthread_create(&thread, NULL, monitor, NULL);
	run_threads(3, worker);
	stop = true;
	pthread_join(thread, NULL);
}
