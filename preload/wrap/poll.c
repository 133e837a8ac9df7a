/* Calls that wait for any of several descriptors. The end of the wait says which became ready. */
#include "endpoints.h"
#include "interruption.h"
#include "log.h"
#include "real.h"
#include "sandbox.h"
#include "stack.h"
#include "wait.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

struct ready_list {
	uint64_t arguments[END_ARGUMENT_MAX];
	size_t count;
};

/*
 * A timeout at its shortest, 1, means that it is not there to wait. `list_ready` is a statement
 * that fills in `ready`, and may use `status`, the real call's result.
 */
#define POLL_AS(call, name, parameters, passed, timeout, mask, list_ready)                         \
	EXPORT HOT int name parameters;                                                            \
	int name parameters                                                                        \
	{                                                                                          \
		__typeof__(name) *real = REAL(name);                                               \
		uint64_t timeout_ns = recording_wants(GROUP_IO) ? (timeout) : 1;                   \
		if (timeout_ns == 1)                                                               \
			return UNDER_MASK(mask, real passed);                                      \
		uint32_t ticket = wait_begin(                                                      \
			CALL_##call, (struct wait_details){.timeout_ns = timeout_ns}, CALLER);     \
		int status = UNDER_MASK(mask, real passed);                                        \
		struct ready_list ready = {0};                                                     \
		if (status > 0 && ticket)                                                          \
			list_ready;                                                                \
		wait_end_because(ticket,                                                           \
				 status == 0 ? RESULT_TIMED_OUT : result_of_status(status),        \
				 ready.arguments, ready.count ? END_READY + ready.count : 0);      \
		return status;                                                                     \
	}
#define POLL(name, ...) POLL_AS(name, name, __VA_ARGS__)

#define POLLED list_polled(&ready, fds, count, CALLER)
#define SELECTED list_selected(&ready, count, in, out, CALLER)
#define EPOLLED list_events(&ready, fd, events, status, CALLER)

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

static bool has_room(const struct ready_list *ready)
{
	return END_READY + ready->count < END_ARGUMENT_MAX;
}

/* `events` are poll's flags. epoll's have the same values. */
static void add_ready(struct ready_list *ready, uint64_t which, uint32_t events)
{
	bool has_ended = events & (POLLHUP | POLLRDHUP);
	bool for_room = events & POLLOUT && !(events & POLLIN) && !has_ended;
	uint64_t readiness = has_ended         ? READY_AT_END
			     : events & POLLIN ? READY_WITH_DATA
					       : READY_SOMEHOW;

	ready->arguments[END_VALUE] |= readiness << 2 * ready->count;
	ready->arguments[END_FOR_ROOM] |= (uint64_t)for_room << ready->count;
	ready->arguments[END_READY + ready->count++] = which;
}

static void list_polled(struct ready_list *ready, const struct pollfd *fds, nfds_t count,
			const struct unwind_frame *caller)
{
	for (nfds_t i = 0; i < count && has_room(ready); i++)
		if (fds[i].revents)
			add_ready(ready, endpoint_of(fds[i].fd, caller), (uint16_t)fds[i].revents);
}

/*
 * The count may be far beyond the size of the sets: the kernel stops at the end of its own table.
 * So we look no further than the usual size.
 */
static void list_selected(struct ready_list *ready, int count, const fd_set *in, const fd_set *out,
			  const struct unwind_frame *caller)
{
	for (int fd = 0; fd < count && fd < FD_SETSIZE && has_room(ready); fd++) {
		bool has_data = in && FD_ISSET(fd, in);
		if (has_data || (out && FD_ISSET(fd, out)))
			add_ready(ready, endpoint_of(fd, caller), has_data ? 0 : POLLOUT);
	}
}

static void list_events(struct ready_list *ready, int epoll, const struct epoll_event *events,
			int count, const struct unwind_frame *caller)
{
	ready->arguments[END_EPOLL] = endpoint_of(epoll, caller);
	for (int i = 0; ready->arguments[END_EPOLL] && i < count && has_room(ready); i++)
		add_ready(ready, events[i].data.u64, events[i].events);
}

/* clang-format off */
POLL(poll, (struct pollfd *fds, nfds_t count, int ms), (fds, count, ms),
	timeout_of_ms(ms), NULL, POLLED)
POLL_AS(poll, __poll_chk, (struct pollfd *fds, nfds_t count, int ms, size_t room),
	(fds, count, ms, room), timeout_of_ms(ms), NULL, POLLED)
POLL(ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *time, const sigset_t *mask),
	(fds, count, time, mask), timeout_after(time), mask, POLLED)
POLL_AS(ppoll, __ppoll_chk,
	(struct pollfd *fds, nfds_t count, const struct timespec *time, const sigset_t *mask, size_t room),
	(fds, count, time, mask, room), timeout_after(time), mask, POLLED)
POLL(select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *time),
	(count, in, out, odd, time), timeout_of_timeval(time), NULL, SELECTED)
POLL(pselect,
	(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *time, const sigset_t *mask),
	(count, in, out, odd, time, mask), timeout_after(time), mask, SELECTED)
POLL(epoll_wait, (int fd, struct epoll_event *events, int count, int ms), (fd, events, count, ms),
	timeout_of_ms(ms), NULL, EPOLLED)
POLL(epoll_pwait, (int fd, struct epoll_event *events, int count, int ms, const sigset_t *mask),
	(fd, events, count, ms, mask), timeout_of_ms(ms), mask, EPOLLED)
/* A program that finds a function takes it to work, so we offer none that libc may lack. */
#if __GLIBC_PREREQ(2, 35)
POLL(epoll_pwait2,
	(int fd, struct epoll_event *events, int count, const struct timespec *time, const sigset_t *mask),
	(fd, events, count, time, mask), timeout_after(time), mask, EPOLLED)
#endif
/* clang-format on */

/* An event comes back with the program's own data in place of the descriptor. */
static void log_watch(int epoll, int fd, uint64_t data, const struct unwind_frame *caller)
{
	uint64_t arguments[] = {endpoint_of(epoll, caller), data}, id = endpoint_of(fd, caller);
	struct thread *self = thread_enter_at(GROUP_IO, caller->sp);

	if (!self)
		return;
	log_arguments(
		self,
		(struct record){.kind = RECORD_EPOLL_WATCH, .time = ticks_now(), .object = id},
		arguments, COUNT_OF(arguments));
	thread_leave(self);
}

/*
 * Logged first where the event can be read safely: the thread that waits may be back before we are,
 * and may even have freed the event.
 */
EXPORT int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event)
{
	if (group_is_on(GROUP_IO) && operation != EPOLL_CTL_DEL && event &&
	    (stack_contains((uintptr_t)event) || sandbox_may_read(&event->data)))
		log_watch(epoll, fd, event->data.u64, CALLER);
	return REAL(epoll_ctl)(epoll, operation, fd, event);
}
