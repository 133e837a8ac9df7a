/*
 * Four workers look up keys in a shared cache. Now and then the cache is stale, and whoever sees
 * that rebuilds it with the lock held. Run with --fixed, it rebuilds a copy outside the lock.
 *
 *	cc -O2 -g -pthread cache.c -o cache
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
	WORKERS = 4,
	REQUESTS = 3000, /* for each worker */
	REQUESTS_PER_REBUILD = 20,
	ENTRIES = 256,
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t cache[ENTRIES];
static bool fixed;

static uint64_t hash(uint64_t value, int rounds)
{
	for (int i = 0; i < rounds; i++)
		value = (value ^ value >> 29) * 0x9e3779b97f4a7c15 + 1;
	return value;
}

static void compute_entries(uint64_t *entries, uint64_t seed)
{
	for (uint64_t i = 0; i < ENTRIES; i++)
		entries[i] = hash(seed + i, 4000);
}

static void slow_rebuild(uint64_t seed)
{
	pthread_mutex_lock(&cache_lock);
	compute_entries(cache, seed);
	pthread_mutex_unlock(&cache_lock);
}

static void rebuild_aside(uint64_t seed)
{
	uint64_t fresh[ENTRIES];
	compute_entries(fresh, seed);
	pthread_mutex_lock(&cache_lock);
	memcpy(cache, fresh, sizeof(cache));
	pthread_mutex_unlock(&cache_lock);
}

static uint64_t look_up(uint64_t key)
{
	pthread_mutex_lock(&cache_lock);
	uint64_t value = cache[key % ENTRIES];
	pthread_mutex_unlock(&cache_lock);
	return value;
}

static void *worker(void *result)
{
	uint64_t key = 0;
	for (int request = 0; request < REQUESTS; request++) {
		key = hash(key + look_up(key), 6000);
		if (request % REQUESTS_PER_REBUILD != 0)
			continue;
		if (fixed)
			rebuild_aside(key);
		else
			slow_rebuild(key);
	}
	*(uint64_t *)result = key;
	return NULL;
}

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	fixed = argc > 1 && strcmp(argv[1], "--fixed") == 0;
	pthread_t threads[WORKERS];
	uint64_t results[WORKERS];
	double start = seconds();
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&threads[i], NULL, worker, &results[i]);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	printf("%.3f s for %d requests\n", seconds() - start, WORKERS * REQUESTS);
	return 0;
}
