/* Takes `guard` once, and spends 200 ms inside it in a condition wait, which releases it. */
#include "basics.h"

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

int main(void)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_nsec += 200000000;
	deadline.tv_sec += deadline.tv_nsec / 1000000000;
	deadline.tv_nsec %= 1000000000;
	pthread_mutex_lock(&guard);
	while (pthread_cond_timedwait(&never, &guard, &deadline) == 0)
		continue;
	pthread_mutex_unlock(&guard);
	return 0;
}
