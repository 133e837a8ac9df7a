/*
 * The collector must be no child of the program, which may wait for all of its children. So we
 * clone a go-between with no exit signal, which wait() ignores, and that forks the collector.
 */
#include "launch.h"

#include "shared.h"
#include "symbol_lookup.h"
#include "system.h"
#include "text.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

static void close_from(int first)
{
	struct rlimit limit = {0};

	if (system_call(SYS_close_range, first, UINT32_MAX, 0) == 0)
		return;
	system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++)
		system_call(SYS_close, fd);
}

/* Where the library really is, through any symbolic link. */
static void find_own_folder(char *folder, size_t capacity)
{
	char link[32] = "/proc/self/fd/";
	long fd = system_call(SYS_openat, AT_FDCWD, symbol_lookup_own_path(), O_PATH | O_CLOEXEC);

	text_append_number(link, sizeof link, (uint64_t)fd);
	if (system_call(SYS_readlinkat, AT_FDCWD, link, folder, capacity - 1) <= 0)
		text_append(folder, capacity, symbol_lookup_own_path());
	char *slash = strrchr(folder, '/');
	*(slash ? slash + 1 : folder) = '\0';
}

static void drop_preloads(void)
{
	char **kept = environ;
	for (char **entry = environ; *entry; entry++)
		if (!text_after(*entry, "LD_PRELOAD="))
			*kept++ = *entry;
	*kept = NULL;
}

static _Noreturn void become_collector(int socket, long program_pid)
{
	/* In the build folder, in PREFIX/lib, and one folder below that. */
	static const char *const places[] = {"weft", "../bin/weft", "../../bin/weft"};
	static const char complaint[] =
		"weft: cannot run the weft command, which belongs beside "
		"libweft.so or in ../bin from there; the program runs unrecorded\n";
	static char folder[PATH_MAX], path[PATH_MAX];
	char pid[24] = "";
	const char *arguments[] = {"weft", "collect", pid, NULL};

	/* Out of reach of the terminal's Ctrl-C, and of a kill of the program's process group. */
	system_call(SYS_setsid);
	if (socket != LAUNCH_SOCKET_FD) {
		system_call(SYS_dup3, socket, LAUNCH_SOCKET_FD, 0);
		system_call(SYS_close, socket);
	}
	system_call(SYS_fcntl, LAUNCH_SOCKET_FD, F_SETFD, 0);
	close_from(LAUNCH_SOCKET_FD + 1);
	drop_preloads();
	text_append_number(pid, sizeof pid, (uint64_t)program_pid);
	find_own_folder(folder, sizeof folder);
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		*path = '\0';
		text_append(path, sizeof path, folder);
		text_append(path, sizeof path, places[i]);
		system_call(SYS_execve, path, arguments, environ);
	}
	system_call(SYS_write, STDERR_FILENO, complaint, sizeof complaint - 1);
	for (;;)
		system_call(SYS_exit_group, 127);
}

/* Passes on the result of a clone. */
static long complain_if_failed(long child)
{
	static const char complaint[] = "weft: cannot start a process for the collector; raise "
					"`ulimit -u`. The program runs unrecorded\n";

	if (child < 0)
		system_call(SYS_write, STDERR_FILENO, complaint, sizeof complaint - 1);
	return child;
}

/*
 * On a machine where nobody uses perf, opening an event first waits for an RCU grace period. That
 * may as well pass while the collector is being loaded.
 */
static void warm_up_perf(void)
{
	struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = 1};

	if (system_call(SYS_prctl, PR_GET_SECCOMP) == 0)
		system_call(SYS_perf_event_open, &dummy, 0, -1, -1, 0);
}

static _Noreturn void go_between(const int sockets[2], long program_pid, bool stay)
{
	system_call(SYS_close, sockets[0]);
	if (complain_if_failed(system_call(SYS_clone, SIGCHLD)) == 0)
		become_collector(sockets[1], program_pid);
	warm_up_perf();
	if (stay) {
		close_from(0);
		system_call(SYS_wait4, -1, NULL, 0, NULL);
	}
	for (;;)
		system_call(SYS_exit_group, 0);
}

int launch_collector(void)
{
	uint64_t all_signals = UINT64_MAX, old_signals = 0;
	long pid = system_call(SYS_getpid);
	int sockets[2] = {-1, -1}, is_subreaper = 0;

	if (system_call(SYS_socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
		return -1;
	/* An orphan would come back to these as a child, so there the go-between stays on. */
	system_call(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
	bool stay = pid == 1 || is_subreaper;

	/* The program's handlers must not run in the copies. */
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &old_signals, 8);
	long child = complain_if_failed(system_call(SYS_clone, 0));
	if (child == 0)
		go_between(sockets, pid, stay);
	if (child > 0 && !stay)
		system_call(SYS_wait4, child, NULL, __WCLONE, NULL);
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, &old_signals, NULL, 8);
	system_call(SYS_close, sockets[1]);
	return sockets[0];
}
