/* Two threads deadlock over two locks, or with `join` over a lock and a join. Then it is killed. */
#include "basics.h"

#include <signal.h>

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;
static volatile int joining;

STEP void *right_then_left(void *unused)
{
	pthread_mutex_lock(&right);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(&left);
	return unused;
}

static void *kill_when_stuck(void *unused)
{
	await_waiter(&left);
	while (!joining && __atomic_load_n(&right.__data.__lock, __ATOMIC_RELAXED) < 2)
		usleep(500);
	usleep(joining ? 200000 : 0);
	raise(SIGKILL);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t other, killer;
	(void)argv;
	pthread_barrier_init(&both_hold, NULL, 2);
	pthread_create(&other, NULL, right_then_left, NULL);
	pthread_mutex_lock(&left);
	pthread_barrier_wait(&both_hold);
	pthread_create(&killer, NULL, kill_when_stuck, NULL);
	joining = argc > 1;
	return joining ? pthread_join(other, NULL) : pthread_mutex_lock(&right);
}
