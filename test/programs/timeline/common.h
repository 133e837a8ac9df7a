#pragma once

#include <pthread.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

/* Keeps a function a frame of its own. */
#define STEP static __attribute__((noinline))

static inline uint64_t cpu_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Uses this much CPU time, nearly all of it in user mode. */
static inline __attribute__((always_inline)) void burn_ms(uint64_t ms)
{
	for (uint64_t end = cpu_ns() + ms * 1000000; cpu_ns() < end;)
		for (volatile int i = 0; i < 30000; i++)
			continue;
}

/* Returns once another thread has found the mutex taken, which glibc notes in its word. */
static inline void await_waiter(pthread_mutex_t *mutex)
{
	while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) < 2)
		usleep(500);
}
