/*
 * A keeper sleeps while it holds `ledger`, and a clerk waits for it each round. Two counters then
 * take every lock of an array a known number of times. It prints, as JSON, how long the clerk's
 * calls and the keeper's sleeps took. Usage: ledger SLEEP_MICROSECONDS
 */
#include "basics.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft.h>

enum {
	ROUNDS = 10,
	SHARDS = 8,
	TAKES = 400000
};

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t shards[SHARDS];
static sem_t held, served;
static long long waited_ns, slept_ns;

static __attribute__((noinline)) void audit(int microseconds)
{
	pthread_mutex_lock(&ledger);
	sem_post(&held);
	long long start = clock_now(CLOCK_MONOTONIC);
	usleep(microseconds);
	slept_ns += clock_now(CLOCK_MONOTONIC) - start;
	pthread_mutex_unlock(&ledger);
	sem_wait(&served);
}

static void *clerk(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		sem_wait(&held);
		weft_begin("entry");
		long long start = clock_now(CLOCK_MONOTONIC);
		pthread_mutex_lock(&ledger);
		waited_ns += clock_now(CLOCK_MONOTONIC) - start;
		pthread_mutex_unlock(&ledger);
		weft_end();
		sem_post(&served);
	}
	return unused;
}

static void *count(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (int i = 0; i < TAKES; i++) {
		pthread_mutex_lock(&shards[i % SHARDS]);
		pthread_mutex_unlock(&shards[i % SHARDS]);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[3];

	sem_init(&held, 0, 0);
	sem_init(&served, 0, 0);
	pthread_create(&threads[0], NULL, clerk, NULL);
	for (int round = 0; round < ROUNDS; round++)
		audit(argc > 1 ? atoi(argv[1]) : 0);
	pthread_create(&threads[1], NULL, count, "counter-1");
	pthread_create(&threads[2], NULL, count, "counter-2");
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	printf("{\"waited_ns\": %lld, \"slept_ns\": %lld}\n", waited_ns, slept_ns);
	return 0;
}
