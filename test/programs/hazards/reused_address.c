/* Two locks live at one heap address, one after the other: taken 10 times, then 20 times. */
#include "common.h"

static APART void first_life(pthread_mutex_t *lock)
{
	pthread_mutex_init(lock, NULL);
	take(lock, 10);
	CHECK(pthread_mutex_destroy(lock) == 0);
}

static APART void second_life(pthread_mutex_t *lock)
{
	pthread_mutex_init(lock, NULL);
	take(lock, 20);
	CHECK(pthread_mutex_destroy(lock) == 0);
}

int main(void)
{
	pthread_mutex_t *lock = malloc(sizeof *lock);

	first_life(lock);
	second_life(lock);
	free(lock);
	return 0;
}
