/* Holds the collector up just before it asks who is still alive, as a busy scheduler may. */
#include "common.h"

#include <poll.h>

int poll(struct pollfd *files, nfds_t count, int timeout_ms)
{
	struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * MILLISECOND};

	if (timeout_ms == 0)
		nap(50 * MILLISECOND);
	return ppoll(files, count, timeout_ms < 0 ? NULL : &timeout, NULL);
}
