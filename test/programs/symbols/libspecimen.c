/* Code and locks with known names. Each *_site() returns a return address inside itself. */
#include <pthread.h>
#include <semaphore.h>

struct shard {
	long hits[3];
	pthread_mutex_t lock;
};

static pthread_mutex_t cache_lock;
static sem_t slots;
static struct shard shards[4];
static pthread_rwlock_t grid[2][3];
static struct {
	pthread_mutex_t lock;
	union {
		char padding[64];
		pthread_cond_t ready;
	};
	int futex;
} pool;

void *lock_number(int number)
{
	static pthread_mutex_t inner_lock;
	void *const locks[] = {&cache_lock, &slots,      &shards[1].lock, &grid[1][2],
			       &pool.lock,  &pool.ready, &pool.futex,     &inner_lock};

	return locks[number];
}

int inner_line, outer_line;
static volatile int after_the_call;

static __attribute__((noinline)) void *return_address(void)
{
	after_the_call = 0;
	return __builtin_return_address(0);
}

static inline __attribute__((always_inline)) void *inner(void)
{
	void *address = (inner_line = __LINE__, return_address());

	after_the_call = 1;
	return address;
}

void *inlined_site(void)
{
	return outer_line = __LINE__, inner();
}

static __attribute__((noinline)) void *hidden(int constant)
{
	void *address = return_address();

	after_the_call = constant;
	return address;
}

void *hidden_site(void)
{
	return hidden(7);
}
