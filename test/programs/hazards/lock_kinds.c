/* Shows what recursive, error-checking, robust, priority and process-shared locks return. */
#include "common.h"

static pthread_mutex_t recursive, checking, robust, inheriting, ceiling;

static void make(pthread_mutex_t *lock, int (*set)(pthread_mutexattr_t *, int), int value)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	CHECK(set(&attributes, value) == 0 && pthread_mutex_init(lock, &attributes) == 0);
}

static void *die_holding(void *lock)
{
	SHOW(pthread_mutex_lock(lock));
	return NULL;
}

static void *take_often(void *lock)
{
	take(lock, 1000);
	return NULL;
}

static void lock_twice(pthread_mutex_t *lock)
{
	pthread_cond_t never = PTHREAD_COND_INITIALIZER;

	SHOW(pthread_mutex_lock(lock));
	SHOW(pthread_mutex_lock(lock));
	SHOW(pthread_mutex_trylock(lock));
	SHOW(pthread_mutex_destroy(lock));
	for (int i = 0; i < 4; i++)
		SHOW(pthread_mutex_unlock(lock));
	SHOW(pthread_cond_wait(&never, lock));
}

static void outlive_owners(void)
{
	finish(start(die_holding, &robust));
	SHOW(pthread_mutex_lock(&robust));
	SHOW(pthread_mutex_consistent(&robust));
	SHOW(pthread_mutex_unlock(&robust));
	finish(start(die_holding, &robust));
	SHOW(pthread_mutex_timedlock(&robust, after(CLOCK_REALTIME, MILLISECOND)));
	SHOW(pthread_mutex_unlock(&robust));
	/* A try would leave the unrecoverable mutex locked, and the next call would hang. */
	SHOW(pthread_mutex_lock(&robust));
	SHOW(pthread_mutex_lock(&robust));
	finish(start(die_holding, &robust));
}

static void share_with_child(void)
{
	struct {
		pthread_mutex_t lock;
		long count;
	} *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	make(&shared->lock, pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
	pid_t child = fork();
	for (int i = 0; i < 5000; i++) {
		pthread_mutex_lock(&shared->lock);
		shared->count++;
		pthread_mutex_unlock(&shared->lock);
	}
	if (child == 0)
		_exit(0);
	SHOW(status_of(child));
	SHOW(shared->count);
}

int main(void)
{
	pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;

	make(&recursive, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
	make(&checking, pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
	make(&robust, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
	make(&inheriting, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
	make(&ceiling, pthread_mutexattr_setprotocol, PTHREAD_PRIO_PROTECT);
	lock_twice(&recursive);
	lock_twice(&checking);
	outlive_owners();
	run_threads(3, take_often, &inheriting);
	SHOW(pthread_mutex_unlock(&inheriting));
	SHOW(pthread_mutex_lock(&ceiling));
	SHOW(pthread_mutex_unlock(&ceiling));
	SHOW(pthread_rwlock_wrlock(&table_lock));
	SHOW(pthread_rwlock_wrlock(&table_lock));
	SHOW(pthread_rwlock_rdlock(&table_lock));
	SHOW(pthread_rwlock_unlock(&table_lock));
	share_with_child();
	return 0;
}
