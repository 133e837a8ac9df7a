/* While threads are being started, open must keep returning the lowest free number. */
#include "common.h"

static _Atomic bool done;

static void *start_threads(UNUSED void *unused)
{
	for (int i = 0; i < 300; i++)
		finish(start(work, (void *)1));
	done = true;
	return NULL;
}

int main(void)
{
	int lowest = dup(1), surprises = 0;

	close(lowest);
	pthread_t thread = start(start_threads, NULL);
	while (!done) {
		int descriptor = dup(1);
		surprises += descriptor != lowest;
		close(descriptor);
	}
	finish(thread);
	SHOW(surprises);
	return 0;
}
