/* glibc's C11 calls are its POSIX ones with other result codes, but they do not reach a wrapper. */
#pragma once

#include <errno.h>
#include <threads.h>

static inline int c11_result(int error)
{
	switch (error) {
	case 0:
		return thrd_success;
	case ENOMEM:
		return thrd_nomem;
	case ETIMEDOUT:
		return thrd_timedout;
	case EBUSY:
		return thrd_busy;
	default:
		return thrd_error;
	}
}
