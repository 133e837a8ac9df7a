/* A plug-in with one contended lock. The two that are made from this differ in names and frames. */
#include "common.h"

static pthread_mutex_t LOCK = PTHREAD_MUTEX_INITIALIZER;

static APART void *WAITER(void *lock)
{
	volatile char frame[FRAME_SIZE];

	frame[0] = 0;
	take(lock, 1);
	return (void *)(long)frame[0];
}

void run(void)
{
	take(&LOCK, 100000); /* so many that they are counted, not logged */
	for (int i = 0; i < 3; i++)
		contend(&LOCK, WAITER);
}
