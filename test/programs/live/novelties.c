/* novelties ROUNDS: goes through ever new region names and lock addresses, around one old hold. */
#include "basics.h"
#include "weft.h"

#include <unistd.h>

enum {
	IN_A_ROUND = 500
};

static pthread_mutex_t old_lock = PTHREAD_MUTEX_INITIALIZER;

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	long count = strtol(argv[1], NULL, 10) * IN_A_ROUND;
	pthread_mutex_t *locks = calloc((size_t)count, sizeof *locks), *idle = malloc(sizeof *idle);

	pthread_mutex_init(idle, NULL);
	weft_name(idle, "idle");
	weft_begin("old region");
	pthread_mutex_lock(&old_lock);
	for (long i = 0; i < count; i++) {
		char name[32];
		snprintf(name, sizeof name, "%ld", i);
		weft_value(name, i);
		pthread_mutex_lock(&locks[i]);
		pthread_mutex_unlock(&locks[i]);
		if (i % IN_A_ROUND == 0)
			usleep(5000);
	}
	pthread_mutex_lock(idle);
	pthread_mutex_unlock(idle);
	pthread_mutex_unlock(&old_lock);
	weft_end();
	printf("%p\n", (void *)locks);
	free(idle);
	free(locks);
	return 0;
}
