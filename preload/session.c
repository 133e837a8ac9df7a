#include "session.h"

#include "launch.h"
#include "shared.h"
#include "system.h"
#include "text.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* SESSION_VARIABLE "=...", once we have started a recording. */
static char own_setting[sizeof SESSION_VARIABLE + SESSION_MAX_LENGTH];

/* Not getenv: a shell defines its own, which does not work yet. */
static char **find_variable(const char *name)
{
	for (char **entry = environ; entry && *entry; entry++) {
		const char *rest = text_after(*entry, name);
		if (rest && *rest == '=')
			return entry;
	}
	return NULL;
}

static const char *variable(const char *name)
{
	char **entry = find_variable(name);
	return entry ? *entry + strlen(name) + 1 : "";
}

/* The collector answers with the session's name and, beside it, the memfd. Closes the socket. */
static int receive_session(int socket, char *session, size_t capacity)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {0};
	struct iovec text = {session, capacity - 1};
	struct msghdr message = {.msg_iov = &text,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof control};
	long length;
	int fd = -1;

	do
		length = system_call(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC);
	while (length == -EINTR);
	if (length > 0 && message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
	system_call(SYS_close, socket);
	return fd;
}

static bool is_trusted_user(uid_t uid)
{
	return uid == 0 || uid == (uid_t)system_call(SYS_geteuid);
}

/* The quick way, which needs nothing from the collector. */
static int join_through_proc(const char *session, const char *name)
{
	char path[SESSION_MAX_LENGTH + 16] = "/proc/", target[SESSION_MAX_LENGTH + 32] = "";
	const char *number = session + strcspn(session, ":") + 1;
	struct stat status = {0};

	text_append_part(path, sizeof path, session, strcspn(session, "-"));
	text_append(path, sizeof path, "/fd/");
	text_append_part(path, sizeof path, number, strcspn(number, ":"));
	/* The pid may be another process's by now. */
	system_call(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
	if (!strstr(target, name) || system_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) < 0 ||
	    !is_trusted_user(status.st_uid))
		return -1;
	return (int)system_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
}

/* Still works after setuid, or in a new user, pid or mount namespace. */
static int join_through_socket(const char *name)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct timeval patience = {.tv_sec = 2};
	struct ucred peer = {.uid = (uid_t)-1};
	socklen_t peer_size = sizeof peer;
	char reply[SESSION_MAX_LENGTH];
	int socket = (int)system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (socket < 0)
		return -1;
	text_append(address.sun_path + 1, sizeof address.sun_path - 1, name);
	system_call(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
	system_call(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
	system_call(SYS_connect, socket, &address,
		    offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1));
	system_call(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size);
	/* Anyone can take the name of a collector that has ended. */
	if (!is_trusted_user(peer.uid) ||
	    system_call(SYS_sendto, socket, "J", 1, MSG_NOSIGNAL) != 1) {
		system_call(SYS_close, socket);
		return -1;
	}
	return receive_session(socket, reply, sizeof reply);
}

static int join(const char *session)
{
	char name[SESSION_MAX_LENGTH] = SESSION_PREFIX;
	text_append_part(name, sizeof name, session, strcspn(session, ":"));
	int fd = join_through_proc(session, name);
	return fd >= 0 ? fd : join_through_socket(name);
}

static const char *own_rank(void)
{
	static const char *const names[] = {RANK_VARIABLES};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (*variable(names[i]))
			return variable(names[i]);
	return "";
}

/* Tells the launcher's recording that a rank has left it. */
static void depart(int fd)
{
	uint32_t departed = RANKS_DEPARTED;
	system_call(SYS_pwrite64, fd, &departed, sizeof departed,
		    offsetof(struct shared_header, ranks_departed));
	system_call(SYS_close, fd);
}

int session_open(void)
{
	const char *session = variable(SESSION_VARIABLE), *output = variable("WEFT_OUTPUT");
	const char *session_rank = strrchr(session, ':');

	if (session_rank) {
		/* mpirun and srun are preloaded too, yet each rank wants a file of its own. */
		bool is_new_rank = *own_rank() && strcmp(own_rank(), session_rank + 1) != 0;
		int fd = join(session);
		if (!is_new_rank || (fd >= 0 && *output && !strstr(output, "%r")))
			return fd;
		if (fd >= 0)
			depart(fd);
	}

	int socket = launch_collector();
	if (socket < 0)
		return -1;
	text_append(own_setting, sizeof own_setting, SESSION_VARIABLE "=");
	return receive_session(socket, own_setting + sizeof SESSION_VARIABLE, SESSION_MAX_LENGTH);
}

void session_export(bool has_auxiliary_vector)
{
	char **existing = find_variable(SESSION_VARIABLE);
	size_t count = 0;

	if (!*own_setting)
		return;
	if (existing) {
		*existing = own_setting;
		return;
	}
	/* Not setenv: it allocates, and a shell defines its own. */
	while (environ && environ[count])
		count++;
	/* Some programs find the kernel's pairs by walking past the end of the environment. */
	size_t words = 0;
	while (has_auxiliary_vector && environ && environ[count + 1 + words])
		words += 2;
	char **longer = map_private((count + 2 + words + 2) * sizeof *longer);
	if (!longer)
		return;
	for (size_t i = 0; i < count; i++)
		longer[i] = environ[i];
	longer[count] = own_setting;
	for (size_t i = 0; i < words; i++)
		longer[count + 2 + i] = environ[count + 1 + i];
	environ = longer;
}
