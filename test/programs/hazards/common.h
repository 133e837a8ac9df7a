/* What the awkward programs share. Their output must not vary from run to run. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define UNUSED __attribute__((unused))
#define MILLISECOND 1000000L
/* The exit status of a program that this machine does not allow to do its work. */
#define NOT_HERE 77

#define CHECK(condition)                                                                           \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			dprintf(2, "%s:%d: %s: %m\n", __FILE__, __LINE__, #condition);             \
			_exit(99);                                                                 \
		}                                                                                  \
	} while (0)

/* Prints a call's result and what it did to errno, to be compared with a plain run. */
#define SHOW(call)                                                                                 \
	do {                                                                                       \
		errno = ENOTNAM;                                                                   \
		long shown = (long)(call);                                                         \
		dprintf(1, "%s = %ld, errno %d\n", #call, shown, errno);                           \
	} while (0)

static UNUSED pthread_mutex_t work_lock = PTHREAD_MUTEX_INITIALIZER;

static inline void take(pthread_mutex_t *lock, long times)
{
	for (long i = 0; i < times; i++) {
		CHECK(pthread_mutex_lock(lock) == 0);
		CHECK(pthread_mutex_unlock(lock) == 0);
	}
}

static inline void *work(void *times)
{
	take(&work_lock, (long)times);
	return NULL;
}

static inline pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, function, argument) == 0);
	return thread;
}

static inline void *finish(pthread_t thread)
{
	void *result;

	CHECK(pthread_join(thread, &result) == 0);
	return result;
}

static inline void run_threads(int count, void *(*function)(void *), void *argument)
{
	pthread_t threads[16];

	for (int i = 0; i < count; i++)
		threads[i] = start(function, argument);
	for (int i = 0; i < count; i++)
		finish(threads[i]);
}

static inline int status_of(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, __WALL) == child);
	return status;
}

static inline void nap(long ns)
{
	struct timespec left = {ns / 1000000000, ns % 1000000000};

	while (nanosleep(&left, &left) != 0)
		continue;
}

static inline long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline void burn(long ns)
{
	for (long end = now(CLOCK_THREAD_CPUTIME_ID) + ns; now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 50000; i++)
			__asm__ volatile("");
}

static inline void stay_on_one_core(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

static inline const struct timespec *after(clockid_t clock, long ns)
{
	static __thread struct timespec deadline;

	ns += now(clock);
	deadline.tv_sec = ns / 1000000000;
	deadline.tv_nsec = ns % 1000000000;
	return &deadline;
}

/* glibc sets a plain mutex's word to 2 just before a thread sleeps on it. */
static inline void await_waiter(pthread_mutex_t *lock)
{
	while (__atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) != 2)
		nap(MILLISECOND / 10);
}

/* Makes `waiter`, in a new thread, wait exactly once for `lock`, which it is passed. */
static inline void contend(pthread_mutex_t *lock, void *(*waiter)(void *))
{
	pthread_mutex_lock(lock);
	pthread_t thread = start(waiter, lock);
	await_waiter(lock);
	nap(2 * MILLISECOND);
	pthread_mutex_unlock(lock);
	finish(thread);
}

static APART UNUSED void *wait_for_lock(void *lock)
{
	take((pthread_mutex_t *)lock, 1);
	return NULL;
}

/* Steps of a conversation with the test, as files in the current folder. */
static inline void announce(const char *name)
{
	FILE *file = fopen("announcing", "w");

	CHECK(file && fprintf(file, "%d\n", getpid()) > 0 && fclose(file) == 0);
	CHECK(rename("announcing", name) == 0);
}

static inline void await_file(const char *name)
{
	for (int i = 0; access(name, F_OK) != 0; i++) {
		CHECK(i < 60000);
		nap(MILLISECOND);
	}
}

/* A figure of /proc/self/status, such as "Threads:". */
static inline long own_status(const char *key)
{
	FILE *file = fopen("/proc/self/status", "r");
	char line[256];
	long value = -1;

	while (file && fgets(line, sizeof line, file))
		if (strncmp(line, key, strlen(key)) == 0)
			value = atol(line + strlen(key));
	CHECK(value >= 0 && fclose(file) == 0);
	return value;
}
