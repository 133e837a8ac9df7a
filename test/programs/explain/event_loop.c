/*
 * `event_loop serve` answers each request on ./socket 40 ms after it came, and is free meanwhile.
 * `event_loop work` computes each answer in 8 ms, one at a time.
 * `event_loop ask` keeps four connections busy, with ten requests on each.
 */
#include "hazards/common.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
	CLIENTS = 4,
	REQUESTS = 10
};

static const struct sockaddr_un address = {AF_UNIX, "socket"};

static void serve(bool works)
{
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);
	struct pollfd clients[CLIENTS];
	long due[CLIENTS] = {0};
	char byte;

	CHECK(bind(listener, (const void *)&address, sizeof address) == 0);
	CHECK(listen(listener, CLIENTS) == 0);
	announce("ready");
	for (int i = 0; i < CLIENTS; i++)
		clients[i] = (struct pollfd){accept(listener, NULL, NULL), POLLIN};
	for (int left = CLIENTS * REQUESTS; left;) {
		poll(clients, CLIENTS, 2);
		for (int i = 0; i < CLIENTS; i++) {
			if (clients[i].revents && read(clients[i].fd, &byte, 1) == 1) {
				burn(works ? 8 * MILLISECOND : 0);
				due[i] = now(CLOCK_MONOTONIC) + (works ? 0 : 40 * MILLISECOND);
			}
			if (due[i] && due[i] <= now(CLOCK_MONOTONIC)) {
				left -= write(clients[i].fd, "", 1) == 1;
				due[i] = 0;
			}
		}
	}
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
	if (argc > 1 && strcmp(argv[1], "ask") != 0) {
		serve(strcmp(argv[1], "work") == 0);
		return 0;
	}
	await_file("ready");
	run_threads(CLIENTS, ask, NULL);
	return 0;
}
