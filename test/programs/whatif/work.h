/*
 * What the prediction benchmark's programs share. Each runs as `PROGRAM [FIX]`: without an argument
 * it has its problem, and with one it has the named fix.
 */
#pragma once

#include "basics.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

/* A fixed amount of arithmetic, not of time: a unit takes about a microsecond. */
static inline void work(long units)
{
	uint64_t state = 1;
	for (long i = 0; i < units * 700; i++) {
		state = state * 6364136223846793005U + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

static inline bool has_fix(int argc, char **argv, const char *fix)
{
	return argc > 1 && strcmp(argv[1], fix) == 0;
}

/* A bounded queue of items that are all alike. */
struct queue {
	pthread_mutex_t lock;
	pthread_cond_t not_empty, not_full;
	long length, capacity;
};

#define QUEUE(capacity)                                                                            \
	{                                                                                          \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, 0,  \
			capacity                                                                   \
	}

static inline void queue_put(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	while (queue->length == queue->capacity)
		pthread_cond_wait(&queue->not_full, &queue->lock);
	queue->length++;
	pthread_cond_signal(&queue->not_empty);
	pthread_mutex_unlock(&queue->lock);
}

static inline void queue_take(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	while (!queue->length)
		pthread_cond_wait(&queue->not_empty, &queue->lock);
	queue->length--;
	pthread_cond_signal(&queue->not_full);
	pthread_mutex_unlock(&queue->lock);
}
