/*
 * A consumer is slower than its producer, so it never finds the queue empty. The fix, `quarter`,
 * makes it the faster one, and then it waits.
 */
#include "whatif/work.h"

enum {
	ITEMS = 800
};

static struct queue items = QUEUE(ITEMS);
static long consume_units = 500;

STEP void consume(void)
{
	work(consume_units);
}

static void *consumer(void *unused)
{
	for (int i = 0; i < ITEMS; i++) {
		queue_take(&items);
		consume();
	}
	return unused;
}

int main(int argc, char **argv)
{
	consume_units /= has_fix(argc, argv, "quarter") ? 4 : 1;
	pthread_t thread;
	for (int i = 0; i < ITEMS; i++) {
		work(300);
		queue_put(&items);
		if (i == 4)
			pthread_create(&thread, NULL, consumer, NULL);
	}
	pthread_join(thread, NULL);
}
