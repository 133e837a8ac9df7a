/* many_locks LOCKS ROUNDS: more locks than any count table holds, each taken once a round. */
#include "basics.h"

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	long count = strtol(argv[1], NULL, 10);
	pthread_mutex_t *locks = calloc((size_t)count, sizeof *locks);

	for (long round = strtol(argv[2], NULL, 10); round; round--)
		for (long i = 0; i < count; i++)
			lock_times(&locks[i], 1);
	free(locks);
	return 0;
}
