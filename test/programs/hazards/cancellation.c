/* Cancels threads in each kind of wait, and shows which calls are cancellation points. */
#include "common.h"

#include <poll.h>

static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t condition_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static sem_t empty, full, started;
static pthread_t main_thread;
static int ends[2];

static void unlock(void *lock)
{
	SHOW(pthread_mutex_unlock(lock));
}

static void sleep_long(void)
{
	sleep(100);
}

static void *block(void *kind)
{
	char byte;

	sem_post(&started);
	switch ((long)kind) {
	case 0:
		pthread_mutex_lock(&condition_lock);
		pthread_cleanup_push(unlock, &condition_lock);
		pthread_cond_wait(&never, &condition_lock);
		pthread_cleanup_pop(1);
		return NULL;
	case 1:
		return (void *)(long)sem_wait(&empty);
	case 2:
		return (void *)read(ends[0], &byte, 1);
	case 3:
		return (void *)(long)poll(NULL, 0, -1);
	case 4:
		return (void *)(long)pthread_join(main_thread, NULL);
	default:
		return (void *)(long)pthread_once(&once, sleep_long);
	}
}

static void *lock_with_cancel_pending(void *lock)
{
	pthread_cancel(pthread_self());
	take(lock, 100000);
	sem_post(&full);
	return NULL;
}

static void *wait_for_free_semaphore_with_cancel_pending(UNUSED void *unused)
{
	pthread_cancel(pthread_self());
	sem_wait(&full);
	return NULL;
}

static void *yield_until_cancelled(UNUSED void *unused)
{
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	for (;;)
		sched_yield();
	return NULL;
}

static void *cancel(pthread_t thread)
{
	nap(3 * MILLISECOND);
	pthread_cancel(thread);
	return finish(thread);
}

static void run_again(void)
{
	puts("the cancelled once routine runs again");
}

int main(void)
{
	main_thread = pthread_self();
	CHECK(pipe(ends) == 0);
	sem_init(&empty, 0, 0);
	sem_init(&full, 0, 0);
	sem_init(&started, 0, 0);
	for (long kind = 0; kind < 6; kind++) {
		pthread_t thread = start(block, (void *)kind);
		sem_wait(&started);
		SHOW(cancel(thread));
	}
	pthread_once(&once, run_again);
	contend(&work_lock, lock_with_cancel_pending);
	SHOW(finish(start(wait_for_free_semaphore_with_cancel_pending, NULL)));
	SHOW(sem_trywait(&full));
	SHOW(cancel(start(yield_until_cancelled, NULL)));
	return 0;
}
