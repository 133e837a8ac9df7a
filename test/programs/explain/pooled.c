/*
 * `pooled WORKERS` answers on ./socket with a thread for each of eight connections. Each request
 * takes a turn at a semaphore that admits WORKERS, and sleeps 5 ms there. `pooled` makes them.
 */
#include "explain/clients.h"

#include <semaphore.h>

enum {
	CLIENTS = 8,
	REQUESTS = 15
};

static int listener;
static sem_t turn;

static APART void query_backend(void)
{
	nap(5 * MILLISECOND);
}

static void *serve(UNUSED void *unused)
{
	int connection = accept(listener, NULL, NULL);

	for (char byte; read(connection, &byte, 1) == 1;) {
		sem_wait(&turn);
		query_backend();
		sem_post(&turn);
		CHECK(write(connection, &byte, 1) == 1);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		run_clients(CLIENTS, REQUESTS);
		return 0;
	}
	/* What earlier semaphores at its address leave behind is not this one's. */
	for (int i = 0; i < CLIENTS; i++)
		CHECK(sem_init(&turn, 0, 1) == 0 && sem_destroy(&turn) == 0);
	CHECK(sem_init(&turn, 0, (unsigned)atoi(argv[1])) == 0);
	listener = listen_for(CLIENTS);
	run_threads(CLIENTS, serve, NULL);
	return 0;
}
