/* The two ends of ./socket, for servers that answer each byte with a byte. */
#pragma once

#include "hazards/common.h"

#include <sys/socket.h>
#include <sys/un.h>

static const struct sockaddr_un address = {AF_UNIX, "socket"};

static inline int listen_for(int clients)
{
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	CHECK(bind(listener, (const void *)&address, sizeof address) == 0);
	CHECK(listen(listener, clients) == 0);
	announce("ready");
	return listener;
}

static inline void *ask(void *requests)
{
	int connection = socket(AF_UNIX, SOCK_STREAM, 0);
	char byte;

	CHECK(connect(connection, (const void *)&address, sizeof address) == 0);
	for (int i = 0; i < *(const int *)requests; i++)
		CHECK(write(connection, "", 1) == 1 && read(connection, &byte, 1) == 1);
	return NULL;
}

static inline void run_clients(int clients, int requests)
{
	await_file("ready");
	run_threads(clients, ask, &requests);
}
