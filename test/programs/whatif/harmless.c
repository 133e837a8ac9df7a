/*
 * Four threads queue at a lock whose holder sleeps, but a fifth computes for longer than all of
 * that takes. The fix, `unlocked`, does away with the lock.
 */
#include "whatif/work.h"

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static bool unlocked;

static void *member(void *number)
{
	if (!number)
		work(400000);
	for (int i = 0; number && i < 20; i++) {
		if (!unlocked)
			pthread_mutex_lock(&log_lock);
		usleep(2000);
		if (!unlocked)
			pthread_mutex_unlock(&log_lock);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	unlocked = has_fix(argc, argv, "unlocked");
	run_threads(5, member);
}
