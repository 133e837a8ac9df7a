/*
 * `event_loop serve` answers each request on ./socket 40 ms after it came, and is free meanwhile.
 * `event_loop work` computes each answer in 8 ms, one at a time.
 * `event_loop ask` keeps four connections busy, with ten requests on each.
 */
#include "explain/clients.h"

#include <poll.h>

enum {
	CLIENTS = 4,
	REQUESTS = 10
};

static void serve(bool works)
{
	int listener = listen_for(CLIENTS);
	struct pollfd clients[CLIENTS];
	long due[CLIENTS] = {0};
	char byte;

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

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "ask") != 0) {
		serve(strcmp(argv[1], "work") == 0);
		return 0;
	}
	run_clients(CLIENTS, REQUESTS);
	return 0;
}
