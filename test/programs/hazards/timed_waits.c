/* Lets every timed and clock-taking wait time out, C11's too, and gives each a bad deadline. */
#include "common.h"

#include <threads.h>

#define SOON after(CLOCK_REALTIME, MILLISECOND)
#define SOON_BY_CLOCK CLOCK_MONOTONIC, after(CLOCK_MONOTONIC, MILLISECOND)

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static const struct timespec bad = {0, -1};
static mtx_t c11_lock;
static sem_t empty;

static int wait_for_held_locks(UNUSED void *unused)
{
	SHOW(pthread_mutex_timedlock(&work_lock, SOON));
	SHOW(pthread_mutex_clocklock(&work_lock, SOON_BY_CLOCK));
	SHOW(pthread_mutex_timedlock(&work_lock, &bad));
	SHOW(pthread_rwlock_timedrdlock(&table_lock, SOON));
	SHOW(pthread_rwlock_timedwrlock(&table_lock, SOON));
	SHOW(pthread_rwlock_clockrdlock(&table_lock, SOON_BY_CLOCK));
	SHOW(pthread_rwlock_clockwrlock(&table_lock, SOON_BY_CLOCK));
	SHOW(mtx_trylock(&c11_lock));
	SHOW(mtx_timedlock(&c11_lock, SOON));
	return -7;
}

static void *wait_for_post(UNUSED void *unused)
{
	sem_wait(&empty);
	return NULL;
}

static void wait_for_others(void)
{
	cnd_t c11_never;

	pthread_mutex_lock(&own_lock);
	SHOW(pthread_cond_timedwait(&never, &own_lock, SOON));
	SHOW(pthread_cond_clockwait(&never, &own_lock, SOON_BY_CLOCK));
	SHOW(pthread_cond_timedwait(&never, &own_lock, &bad));
	SHOW(pthread_mutex_unlock(&own_lock));
	SHOW(cnd_init(&c11_never));
	SHOW(cnd_timedwait(&c11_never, &c11_lock, SOON));
	SHOW(sem_timedwait(&empty, SOON));
	SHOW(sem_clockwait(&empty, SOON_BY_CLOCK));

	pthread_t thread = start(wait_for_post, NULL);
	SHOW(pthread_tryjoin_np(thread, NULL));
	SHOW(pthread_timedjoin_np(thread, NULL, SOON));
	SHOW(pthread_clockjoin_np(thread, NULL, SOON_BY_CLOCK));
	sem_post(&empty);
	finish(thread);
}

/* Here a try would succeed where the real call must refuse. */
static void misuse_free_objects(void)
{
	SHOW(pthread_mutex_clocklock(&own_lock, CLOCK_PROCESS_CPUTIME_ID, SOON));
	SHOW(pthread_mutex_timedlock(&own_lock, &bad));
	SHOW(pthread_rwlock_timedrdlock(&table_lock, &bad));
	SHOW(pthread_rwlock_timedwrlock(&table_lock, &bad));
	SHOW(pthread_rwlock_clockrdlock(&table_lock, CLOCK_PROCESS_CPUTIME_ID, SOON));
	SHOW(pthread_rwlock_clockwrlock(&table_lock, CLOCK_PROCESS_CPUTIME_ID, SOON));
	SHOW(pthread_rwlock_trywrlock(&table_lock));
	sem_post(&empty);
	SHOW(sem_timedwait(&empty, &bad));
	SHOW(sem_clockwait(&empty, CLOCK_PROCESS_CPUTIME_ID, SOON));
	SHOW(sem_trywait(&empty));
}

int main(void)
{
	thrd_t thread;
	int result;

	sem_init(&empty, 0, 0);
	SHOW(mtx_init(&c11_lock, mtx_timed));
	SHOW(mtx_lock(&c11_lock));
	pthread_mutex_lock(&work_lock);
	pthread_rwlock_wrlock(&table_lock);
	CHECK(thrd_create(&thread, wait_for_held_locks, NULL) == thrd_success);
	SHOW(thrd_join(thread, &result));
	SHOW(result);
	pthread_rwlock_unlock(&table_lock);
	wait_for_others();
	misuse_free_objects();
	return 0;
}
