/* Calls that wait for a descriptor, a signal or a child. */
#include "real.h"
#include "wait.h"

#include <fcntl.h>
#include <mqueue.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* `begin` yields the ticket. `outcome` and `child` may use `status`, the real call's result. */
#define WRAP(type, name, parameters, arguments, begin, outcome, child)                             \
	EXPORT type name parameters;                                                               \
	type name parameters                                                                       \
	{                                                                                          \
		__typeof__(name) *real = REAL(name);                                               \
		if (!group_is_on(GROUP_IO))                                                        \
			return real arguments;                                                     \
		uint32_t ticket = (begin);                                                         \
		type status = real arguments;                                                      \
		wait_finish(ticket, outcome, false, (uint64_t)(child));                            \
		return status;                                                                     \
	}

/* Seldom blocks. The _AS forms are for other names of one call: fortified, or 64-bit. */
#define TRANSFER_AS(call, type, name, parameters, arguments)                                       \
	WRAP(type, name, parameters, arguments, wait_begin_io(CALL_##call, CALLER),                \
	     result_of_status(status), 0)
#define TRANSFER(type, name, ...) TRANSFER_AS(name, type, name, __VA_ARGS__)

/* Is there to wait, unless its timeout is at its shortest, 1. It returns 0 if that ran out. */
#define POLL_AS(call, name, parameters, arguments, timeout)                                        \
	WRAP(int, name, parameters, arguments, begin_poll(CALL_##call, timeout, CALLER),           \
	     status == 0 ? RESULT_TIMED_OUT : result_of_status(status), 0)
#define POLL(name, ...) POLL_AS(name, name, __VA_ARGS__)

#define BLOCKING(name, parameters, arguments)                                                      \
	WRAP(int, name, parameters, arguments, begin_poll(CALL_##name, 0, CALLER),                 \
	     result_of_status(status), 0)

#define CHILD_WAIT(name, parameters, arguments, options, child)                                    \
	WRAP(pid_t, name, parameters, arguments,                                                   \
	     begin_poll(CALL_##name, ((options)&WNOHANG) != 0, CALLER), result_of_status(status),  \
	     status == -1 ? 0 : (child))

static uint32_t begin_poll(enum call call, uint64_t timeout_ns, const struct unwind_frame *caller)
{
	return timeout_ns == 1
		       ? 0
		       : wait_begin(call, (struct wait_details){.timeout_ns = timeout_ns}, caller);
}

static uint64_t timeout_of_ms(int ms)
{
	return ms < 0 ? 0 : ms == 0 ? 1 : (uint64_t)ms * 1000000;
}

/* A timeval is laid out as a timespec is, with microseconds in place of nanoseconds. */
static uint64_t timeout_of_timeval(const struct timeval *time)
{
	uint64_t as_timespec = timeout_after((const struct timespec *)time);
	return as_timespec > 1 ? as_timespec + (uint64_t)time->tv_usec * 999 : as_timespec;
}

/* clang-format off */
TRANSFER(ssize_t, read, (int fd, void *to, size_t size), (fd, to, size))
TRANSFER_AS(read, ssize_t, __read_chk, (int fd, void *to, size_t size, size_t room), (fd, to, size, room))
TRANSFER(ssize_t, readv, (int fd, const struct iovec *parts, int count), (fd, parts, count))
TRANSFER(ssize_t, write, (int fd, const void *from, size_t size), (fd, from, size))
TRANSFER(ssize_t, writev, (int fd, const struct iovec *parts, int count), (fd, parts, count))

#define POSITIONED(suffix) \
	TRANSFER_AS(pread, ssize_t, pread##suffix, (int fd, void *to, size_t size, off_t at), \
		(fd, to, size, at)) \
	TRANSFER_AS(pread, ssize_t, __pread##suffix##_chk, \
		(int fd, void *to, size_t size, off_t at, size_t room), (fd, to, size, at, room)) \
	TRANSFER_AS(pwrite, ssize_t, pwrite##suffix, \
		(int fd, const void *from, size_t size, off_t at), (fd, from, size, at)) \
	TRANSFER_AS(preadv, ssize_t, preadv##suffix, \
		(int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at)) \
	TRANSFER_AS(pwritev, ssize_t, pwritev##suffix, \
		(int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at)) \
	TRANSFER_AS(sendfile, ssize_t, sendfile##suffix, (int to, int from, off_t *at, size_t size), \
		(to, from, at, size))
POSITIONED()
POSITIONED(64)

#define WITH_FLAGS(call, name) \
	TRANSFER_AS(call, ssize_t, name, \
		(int fd, const struct iovec *parts, int count, off_t at, int flags), \
		(fd, parts, count, at, flags))
WITH_FLAGS(preadv2, preadv2)
WITH_FLAGS(preadv2, preadv64v2)
WITH_FLAGS(pwritev2, pwritev2)
WITH_FLAGS(pwritev2, pwritev64v2)

TRANSFER(ssize_t, recv, (int fd, void *to, size_t size, int flags), (fd, to, size, flags))
TRANSFER_AS(recv, ssize_t, __recv_chk, (int fd, void *to, size_t size, size_t room, int flags),
	(fd, to, size, room, flags))
TRANSFER(ssize_t, recvfrom,
	(int fd, void *to, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length),
	(fd, to, size, flags, peer, length))
TRANSFER_AS(recvfrom, ssize_t, __recvfrom_chk,
	(int fd, void *to, size_t size, size_t room, int flags, __SOCKADDR_ARG peer, socklen_t *length),
	(fd, to, size, room, flags, peer, length))
TRANSFER(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags))
TRANSFER(int, recvmmsg,
	(int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *time),
	(fd, messages, count, flags, time))
TRANSFER(ssize_t, send, (int fd, const void *from, size_t size, int flags), (fd, from, size, flags))
TRANSFER(ssize_t, sendto,
	(int fd, const void *from, size_t size, int flags, __CONST_SOCKADDR_ARG peer, socklen_t length),
	(fd, from, size, flags, peer, length))
TRANSFER(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags))
TRANSFER(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
	(fd, messages, count, flags))
TRANSFER(ssize_t, splice,
	(int from, off64_t *from_at, int to, off64_t *to_at, size_t size, unsigned flags),
	(from, from_at, to, to_at, size, flags))
TRANSFER(int, eventfd_read, (int fd, eventfd_t *value), (fd, value))
TRANSFER(int, connect, (int fd, __CONST_SOCKADDR_ARG peer, socklen_t length), (fd, peer, length))
TRANSFER(int, flock, (int fd, int operation), (fd, operation))
TRANSFER(int, msync, (void *address, size_t size, int flags), (address, size, flags))
TRANSFER(int, sync_file_range, (int fd, off64_t at, off64_t size, unsigned flags), (fd, at, size, flags))
TRANSFER(ssize_t, mq_receive, (mqd_t queue, char *to, size_t size, unsigned *priority),
	(queue, to, size, priority))
TRANSFER(ssize_t, mq_timedreceive,
	(mqd_t queue, char *to, size_t size, unsigned *priority, const struct timespec *time),
	(queue, to, size, priority, time))
TRANSFER(ssize_t, msgrcv, (int queue, void *to, size_t size, long type, int flags),
	(queue, to, size, type, flags))
TRANSFER(int, semop, (int set, struct sembuf *operations, size_t count), (set, operations, count))
TRANSFER(int, semtimedop,
	(int set, struct sembuf *operations, size_t count, const struct timespec *time),
	(set, operations, count, time))

POLL(poll, (struct pollfd *fds, nfds_t count, int ms), (fds, count, ms), timeout_of_ms(ms))
POLL_AS(poll, __poll_chk, (struct pollfd *fds, nfds_t count, int ms, size_t room),
	(fds, count, ms, room), timeout_of_ms(ms))
POLL(ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *time, const sigset_t *mask),
	(fds, count, time, mask), timeout_after(time))
POLL_AS(ppoll, __ppoll_chk,
	(struct pollfd *fds, nfds_t count, const struct timespec *time, const sigset_t *mask, size_t room),
	(fds, count, time, mask, room), timeout_after(time))
POLL(select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *time),
	(count, in, out, odd, time), timeout_of_timeval(time))
POLL(pselect,
	(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *time, const sigset_t *mask),
	(count, in, out, odd, time, mask), timeout_after(time))
POLL(epoll_wait, (int fd, struct epoll_event *events, int count, int ms), (fd, events, count, ms),
	timeout_of_ms(ms))
POLL(epoll_pwait, (int fd, struct epoll_event *events, int count, int ms, const sigset_t *mask),
	(fd, events, count, ms, mask), timeout_of_ms(ms))
/* A program that finds a function takes it to work, so we offer none that libc may lack. */
#if __GLIBC_PREREQ(2, 35)
POLL(epoll_pwait2,
	(int fd, struct epoll_event *events, int count, const struct timespec *time, const sigset_t *mask),
	(fd, events, count, time, mask), timeout_after(time))
#endif

BLOCKING(accept, (int fd, __SOCKADDR_ARG peer, socklen_t *length), (fd, peer, length))
BLOCKING(accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *length, int flags), (fd, peer, length, flags))
BLOCKING(fsync, (int fd), (fd))
BLOCKING(fdatasync, (int fd), (fd))
BLOCKING(pause, (void), ())
BLOCKING(sigsuspend, (const sigset_t *mask), (mask))
BLOCKING(sigwait, (const sigset_t *signals, int *signal), (signals, signal))
BLOCKING(sigwaitinfo, (const sigset_t *signals, siginfo_t *info), (signals, info))
POLL(sigtimedwait, (const sigset_t *signals, siginfo_t *info, const struct timespec *time),
	(signals, info, time), timeout_after(time))
BLOCKING(system, (const char *command), (command))
BLOCKING(pclose, (FILE *stream), (stream))

CHILD_WAIT(wait, (int *state), (state), 0, status)
CHILD_WAIT(waitpid, (pid_t pid, int *state, int options), (pid, state, options), options, status)
CHILD_WAIT(wait3, (int *state, int options, struct rusage *usage), (state, options, usage), options,
	status)
CHILD_WAIT(wait4, (pid_t pid, int *state, int options, struct rusage *usage),
	(pid, state, options, usage), options, status)
CHILD_WAIT(waitid, (idtype_t type, id_t id, siginfo_t *info, int options), (type, id, info, options),
	options, info ? info->si_pid : 0)
/* clang-format on */
