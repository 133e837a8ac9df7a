/*
 * The small cases of scripts/bench. `micro CASE COUNT` prints the nanoseconds that one operation
 * took, or for `idle` the bytes that one idle thread keeps resident.
 */
#include "weft.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	MANY_LOCKS = 100000
};

static long count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static long turn, spins_in_a_microsecond;

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static __attribute__((noinline)) void spin(long spins)
{
	for (unsigned long value = 1; spins--; value = value * 3 + 1)
		__asm__ volatile("" : "+r"(value));
}

/* The quickest of several tries is the one that nothing disturbed. */
static void calibrate(void)
{
	for (int attempt = 0; attempt < 50; attempt++) {
		double began = now();
		spin(100000);
		long spins = (long)(1e8 / (now() - began));
		if (spins > spins_in_a_microsecond)
			spins_in_a_microsecond = spins;
	}
}

static void pin_to_nth_core(long nth)
{
	cpu_set_t allowed, one;
	sched_getaffinity(0, sizeof allowed, &allowed);
	CPU_ZERO(&one);
	for (int core = 0; core < CPU_SETSIZE; core++)
		if (CPU_ISSET(core, &allowed) && nth-- == 0)
			CPU_SET(core, &one);
	sched_setaffinity(0, sizeof one, &one);
}

static void *one_lock(void *unused)
{
	for (long i = 0; i < count; i++) {
		pthread_mutex_lock(&lock);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

static void *many_locks(void *unused)
{
	pthread_mutex_t *locks = calloc(MANY_LOCKS, sizeof *locks);
	for (long i = 0; i < count; i++) {
		pthread_mutex_t *next = &locks[i % MANY_LOCKS];
		pthread_mutex_lock(next);
		pthread_mutex_unlock(next);
	}
	free(locks);
	return unused;
}

static void *fight(void *unused)
{
	for (long i = 0; i < count; i++) {
		pthread_mutex_lock(&lock);
		spin(spins_in_a_microsecond);
		pthread_mutex_unlock(&lock);
		spin(spins_in_a_microsecond);
	}
	return unused;
}

static void *ping_pong(void *side)
{
	pin_to_nth_core((long)side);
	for (long i = 0; i < count; i++) {
		pthread_mutex_lock(&lock);
		while (turn != (long)side)
			pthread_cond_wait(&turn_changed, &lock);
		turn = !turn;
		pthread_cond_signal(&turn_changed);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static void *nothing(void *unused)
{
	return unused;
}

static void *create_and_join(void *unused)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, nothing, NULL);
		pthread_join(thread, NULL);
	}
	return unused;
}

static void *regions(void *unused)
{
	for (long i = 0; i < count; i++) {
		weft_begin("region");
		weft_end();
	}
	return unused;
}

static void *clock_reads(void *unused)
{
	for (long i = 0; i < count; i++)
		now();
	return unused;
}

static void *allocations(void *unused)
{
	for (long i = 0; i < count; i++) {
		void *volatile memory = malloc(64);
		free(memory);
	}
	return unused;
}

static void *wait_for_ever(void *unused)
{
	pthread_mutex_lock(&lock);
	for (turn++; turn;)
		pthread_cond_wait(&turn_changed, &lock);
	pthread_mutex_unlock(&lock);
	return unused;
}

static double resident_bytes(void)
{
	char line[256];
	double kilobytes = 0;
	FILE *rollup = fopen("/proc/self/smaps_rollup", "r");
	while (rollup && fgets(line, sizeof line, rollup))
		if (strncmp(line, "Rss:", 4) == 0)
			kilobytes = strtod(line + 4, NULL);
	if (rollup)
		fclose(rollup);
	return kilobytes * 1024;
}

static double idle_thread_bytes(void)
{
	double before = resident_bytes();
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, wait_for_ever, NULL);
	}
	while (__atomic_load_n(&turn, __ATOMIC_RELAXED) < count)
		usleep(1000);
	return (resident_bytes() - before) / (double)count;
}

static const struct {
	const char *name;
	void *(*run)(void *);
	long threads;
} cases[] = {
	{"lock", one_lock, 1},       {"many-locks", many_locks, 1},  {"fight", fight, 2},
	{"ping-pong", ping_pong, 2}, {"create", create_and_join, 1}, {"region", regions, 1},
	{"clock", clock_reads, 1},   {"malloc", allocations, 1},
};

int main(int argc, char **argv)
{
	if (argc != 3 || (count = strtol(argv[2], NULL, 10)) <= 0)
		return 2;
	if (strcmp(argv[1], "idle") == 0)
		return printf("%.0f\n", idle_thread_bytes()) < 0;
	calibrate();
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		pthread_t threads[2];
		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
		double began = now();
		for (long j = 0; j < cases[i].threads; j++)
			pthread_create(&threads[j], NULL, cases[i].run, (void *)j);
		for (long j = 0; j < cases[i].threads; j++)
			pthread_join(threads[j], NULL);
		return printf("%.3f\n", (now() - began) / (double)count) < 0;
	}
	return 2;
}
