/*
 * Two threads take two locks in opposite orders. Once both are stuck, the process is killed.
 * The second starts as many milliseconds after the first as the argument says.
 */
#include "common.h"

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;

static void *cross(void *first)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(first == &left ? &right : &left);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_barrier_init(&both_hold, NULL, 2);
	start(cross, &left);
	nap(argc > 1 ? atol(argv[1]) * MILLISECOND : 0);
	start(cross, &right);
	await_waiter(&left);
	await_waiter(&right);
	raise(SIGKILL);
}
