/* Uses all of weft.h but the tasks. */
#include "weft.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t *lock;

static void lock_times(int count)
{
	while (count--) {
		pthread_mutex_lock(lock);
		pthread_mutex_unlock(lock);
	}
}

static void *hide(void *unused)
{
	pthread_setname_np(pthread_self(), "hidden");
	weft_ignore_thread();
	return unused;
}

int main(void)
{
	pthread_t thread;
	char name[16];

	errno = EDOM;
	weft_mark("start");
	if (errno != EDOM)
		return 1;
	lock = (pthread_mutex_t *)malloc(sizeof *lock);
	pthread_mutex_init(lock, NULL);
	weft_name(lock, "named");
	weft_begin("outer");
	for (int i = 0; i < 6; i++) {
		snprintf(name, sizeof name, "inner %d", i % 2);
		weft_begin(name);
		weft_value("depth", i);
		weft_end();
	}
	weft_end();

	lock_times(100000);
	weft_pause();
	lock_times(500000);
	weft_resume();
	lock_times(200000);
	pthread_create(&thread, NULL, hide, NULL);
	return pthread_join(thread, NULL);
}
