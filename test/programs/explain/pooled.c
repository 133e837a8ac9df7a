/*
 * `pooled WORKERS` answers on ./socket with a thread for each of eight connections. Each request
 * takes a turn at a semaphore that admits WORKERS, and sleeps 5 ms there. `pooled` makes them.
 */
#include "hazards/common.h"

#include <semaphore.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
	CLIENTS = 8,
	REQUESTS = 15
};

static const struct sockaddr_un address = {AF_UNIX, "socket"};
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

static void *ask(UNUSED void *unused)
{
	int connection = socket(AF_UNIX, SOCK_STREAM, 0);
	char byte;

	CHECK(connect(connection, (const void *)&address, sizeof address) == 0);
	for (int i = 0; i < REQUESTS; i++)
		CHECK(write(connection, "", 1) == 1 && read(connection, &byte, 1) == 1);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		await_file("ready");
		run_threads(CLIENTS, ask, NULL);
		return 0;
	}
	/* What earlier semaphores at its address leave behind is not this one's. */
	for (int i = 0; i < CLIENTS; i++)
		CHECK(sem_init(&turn, 0, 1) == 0 && sem_destroy(&turn) == 0);
	CHECK(sem_init(&turn, 0, (unsigned)atoi(argv[1])) == 0);
	listener = socket(AF_UNIX, SOCK_STREAM, 0);
	CHECK(bind(listener, (const void *)&address, sizeof address) == 0);
	CHECK(listen(listener, CLIENTS) == 0);
	announce("ready");
	run_threads(CLIENTS, serve, NULL);
	return 0;
}
