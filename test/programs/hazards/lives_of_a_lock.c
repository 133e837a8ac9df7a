/* One address holds many locks in turn: named ones from one site, and others from six sites. */
#include "common.h"

#include <weft.h>

static APART void live(pthread_mutex_t *lock, const char *name, long times)
{
	pthread_mutex_init(lock, NULL);
	if (name)
		weft_name(lock, name);
	take(lock, times);
	pthread_mutex_destroy(lock);
}

#define LIVE_HERE(lock) (pthread_mutex_init(lock, NULL), take(lock, 1), pthread_mutex_destroy(lock))

int main(void)
{
	static const char *const names[] = {"first", "second", NULL};
	pthread_mutex_t *lock = malloc(sizeof *lock);

	for (volatile int i = 0; i < 30; i++)
		live(lock, names[i % 3], 1 + i % 3);
	for (int i = 0; i < 200; i++) {
		LIVE_HERE(lock);
		LIVE_HERE(lock);
		LIVE_HERE(lock);
		LIVE_HERE(lock);
		LIVE_HERE(lock);
		LIVE_HERE(lock);
	}
	free(lock);
	return 0;
}
