/*
 * To be started paused. `across_resume MODE`:
 *
 *   hold     a thread takes `young` just before the resume, and keeps it for 3 ms after
 *   spin     a thread spins for `spun` from before the resume until the process is killed
 *   cancel   a thread's wait for `posted` lasts past the resume, and is then cancelled
 */
#include "basics.h"
#include "weft.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum {
	/* From the second time on, a wait's stack is known. */
	REHEARSALS = 4
};

static pthread_mutex_t young = PTHREAD_MUTEX_INITIALIZER;
static pthread_spinlock_t spun;
static sem_t posted;
static atomic_int asked, done;

static void *hold(void *unused)
{
	pthread_mutex_lock(&young);
	for (done = 1; !asked;)
		continue;
	pthread_mutex_unlock(&young);
	return unused;
}

static void *spin(void *unused)
{
	for (; done <= REHEARSALS; done++) {
		while (asked == done)
			continue;
		pthread_spin_lock(&spun);
		pthread_spin_unlock(&spun);
	}
	return unused;
}

STEP void await_post(void)
{
	sem_wait(&posted);
	done++;
}

static void *await_posts(void *unused)
{
	while (done <= REHEARSALS)
		await_post();
	return unused;
}

static void hold_across(pthread_t *thread)
{
	CHECK(pthread_create(thread, NULL, hold, NULL) == 0);
	while (!done)
		usleep(100);
	weft_resume();
	usleep(3000);
	asked = 1;
}

static void spin_across(pthread_t *thread)
{
	pthread_spin_init(&spun, 0);
	CHECK(pthread_create(thread, NULL, spin, NULL) == 0);
	for (;;) {
		pthread_spin_lock(&spun);
		asked++;
		usleep(30000);
		if (done == REHEARSALS)
			break;
		pthread_spin_unlock(&spun);
		while (done < asked)
			usleep(100);
	}
	weft_resume();
	usleep(200000);
	raise(SIGKILL);
}

static void cancel_across(pthread_t *thread)
{
	sem_init(&posted, 0, 0);
	CHECK(pthread_create(thread, NULL, await_posts, NULL) == 0);
	for (int i = 0; i < REHEARSALS; i++) {
		usleep(30000);
		sem_post(&posted);
	}
	usleep(30000);
	weft_resume();
	usleep(20000);
	pthread_cancel(*thread);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	CHECK(argc == 2);
	if (strcmp(argv[1], "hold") == 0)
		hold_across(&thread);
	else if (strcmp(argv[1], "spin") == 0)
		spin_across(&thread);
	else
		cancel_across(&thread);
	return pthread_join(thread, NULL);
}
