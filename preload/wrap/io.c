/* Calls that move data, or wait for a device. No data is looked at, only how much of it there is.
 */
#include "endpoints.h"
#include "io_wait.h"
#include "real.h"
#include "stack.h"
#include "wait.h"

#include <aio.h>
#include <fcntl.h>
#include <mqueue.h>
#include <netdb.h>
#include <stdarg.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

/*
 * For calls that seldom block. The last arguments fill in a struct io_call, and `moved` may use
 * that, as `io`, and `status`, the real call's result. `name` may be another form of the call:
 * fortified, or 64-bit. A receive that cannot block needs no beginning.
 */
#define IO_AS(which, type, name, parameters, arguments, moved, ...)                                \
	EXPORT HOT type name parameters;                                                           \
	type name parameters                                                                       \
	{                                                                                          \
		__typeof__(name) *real = REAL(name);                                               \
		if (!recording_wants(GROUP_IO))                                                    \
			return real arguments;                                                     \
		const struct io_call io = {.call = CALL_##which, __VA_ARGS__};                     \
		if (io.never_blocks && !io.sends) {                                                \
			type status = real arguments;                                              \
			int64_t amount = status < 0 ? NO_TRANSFER : (moved);                       \
			if (amount != NO_TRANSFER)                                                 \
				endpoint_log_transfer(io.call, io.endpoint, ACTION_RECEIVE,        \
						      (uint64_t)amount, CALLER);                   \
			return status;                                                             \
		}                                                                                  \
		uint32_t ticket = wait_begin_io(&io, CALLER);                                      \
		type status = real arguments;                                                      \
		wait_end_io(ticket, &io, result_of_status(status),                                 \
			    status < 0 ? NO_TRANSFER : (moved));                                   \
		return status;                                                                     \
	}

#define RECEIVES(call, type, name, parameters, arguments, flags, moved)                            \
	IO_AS(call, type, name, parameters, arguments, (flags)&MSG_PEEK ? NO_TRANSFER : (moved),   \
	      .endpoint = endpoint_of(fd, CALLER), .never_blocks = (flags)&MSG_DONTWAIT)
#define SENDS(call, type, name, parameters, arguments, flags, size, moved)                         \
	IO_AS(call, type, name, parameters, arguments, moved, .sends = true,                       \
	      .endpoint = endpoint_of(fd, CALLER), .never_blocks = (flags)&MSG_DONTWAIT,           \
	      .offered = is_eventfd(fd, CALLER) ? 0 : (size))
#define UNPAIRED_AS(call, type, name, parameters, arguments)                                       \
	IO_AS(call, type, name, parameters, arguments, NO_TRANSFER)
#define UNPAIRED(type, name, ...) UNPAIRED_AS(name, type, name, __VA_ARGS__)

#define BLOCKING(name, parameters, arguments)                                                      \
	EXPORT int name parameters                                                                 \
	{                                                                                          \
		uint32_t ticket = wait_begin(CALL_##name, (struct wait_details){0}, CALLER);       \
		int status = REAL(name) arguments;                                                 \
		wait_end(ticket, result_of_status(status));                                        \
		return status;                                                                     \
	}

static bool is_eventfd(int fd, const struct unwind_frame *caller)
{
	return endpoint_kind(endpoint_of(fd, caller)) == ENDPOINT_EVENTFD;
}

/* An eventfd moves a count, not its eight bytes. Some programs use huge ones as flags. */
static int64_t count_of(uint64_t count)
{
	return count > INT32_MAX ? INT32_MAX : (int64_t)count;
}

/* Reading nothing into no room is not the end of the file. */
static int64_t amount_of(const struct io_call *io, const void *buffer, size_t size, ssize_t status)
{
	uint64_t count;

	if (endpoint_kind(io->endpoint) != ENDPOINT_EVENTFD || status != sizeof count)
		return size ? status : NO_TRANSFER;
	__builtin_memcpy(&count, buffer, sizeof count);
	return count_of(count);
}

/* 0 unless it can be read without asking the kernel: a bad pointer is for the call to find. */
static uint64_t size_of_parts(const struct iovec *parts, size_t count)
{
	uint64_t size = 0;

	if (count > IOV_MAX || !stack_contains((uintptr_t)parts) ||
	    (uintptr_t)parts < (uintptr_t)__builtin_frame_address(0) ||
	    !stack_contains((uintptr_t)(parts + count)))
		return 0;
	for (size_t i = 0; i < count; i++)
		size += parts[i].iov_len;
	return size;
}

static int64_t size_of_messages(const struct mmsghdr *messages, int count)
{
	int64_t size = 0;

	for (int i = 0; i < count; i++)
		size += messages[i].msg_len;
	return size;
}

#define BUFFER amount_of(&io, buffer, size, status)

/* clang-format off */
RECEIVES(read, ssize_t, read, (int fd, void *buffer, size_t size), (fd, buffer, size), 0, BUFFER)
RECEIVES(read, ssize_t, __read_chk, (int fd, void *buffer, size_t size, size_t room),
	(fd, buffer, size, room), 0, BUFFER)
RECEIVES(readv, ssize_t, readv, (int fd, const struct iovec *parts, int count), (fd, parts, count),
	0, status)
RECEIVES(recv, ssize_t, recv, (int fd, void *buffer, size_t size, int flags),
	(fd, buffer, size, flags), flags, BUFFER)
RECEIVES(recv, ssize_t, __recv_chk, (int fd, void *buffer, size_t size, size_t room, int flags),
	(fd, buffer, size, room, flags), flags, BUFFER)
RECEIVES(recvfrom, ssize_t, recvfrom,
	(int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length),
	(fd, buffer, size, flags, peer, length), flags, BUFFER)
RECEIVES(recvfrom, ssize_t, __recvfrom_chk,
	(int fd, void *buffer, size_t size, size_t room, int flags, __SOCKADDR_ARG peer, socklen_t *length),
	(fd, buffer, size, room, flags, peer, length), flags, BUFFER)
RECEIVES(recvmsg, ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags),
	flags, status)
RECEIVES(recvmmsg, int, recvmmsg,
	(int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *time),
	(fd, messages, count, flags, time), flags, size_of_messages(messages, status))
RECEIVES(eventfd_read, int, eventfd_read, (int fd, eventfd_t *value), (fd, value), 0, count_of(*value))

SENDS(write, ssize_t, write, (int fd, const void *buffer, size_t size), (fd, buffer, size), 0, size,
	BUFFER)
SENDS(writev, ssize_t, writev, (int fd, const struct iovec *parts, int count), (fd, parts, count), 0,
	size_of_parts(parts, (size_t)count), status)
SENDS(send, ssize_t, send, (int fd, const void *buffer, size_t size, int flags),
	(fd, buffer, size, flags), flags, size, status)
SENDS(sendto, ssize_t, sendto,
	(int fd, const void *buffer, size_t size, int flags, __CONST_SOCKADDR_ARG peer, socklen_t length),
	(fd, buffer, size, flags, peer, length), flags, size, status)
SENDS(sendmsg, ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags),
	(fd, message, flags), flags, 0, status)
SENDS(sendmmsg, int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
	(fd, messages, count, flags), flags, 0, size_of_messages(messages, status))
IO_AS(eventfd_write, int, eventfd_write, (int fd, eventfd_t value), (fd, value), count_of(value),
	.sends = true, .endpoint = endpoint_of(fd, CALLER), .offered = (uint64_t)count_of(value))

#define POSITIONED(suffix) \
	UNPAIRED_AS(pread, ssize_t, pread##suffix, (int fd, void *to, size_t size, off_t at), \
		(fd, to, size, at)) \
	UNPAIRED_AS(pread, ssize_t, __pread##suffix##_chk, \
		(int fd, void *to, size_t size, off_t at, size_t room), (fd, to, size, at, room)) \
	UNPAIRED_AS(pwrite, ssize_t, pwrite##suffix, \
		(int fd, const void *from, size_t size, off_t at), (fd, from, size, at)) \
	UNPAIRED_AS(preadv, ssize_t, preadv##suffix, \
		(int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at)) \
	UNPAIRED_AS(pwritev, ssize_t, pwritev##suffix, \
		(int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at)) \
	SENDS(sendfile, ssize_t, sendfile##suffix, (int fd, int from, off_t *at, size_t size), \
		(fd, from, at, size), 0, 0, status)
POSITIONED()
POSITIONED(64)

#define WITH_FLAGS(read_name, write_name) \
	RECEIVES(preadv2, ssize_t, read_name, \
		(int fd, const struct iovec *parts, int count, off_t at, int flags), \
		(fd, parts, count, at, flags), 0, status) \
	SENDS(pwritev2, ssize_t, write_name, \
		(int fd, const struct iovec *parts, int count, off_t at, int flags), \
		(fd, parts, count, at, flags), 0, size_of_parts(parts, (size_t)count), status)
WITH_FLAGS(preadv2, pwritev2)
WITH_FLAGS(preadv64v2, pwritev64v2)

UNPAIRED(int, flock, (int fd, int operation), (fd, operation))
UNPAIRED(int, msync, (void *address, size_t size, int flags), (address, size, flags))
UNPAIRED(int, sync_file_range, (int fd, off64_t at, off64_t size, unsigned flags), (fd, at, size, flags))
UNPAIRED(ssize_t, mq_receive, (mqd_t queue, char *to, size_t size, unsigned *priority),
	(queue, to, size, priority))
UNPAIRED(ssize_t, mq_timedreceive,
	(mqd_t queue, char *to, size_t size, unsigned *priority, const struct timespec *time),
	(queue, to, size, priority, time))
UNPAIRED(ssize_t, msgrcv, (int queue, void *to, size_t size, long type, int flags),
	(queue, to, size, type, flags))
UNPAIRED(int, semop, (int set, struct sembuf *operations, size_t count), (set, operations, count))
UNPAIRED(int, semtimedop,
	(int set, struct sembuf *operations, size_t count, const struct timespec *time),
	(set, operations, count, time))

UNPAIRED(int, msgsnd, (int queue, const void *from, size_t size, int flags), (queue, from, size, flags))
UNPAIRED(int, mq_send, (mqd_t queue, const char *from, size_t size, unsigned priority),
	(queue, from, size, priority))
UNPAIRED(int, mq_timedsend,
	(mqd_t queue, const char *from, size_t size, unsigned priority, const struct timespec *time),
	(queue, from, size, priority, time))
UNPAIRED(ssize_t, copy_file_range,
	(int from, off64_t *from_at, int to, off64_t *to_at, size_t size, unsigned flags),
	(from, from_at, to, to_at, size, flags))
UNPAIRED(int, lockf, (int fd, int command, off_t size), (fd, command, size))
UNPAIRED_AS(lockf, int, lockf64, (int fd, int command, off64_t size), (fd, command, size))
UNPAIRED(int, aio_suspend, (const struct aiocb *const list[], int count, const struct timespec *time),
	(list, count, time))
UNPAIRED_AS(aio_suspend, int, aio_suspend64,
	(const struct aiocb64 *const list[], int count, const struct timespec *time), (list, count, time))
UNPAIRED(int, getaddrinfo,
	(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found),
	(name, service, hints, found))
BLOCKING(syncfs, (int fd), (fd))
BLOCKING(fsync, (int fd), (fd))
BLOCKING(fdatasync, (int fd), (fd))
/* clang-format on */

/* Between two channels, it is taken to wait for data rather than for room. */
EXPORT ssize_t splice(int from, off64_t *from_at, int to, off64_t *to_at, size_t size,
		      unsigned flags)
{
	__typeof__(splice) *real = REAL(splice);

	if (!group_is_on(GROUP_IO))
		return real(from, from_at, to, to_at, size, flags);
	uint64_t source = endpoint_of(from, CALLER), target = endpoint_of(to, CALLER);
	bool sends = !endpoint_carries_data(source);
	struct io_call io = {
		.call = CALL_splice, .sends = sends, .endpoint = sends ? target : source};
	uint32_t ticket = wait_begin_io(&io, CALLER);
	ssize_t status = real(from, from_at, to, to_at, size, flags);

	wait_end_io(ticket, &io, result_of_status(status), size ? status : NO_TRANSFER);
	if (!sends && status > 0)
		endpoint_log_transfer(CALL_splice, target, ACTION_SEND, (uint64_t)status, CALLER);
	return status;
}

/* It blocks on a FIFO until the other end is opened. A mode that was not given is passed unread. */
#define OPENS(name, arguments, ...)                                                                \
	EXPORT int name(__VA_ARGS__, int flags, ...)                                               \
	{                                                                                          \
		const struct io_call io = {.call = CALL_open};                                     \
		va_list rest;                                                                      \
		va_start(rest, flags);                                                             \
		mode_t mode = va_arg(rest, mode_t);                                                \
		va_end(rest);                                                                      \
		uint32_t ticket = wait_begin_io(&io, CALLER);                                      \
		int fd = REAL(name) arguments;                                                     \
		wait_end_io(ticket, &io, result_of_status(fd), NO_TRANSFER);                       \
		return fd;                                                                         \
	}
OPENS(open, (path, flags, mode), const char *path)
OPENS(open64, (path, flags, mode), const char *path)
OPENS(openat, (folder, path, flags, mode), int folder, const char *path)
OPENS(openat64, (folder, path, flags, mode), int folder, const char *path)
