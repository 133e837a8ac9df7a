/* Four threads keep their own data under one lock. The fix, `shard`, gives each a lock of its own.
 */
#include "whatif/work.h"

static struct {
	_Alignas(64) pthread_mutex_t lock;
} shards[4];
static bool sharded;

static void *worker(void *number)
{
	pthread_mutex_t *lock = &shards[sharded ? (long)number : 0].lock;
	for (int i = 0; i < 600; i++) {
		work(50);
		pthread_mutex_lock(lock);
		work(150);
		pthread_mutex_unlock(lock);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	sharded = has_fix(argc, argv, "shard");
	for (int i = 0; i < 4; i++)
		pthread_mutex_init(&shards[i].lock, NULL);
	run_threads(4, worker);
}
