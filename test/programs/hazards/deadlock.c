/* Two threads take two locks in opposite orders. Once both are stuck, the process is killed. */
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

int main(void)
{
	pthread_barrier_init(&both_hold, NULL, 2);
	start(cross, &left);
	start(cross, &right);
	await_waiter(&left);
	await_waiter(&right);
	raise(SIGKILL);
}
