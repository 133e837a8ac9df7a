/* For the programs whose recordings have known answers. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
/* Keeps a function a frame of its own, under its own name. */
#define STEP static NOINLINE

/* Unlike assert, it is never compiled out. */
#define CHECK(condition)                                                                           \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);            \
			exit(1);                                                                   \
		}                                                                                  \
	} while (0)

static inline long long clock_now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline struct timespec in_ms(clockid_t clock, long ms)
{
	long long due = clock_now(clock) + ms * 1000000LL;
	return (struct timespec){due / 1000000000, due % 1000000000};
}

/* Uses this much CPU time in its caller's frame, nearly all of it in user mode. */
static inline __attribute__((always_inline)) void burn_ms(long ms)
{
	for (long long end = clock_now(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
	     clock_now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 30000; i++)
			continue;
}

/* Each thread gets its number as its argument. */
static inline void run_threads(long count, void *(*routine)(void *))
{
	pthread_t threads[count];
	for (long i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], NULL, routine, (void *)i) == 0);
	for (long i = 0; i < count; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static inline void lock_times(pthread_mutex_t *lock, long count)
{
	while (count--) {
		pthread_mutex_lock(lock);
		pthread_mutex_unlock(lock);
	}
}

/* Returns once a thread is blocked on the mutex, by glibc's lock word. */
static inline void await_waiter(pthread_mutex_t *lock)
{
	while (__atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) < 2)
		usleep(100);
}
