/*
 * The table is only changed by a thread that is being recorded. A child of vfork is not, so what it
 * does to its own descriptors leaves its parent's table alone.
 */
#include "endpoints.h"

#include "budget.h"
#include "log.h"
#include "sandbox.h"
#include "stack.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	CLOSE_RANGE_ON_EXEC = 1 << 2,
	PLAIN_DETAIL_WORDS = offsetof(struct endpoint_details, own) / 8,
};

_Atomic uint64_t endpoint_ids[ENDPOINT_MAX_FD];
static _Atomic uint32_t last_serial;
static _Atomic int highest_fd;

static uint64_t kind_bits(enum endpoint_kind kind)
{
	return (uint64_t)kind << ENDPOINT_KIND_SHIFT;
}

static uint64_t made_up_id(enum endpoint_kind kind)
{
	/* Relaxed: it only has to be unique. */
	uint32_t serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed);
	return kind_bits(kind) | ENDPOINT_SERIAL |
	       (((uint64_t)recording.image << 32 | serial) & (ENDPOINT_SERIAL - 1));
}

/* The low half of a socket's id is its inode, by which the collector can ask for its peer. */
static uint64_t id_of_inode(enum endpoint_kind kind, const struct stat *status)
{
	return kind_bits(kind) | ((status->st_ino ^ status->st_dev << 36) & (ENDPOINT_SERIAL - 1));
}

/* Under a seccomp filter we ask nothing. An id that is made up still serves until an exec. */
static uint64_t id_of_new(int fd, enum endpoint_kind kind)
{
	struct stat status = {0};

	if ((kind != ENDPOINT_PIPE && kind != ENDPOINT_SOCKET) || recording.sandboxed ||
	    system_call(SYS_fstat, fd, &status) < 0)
		return made_up_id(kind);
	return id_of_inode(kind, &status);
}

static uint64_t known_id(int fd)
{
	/* Acquire: see endpoint_of(). */
	return (unsigned)fd < ENDPOINT_MAX_FD
		       ? atomic_load_explicit(&endpoint_ids[fd], memory_order_acquire)
		       : 0;
}

static void remember(int fd, uint64_t id)
{
	if ((unsigned)fd >= ENDPOINT_MAX_FD)
		return;
	/* Relaxed: a bound for a search, which the program itself orders after the opening. */
	int highest = atomic_load_explicit(&highest_fd, memory_order_relaxed);
	while (highest < fd && !atomic_compare_exchange_weak(&highest_fd, &highest, fd))
		continue;
	/* Release: the record that describes it has been stamped. */
	atomic_store_explicit(&endpoint_ids[fd], id, memory_order_release);
}

static void describe(struct thread *self, uint64_t id, enum endpoint_origin origin,
		     const struct endpoint_details *details, const struct unwind_frame *caller)
{
	uint64_t now = ticks_now(), words[sizeof *details / 8];
	bool is_named_by_site = !details->own.family && !details->remote.family;

	memcpy(words, details, sizeof words);
	log_with_stack(self,
		       (struct record){.kind = RECORD_ENDPOINT,
				       .call = (uint8_t)origin,
				       .time = now,
				       .object = id},
		       words, is_named_by_site ? PLAIN_DETAIL_WORDS : COUNT_OF(words), caller,
		       is_named_by_site && budget_allows_free_stack(self, now) ? EFFORT_FULL
									       : EFFORT_SITE);
}

static uint64_t pipe_capacity(int fd)
{
	long bytes = recording.sandboxed ? 0 : system_call(SYS_fcntl, fd, F_GETPIPE_SZ);
	return bytes > 0 ? (uint64_t)bytes : 0;
}

static bool may_query_sockets(void)
{
	return recording.settings.may_query_sockets && !recording.sandboxed;
}

static bool read_address(long number, int fd, union endpoint_address *address)
{
	socklen_t length = sizeof *address;
	return may_query_sockets() && system_call(number, fd, address, &length) == 0;
}

static bool read_option(int fd, int option, void *value, socklen_t length)
{
	return may_query_sockets() &&
	       system_call(SYS_getsockopt, fd, SOL_SOCKET, option, value, &length) == 0;
}

static uint64_t identify(int fd, struct endpoint_details *details, enum endpoint_origin *origin)
{
	struct stat status = {0};
	int listens = 0;

	if (system_call(SYS_fstat, fd, &status) < 0)
		return 0;
	switch (status.st_mode & S_IFMT) {
	case S_IFIFO:
		details->capacity = pipe_capacity(fd);
		return id_of_inode(ENDPOINT_PIPE, &status) |
		       ((system_call(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY
				? 0
				: ENDPOINT_WRITE_END);
	case S_IFSOCK:
		read_address(SYS_getsockname, fd, &details->own);
		if (!read_address(SYS_getpeername, fd, &details->remote) &&
		    read_option(fd, SO_ACCEPTCONN, &listens, sizeof listens) && listens)
			*origin = ENDPOINT_LISTENING;
		return id_of_inode(ENDPOINT_SOCKET, &status);
	case S_IFCHR:
		return kind_bits(ENDPOINT_TERMINAL);
	case 0:
		return made_up_id(ENDPOINT_OTHER);
	default:
		return kind_bits(ENDPOINT_FILE);
	}
}

uint64_t endpoint_identify(int fd, const struct unwind_frame *caller)
{
	struct thread *self = recording.sandboxed ? NULL : thread_enter_at(GROUP_IO, caller->sp);
	struct endpoint_details details = {0};
	enum endpoint_origin origin = ENDPOINT_FOUND;

	if (!self)
		return 0;
	uint64_t id = identify(fd, &details, &origin);
	if (endpoint_carries_data(id))
		describe(self, id, origin, &details, caller);
	remember(fd, id);
	thread_leave(self);
	return id;
}

uint64_t endpoint_created(int fd, enum endpoint_kind kind, const struct unwind_frame *caller)
{
	struct thread *self = fd < 0 ? NULL : thread_enter_at(GROUP_IO, caller->sp);

	if (!self)
		return 0;
	uint64_t id = made_up_id(kind);
	if (kind != ENDPOINT_OTHER)
		describe(self, id, ENDPOINT_CREATED, &(struct endpoint_details){0}, caller);
	remember(fd, id);
	thread_leave(self);
	return id;
}

void endpoint_pair_created(const int fds[2], enum endpoint_kind kind,
			   const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_at(GROUP_IO, caller->sp);
	struct endpoint_details details = {0};

	if (!self)
		return;
	uint64_t id = id_of_new(fds[0], kind), other = id | ENDPOINT_WRITE_END;
	if (kind == ENDPOINT_PIPE)
		details.capacity = pipe_capacity(fds[0]);
	else
		details.peer = other = id_of_new(fds[1], kind);
	describe(self, id, ENDPOINT_CREATED, &details, caller);
	remember(fds[0], id);
	remember(fds[1], other);
	thread_leave(self);
}

/* A bad pointer is left for the call to find. */
static void copy_address(union endpoint_address *to, const char *from, size_t length)
{
	length = length < sizeof *to ? length : sizeof *to;
	if (length >= sizeof to->family &&
	    (stack_contains((uintptr_t)from) ||
	     (sandbox_may_read(from) && (length <= 8 || sandbox_may_read(from + length - 8)))))
		memcpy(to, from, length);
}

uint64_t endpoint_socket_changed(int fd, enum endpoint_origin origin, const void *asked_for,
				 socklen_t length, const struct unwind_frame *caller)
{
	struct thread *self = fd < 0 ? NULL : thread_enter_at(GROUP_IO, caller->sp);
	struct endpoint_details details = {.client_pid = recording.pid};
	struct ucred client = {0};

	if (!self)
		return 0;
	bool is_outcome = origin == ENDPOINT_CONNECTED || origin == ENDPOINT_REFUSED;
	uint64_t id = is_outcome && known_id(fd) ? known_id(fd) : id_of_new(fd, ENDPOINT_SOCKET);
	bool has_peer = origin == ENDPOINT_ACCEPTED || origin == ENDPOINT_CONNECTED;

	if (has_peer || origin == ENDPOINT_LISTENING)
		read_address(SYS_getsockname, fd, &details.own);
	if (!(has_peer && read_address(SYS_getpeername, fd, &details.remote)) && asked_for)
		copy_address(&details.remote, asked_for, length);
	if (origin == ENDPOINT_ACCEPTED && details.own.family == AF_UNIX) {
		read_option(fd, SO_PEERCRED, &client, sizeof client);
		details.client_pid = (uint64_t)client.pid;
	}
	describe(self, id, origin, &details, caller);
	remember(fd, id);
	thread_leave(self);
	return id;
}

void endpoint_duplicated(int fd, int copy)
{
	if (copy >= 0 && thread_current(GROUP_IO))
		remember(copy, known_id(fd));
}

uint64_t endpoint_closing(int fd, const struct unwind_frame *caller)
{
	if (!group_is_on(GROUP_IO) || fd < 0)
		return 0;
	/* A standard stream is worth a look even if unused: its reader waits for this. */
	uint64_t id = fd == STDOUT_FILENO ? endpoint_of(fd, caller) : known_id(fd);

	if (!id || !thread_current(GROUP_IO))
		return 0;
	remember(fd, 0);
	endpoint_log_transfer(CALL_none, id, ACTION_CLOSE, 0, caller);
	return id;
}

void endpoint_closed(int fd, uint64_t id)
{
	if (id)
		atomic_compare_exchange_strong(&endpoint_ids[fd], &id, 0);
}

void endpoints_closing_range(unsigned first, unsigned last, unsigned flags,
			     const struct unwind_frame *caller)
{
	/* Relaxed: see remember(). */
	unsigned highest = (unsigned)atomic_load_explicit(&highest_fd, memory_order_relaxed);

	for (unsigned fd = first; !(flags & CLOSE_RANGE_ON_EXEC) && fd <= last && fd <= highest;
	     fd++)
		endpoint_closing((int)fd, caller);
}

HOT void endpoint_write_transfer(struct thread *self, enum call call, uint64_t id,
				 enum transfer_action action, uint64_t amount, uint64_t time,
				 const struct unwind_frame *caller)
{
	struct record header = {.kind = RECORD_TRANSFER,
				.call = (uint8_t)call,
				.flags = (uint8_t)action,
				.time = time,
				.object = id};

	if (likely(caller))
		log_with_stack(self, header, &amount, 1, caller,
			       unlikely(budget_allows_free_stack(self, time)) ? EFFORT_LIGHT
									      : EFFORT_SITE);
	else
		log_inline(self, header, &amount, 1, RECORD_STACK_NONE, 0);
}

HOT void endpoint_log_transfer(enum call call, uint64_t id, enum transfer_action action,
			       uint64_t amount, const struct unwind_frame *caller)
{
	struct thread *self =
		endpoint_carries_data(id) ? thread_enter_at(GROUP_IO, caller->sp) : NULL;

	if (!self)
		return;
	endpoint_write_transfer(self, call, id, action, amount, ticks_now(), caller);
	thread_leave(self);
}
