/* chosen() is an IFUNC whose resolver takes locks. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

static pthread_once_t probed = PTHREAD_ONCE_INIT;
static pthread_mutex_t probe_lock = PTHREAD_MUTEX_INITIALIZER;
static int features;

static void probe(void)
{
	pthread_mutex_lock(&probe_lock);
	features = pthread_mutex_trylock(&probe_lock);
	pthread_mutex_unlock(&probe_lock);
	sched_yield();

	pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
	pthread_rwlock_rdlock(&table_lock);
	pthread_rwlock_unlock(&table_lock);
	sem_t token;
	sem_init(&token, 0, 1);
	sem_wait(&token);
	sem_post(&token);
}

static int plain(void)
{
	return features;
}

static __attribute__((used)) int (*resolve(void))(void)
{
	pthread_once(&probed, probe);
	return plain;
}

static int chosen(void) __attribute__((ifunc("resolve")));
int chosen_in_library(void);
