/*
 * Two threads take turns by a condition. `paused_rally MODE`:
 *
 *   park     after 20,000 turns one waits for the next, holding `outer`, which a third thread
 *            wants. Then the recording is resumed, and 50 ms later they are let go
 *   toggle   the recording is paused and resumed 100 times meanwhile
 */
#include "basics.h"
#include "weft.h"

#include <stdatomic.h>
#include <string.h>

enum {
	TURNS = 20000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, outer = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static long turn;
static atomic_int is_parking;
static volatile long turns_of[2];

STEP void take_turn(long side)
{
	pthread_mutex_lock(&lock);
	while (turn != side)
		pthread_cond_wait(&turn_changed, &lock);
	turn = !turn;
	pthread_cond_signal(&turn_changed);
	pthread_mutex_unlock(&lock);
	turns_of[side]++;
}

/* Side 1 has the same stack in its last turn as in the others, and nobody to give it. */
static void *rally(void *argument)
{
	const long side = (long)argument;

	while (turns_of[side] < TURNS + side) {
		const int is_last = turns_of[side] == TURNS;
		if (is_last) {
			pthread_mutex_lock(&outer);
			is_parking = 1;
		}
		take_turn(side);
		if (is_last)
			pthread_mutex_unlock(&outer);
	}
	return NULL;
}

static void *want_outer(void *unused)
{
	lock_times(&outer, 1);
	return unused;
}

static void *toggle(void *unused)
{
	for (int i = 0; i < 100; i++) {
		weft_pause();
		usleep(500);
		weft_resume();
		usleep(500);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[3];

	CHECK(argc == 2);
	CHECK(pthread_create(&threads[0], NULL, rally, (void *)0) == 0);
	CHECK(pthread_create(&threads[1], NULL, rally, (void *)1) == 0);
	if (strcmp(argv[1], "toggle") == 0)
		run_threads(1, toggle);
	CHECK(pthread_join(threads[0], NULL) == 0);
	while (!is_parking)
		usleep(1000);
	CHECK(pthread_create(&threads[2], NULL, want_outer, NULL) == 0);
	await_waiter(&outer);
	usleep(20000);
	weft_resume();
	usleep(50000);
	take_turn(0);
	return pthread_join(threads[1], NULL) || pthread_join(threads[2], NULL);
}
