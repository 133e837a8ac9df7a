/* Calls that make, copy or close a descriptor. */
#include "endpoints.h"
#include "io_wait.h"
#include "real.h"
#include "wait.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* `before` and `after` are statements. The second may use `status`, the real call's result. */
#define AROUND(type, name, parameters, arguments, before, after)                                   \
	EXPORT type name parameters;                                                               \
	type name parameters                                                                       \
	{                                                                                          \
		__typeof__(name) *real = REAL(name);                                               \
		if (!group_is_on(GROUP_IO))                                                        \
			return real arguments;                                                     \
		before;                                                                            \
		type status = real arguments;                                                      \
		after;                                                                             \
		return status;                                                                     \
	}

#define CREATES(kind, name, parameters, arguments)                                                 \
	AROUND(int, name, parameters, arguments, ,                                                 \
	       endpoint_created(status, ENDPOINT_##kind, CALLER))
#define CREATES_PAIR(kind, name, parameters, arguments)                                            \
	AROUND(int, name, parameters, arguments, ,                                                 \
	       if (status == 0) endpoint_pair_created(fds, ENDPOINT_##kind, CALLER))
#define REPLACES(name, parameters, arguments)                                                      \
	AROUND(int, name, parameters, arguments, if (fd != copy) endpoint_closing(copy, CALLER),   \
	       endpoint_duplicated(fd, status))
/* libc opens the new file under the old number. */
#define REOPENS(name)                                                                              \
	AROUND(FILE *, name, (const char *path, const char *mode, FILE *stream),                   \
	       (path, mode, stream), int fd = stream->_fileno, endpoint_closing(fd, CALLER))
#define ACCEPTS(name, parameters, arguments)                                                       \
	AROUND(int, name, parameters, arguments,                                                   \
	       uint32_t ticket = begin_accept(CALL_##name, fd, CALLER),                            \
	       end_accept(ticket, CALL_##name, fd, status, CALLER))

static uint32_t begin_accept(enum call call, int fd, const struct unwind_frame *caller)
{
	return wait_begin(call, (struct wait_details){.object = (void *)endpoint_of(fd, caller)},
			  caller);
}

static void end_accept(uint32_t ticket, enum call call, int fd, int accepted,
		       const struct unwind_frame *caller)
{
	wait_end(ticket, result_of_status(accepted));
	if (accepted < 0)
		return;
	endpoint_log_transfer(call, endpoint_of(fd, caller), ACTION_RECEIVE, 1, caller);
	endpoint_socket_changed(accepted, ENDPOINT_ACCEPTED, NULL, 0, caller);
}

static void note_eventfd(int fd, unsigned count, const struct unwind_frame *caller)
{
	uint64_t id = endpoint_created(fd, ENDPOINT_EVENTFD, caller);

	if (count)
		endpoint_log_transfer(CALL_none, id, ACTION_SEND, count, caller);
}

/* clang-format off */
CREATES_PAIR(PIPE, pipe, (int fds[2]), (fds))
CREATES_PAIR(PIPE, pipe2, (int fds[2], int flags), (fds, flags))
CREATES_PAIR(SOCKET, socketpair, (int family, int type, int protocol, int fds[2]),
	(family, type, protocol, fds))
CREATES(OTHER, epoll_create, (int size), (size))
CREATES(OTHER, epoll_create1, (int flags), (flags))
CREATES(TIMERFD, timerfd_create, (clockid_t clock, int flags), (clock, flags))
CREATES(SIGNALFD, signalfd, (int fd, const sigset_t *signals, int flags), (fd, signals, flags))
AROUND(int, eventfd, (unsigned count, int flags), (count, flags), , note_eventfd(status, count, CALLER))

AROUND(int, listen, (int fd, int backlog), (fd, backlog), ,
	if (status == 0) endpoint_socket_changed(fd, ENDPOINT_LISTENING, NULL, 0, CALLER))
ACCEPTS(accept, (int fd, __SOCKADDR_ARG peer, socklen_t *length), (fd, peer, length))
ACCEPTS(accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *length, int flags), (fd, peer, length, flags))
AROUND(int, shutdown, (int fd, int how), (fd, how),
	if (how != SHUT_RD) endpoint_log_transfer(CALL_none, endpoint_of(fd, CALLER), ACTION_SHUT_DOWN, 0, CALLER), )

AROUND(int, dup, (int fd), (fd), , endpoint_duplicated(fd, status))
REPLACES(dup2, (int fd, int copy), (fd, copy))
REPLACES(dup3, (int fd, int copy, int flags), (fd, copy, flags))
AROUND(int, close, (int fd), (fd), uint64_t id = endpoint_closing(fd, CALLER), endpoint_closed(fd, id))
REOPENS(freopen)
REOPENS(freopen64)
AROUND(int, daemon, (int keeps_folder, int keeps_streams), (keeps_folder, keeps_streams), ,
	if (status == 0 && !keeps_streams) endpoints_closing_range(0, STDERR_FILENO, 0, CALLER))
/* A program that finds a function takes it to work, so we offer none that libc may lack. */
#if __GLIBC_PREREQ(2, 34)
AROUND(int, close_range, (unsigned first, unsigned last, int flags), (first, last, flags),
	endpoints_closing_range(first, last, (unsigned)flags, CALLER), )
/* clang-format on */

EXPORT void closefrom(int first)
{
	endpoints_closing_range(first < 0 ? 0 : (unsigned)first, UINT_MAX, 0, CALLER);
	REAL(closefrom)(first);
}
#endif

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG peer, socklen_t length)
{
	__typeof__(connect) *real = REAL(connect);
	struct io_call io = {.call = CALL_connect, .sends = true};

	if (!group_is_on(GROUP_IO))
		return real(fd, peer, length);
	endpoint_socket_changed(fd, ENDPOINT_CONNECTING, peer.__sockaddr__, length, CALLER);
	uint32_t ticket = wait_begin_io(&io, CALLER);
	int status = real(fd, peer, length);
	wait_end_io(ticket, &io, result_of_status(status), NO_TRANSFER);
	if (status == 0 || errno == EINPROGRESS)
		endpoint_socket_changed(fd, ENDPOINT_CONNECTED, peer.__sockaddr__, length, CALLER);
	else if (errno != EALREADY && errno != EISCONN)
		endpoint_socket_changed(fd, ENDPOINT_REFUSED, NULL, 0, CALLER);
	return status;
}

static int lock_record(int (*control)(int, int, ...), int fd, int command, void *lock,
		       const struct unwind_frame *caller)
{
	const struct io_call io = {.call = CALL_fcntl};
	uint32_t ticket = wait_begin_io(&io, caller);
	int status = control(fd, command, lock);

	wait_end_io(ticket, &io, result_of_status(status), NO_TRANSFER);
	return status;
}

/* Whatever the third argument is, it is passed as a pointer is. */
#define CONTROLS(name)                                                                             \
	EXPORT int name(int fd, int command, ...)                                                  \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, command);                                                           \
		void *argument = va_arg(rest, void *);                                             \
		va_end(rest);                                                                      \
		if (command == F_SETLKW || command == F_OFD_SETLKW)                                \
			return lock_record(REAL(name), fd, command, argument, CALLER);             \
		if (command != F_DUPFD && command != F_DUPFD_CLOEXEC)                              \
			return REAL(name)(fd, command, argument);                                  \
		int copy = REAL(name)(fd, command, argument);                                      \
		endpoint_duplicated(fd, copy);                                                     \
		return copy;                                                                       \
	}

CONTROLS(fcntl)
CONTROLS(fcntl64)
