/*
 * Two workers claim jobs from one counter, and do most of each under its lock. The lock is unfair,
 * so one of them gets most of the jobs. The fix, `outside`, does the work after the unlock.
 */
#include "whatif/work.h"

static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;
static int jobs_left = 2000;
static bool outside;

static void *worker(void *unused)
{
	for (bool more = true; more;) {
		pthread_mutex_lock(&jobs_lock);
		more = jobs_left-- > 0;
		work(outside ? 0 : 200);
		pthread_mutex_unlock(&jobs_lock);
		work(outside ? 201 : 1);
	}
	return unused;
}

int main(int argc, char **argv)
{
	outside = has_fix(argc, argv, "outside");
	run_threads(2, worker);
}
