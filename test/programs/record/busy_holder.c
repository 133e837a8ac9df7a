/*
 * A thread too busy to be logged holds one lock that another waits for, and another that nobody
 * does. Each hold lasts at least 30 ms.
 */
#include "basics.h"

static pthread_mutex_t hot_lock = PTHREAD_MUTEX_INITIALIZER, rare_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_held;

static NOINLINE void hold_long(void)
{
	pthread_mutex_lock(&hot_lock);
	is_held = 1;
	while (__atomic_load_n(&hot_lock.__data.__lock, __ATOMIC_RELAXED) < 2)
		continue;
	burn_ms(30);
	CHECK(pthread_mutex_unlock(&hot_lock) == 0);
}

static NOINLINE void wait_for_it(void)
{
	while (!is_held)
		usleep(100);
	CHECK(pthread_mutex_lock(&hot_lock) == 0);
	CHECK(pthread_mutex_unlock(&hot_lock) == 0);
}

static void *play(void *role)
{
	if (role) {
		wait_for_it();
		return NULL;
	}
	lock_times(&hot_lock, 500000);
	pthread_mutex_lock(&rare_lock);
	burn_ms(30);
	pthread_mutex_unlock(&rare_lock);
	lock_times(&hot_lock, 500000);
	hold_long();
	return NULL;
}

int main(void)
{
	run_threads(2, play);
	return 0;
}
