/* Ten times, a sendmsg blocks for 30 ms. How much it sends is only known once it has returned. */
#include "basics.h"

#include <sys/socket.h>

enum {
	SENDS = 10,
	SEND_BYTES = 1 << 20
};

static int ends[2];
static char bytes[2][SEND_BYTES];

static void *send_or_receive(void *receives)
{
	struct iovec whole = {bytes[0], SEND_BYTES};

	for (int i = 0; i < SENDS; i++) {
		if (receives) {
			usleep(30000);
			CHECK(recv(ends[1], bytes[1], SEND_BYTES, MSG_WAITALL) == SEND_BYTES);
		} else {
			struct msghdr message = {.msg_iov = &whole, .msg_iovlen = 1};
			CHECK(sendmsg(ends[0], &message, 0) == SEND_BYTES);
		}
	}
	return NULL;
}

int main(void)
{
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	run_threads(2, send_or_receive);
	return 0;
}
