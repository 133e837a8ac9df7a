/*
 * Does what each line of its input says, and then answers with a line, so that a test knows
 * exactly what happened before and after it paused, resumed or looked at the recording.
 */
#include "basics.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAMED_FUNCTION __attribute__((noinline)) static

static pthread_mutex_t first_lock, second_lock, third_lock, hot_lock, left_fork, right_fork;
static sem_t held, let_go;
static pthread_t holder, waiter;
static pthread_barrier_t both_hold;
static long waited_ns;

static pthread_t start(const char *name, void *(*function)(void *), void *argument)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, function, argument) != 0)
		exit(1);
	pthread_setname_np(thread, name);
	return thread;
}

NAMED_FUNCTION void *hog(void *unused)
{
	pthread_mutex_lock(&hot_lock);
	sem_post(&held);
	sem_wait(&let_go);
	pthread_mutex_unlock(&hot_lock);
	return unused;
}

NAMED_FUNCTION void *starve(void *unused)
{
	long begin = clock_now(CLOCK_MONOTONIC);
	pthread_mutex_lock(&hot_lock);
	waited_ns = clock_now(CLOCK_MONOTONIC) - begin;
	pthread_mutex_unlock(&hot_lock);
	return unused;
}

NAMED_FUNCTION void *dine(void *own)
{
	pthread_mutex_lock(own);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(own == &left_fork ? &right_fork : &left_fork);
	return NULL;
}

NAMED_FUNCTION void *spin(void *unused)
{
	for (volatile int turn = 0; turn >= 0;)
		turn = !turn;
	return unused;
}

static void take(pthread_mutex_t *mutex, long times)
{
	while (times-- > 0) {
		pthread_mutex_lock(mutex);
		pthread_mutex_unlock(mutex);
	}
}

/* The child reads from a pipe until its parent has gone. */
static long fork_reader(void)
{
	int ends[2];
	char byte;
	pid_t child = pipe(ends) == 0 ? fork() : -1;
	if (child != 0)
		return child;
	close(ends[1]);
	pthread_setname_np(pthread_self(), "reader");
	_exit(read(ends[0], &byte, 1) != 0);
}

static long obey(const char *order, long number)
{
	if (strcmp(order, "first") == 0) {
		take(&first_lock, number);
	} else if (strcmp(order, "second") == 0) {
		take(&second_lock, number);
	} else if (strcmp(order, "third") == 0) {
		take(&third_lock, number);
	} else if (strcmp(order, "hog") == 0) {
		holder = start("holder", hog, NULL);
		sem_wait(&held);
	} else if (strcmp(order, "starve") == 0) {
		waiter = start("waiter", starve, NULL);
		await_waiter(&hot_lock);
	} else if (strcmp(order, "release") == 0) {
		sem_post(&let_go);
		pthread_join(holder, NULL);
		pthread_join(waiter, NULL);
		return waited_ns;
	} else if (strcmp(order, "deadlock") == 0) {
		start("left", dine, &left_fork);
		start("right", dine, &right_fork);
		await_waiter(&left_fork);
		await_waiter(&right_fork);
	} else if (strcmp(order, "spin") == 0) {
		start("spinner", spin, NULL);
	} else if (strcmp(order, "fork") == 0) {
		return fork_reader();
	} else {
		exit(2);
	}
	return 0;
}

int main(void)
{
	char line[64];
	sem_init(&held, 0, 0);
	sem_init(&let_go, 0, 0);
	pthread_barrier_init(&both_hold, NULL, 2);
	setvbuf(stdout, NULL, _IOLBF, 0);

	printf("%d\n", getpid());
	while (fgets(line, sizeof(line), stdin)) {
		char *rest = line + strcspn(line, " \n");
		long number = strtol(rest, NULL, 10);
		*rest = '\0';
		printf("%ld\n", obey(line, number));
	}
	return 0;
}
