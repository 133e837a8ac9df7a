/* Calls that send a signal, or wait for one or for a child. */
#include "call.h"
#include "endpoints.h"
#include "interruption.h"
#include "real.h"
#include "wait.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Logged first, as every wake is. Signal 0 only asks whether the target is there. */
#define SENDS(call, name, parameters, arguments, target)                                           \
	EXPORT int name parameters                                                                 \
	{                                                                                          \
		if (number)                                                                        \
			call_log(call, (void *)(intptr_t)(target), number, RESULT_OK, CALLER);     \
		return REAL(name) arguments;                                                       \
	}

/* `outcome` and `taken`, the signal's number, may use `status`, the real call's result. */
#define WAITS(name, parameters, arguments, timeout, outcome, taken)                                \
	EXPORT int name parameters                                                                 \
	{                                                                                          \
		__typeof__(name) *real = REAL(name);                                               \
		uint64_t timeout_ns = group_is_on(GROUP_IO) ? (timeout) : 1;                       \
		if (timeout_ns == 1)                                                               \
			return real arguments;                                                     \
		uint32_t ticket = wait_begin(                                                      \
			CALL_##name, (struct wait_details){.timeout_ns = timeout_ns}, CALLER);     \
		int status = real arguments, signal_taken = (taken);                               \
		wait_end_because(ticket, outcome, &(uint64_t){(uint64_t)signal_taken},             \
				 signal_taken > 0);                                                \
		return status;                                                                     \
	}

/* One that does not wait but finds a child ended is logged too: what follows depends on that. */
#define REAPS(name, parameters, arguments, options, child)                                         \
	EXPORT pid_t name parameters                                                               \
	{                                                                                          \
		__typeof__(name) *real = REAL(name);                                               \
		if (!group_is_on(GROUP_IO))                                                        \
			return real arguments;                                                     \
		bool waits = !((options)&WNOHANG);                                                 \
		uint32_t ticket =                                                                  \
			waits ? wait_begin(CALL_##name, (struct wait_details){0}, CALLER) : 0;     \
		pid_t status = real arguments, found = status == -1 ? 0 : (child);                 \
		if (!waits && found)                                                               \
			ticket = wait_begin(CALL_##name, (struct wait_details){0}, CALLER);        \
		wait_finish(ticket, result_of_status(status), false, (uint64_t)found);             \
		return status;                                                                     \
	}

static enum call_result result_of_timed_wait(int status)
{
	return status == -1 && errno == EAGAIN ? RESULT_TIMED_OUT : result_of_status(status);
}

/* clang-format off */
SENDS(pid > 0 ? CALL_kill : CALL_killpg, kill, (pid_t pid, int number), (pid, number), pid)
SENDS(CALL_kill, sigqueue, (pid_t pid, int number, union sigval value), (pid, number, value), pid)
SENDS(CALL_killpg, killpg, (pid_t group, int number), (group, number), 0)
SENDS(CALL_tgkill, tgkill, (pid_t pid, pid_t tid, int number), (pid, tid, number), tid)
SENDS(CALL_pthread_kill, pthread_sigqueue, (pthread_t thread, int number, union sigval value),
	(thread, number, value), thread)

WAITS(pause, (void), (), 0, result_of_status(status), 0)
WAITS(sigwait, (const sigset_t *signals, int *number), (signals, number), 0,
	result_of_error(status), status == 0 ? *number : 0)
WAITS(sigwaitinfo, (const sigset_t *signals, siginfo_t *info), (signals, info), 0,
	result_of_status(status), status)
WAITS(sigtimedwait, (const sigset_t *signals, siginfo_t *info, const struct timespec *time),
	(signals, info, time), timeout_after(time), result_of_timed_wait(status), status)
WAITS(system, (const char *command), (command), 0, result_of_status(status), 0)

REAPS(wait, (int *state), (state), 0, status)
REAPS(waitpid, (pid_t pid, int *state, int options), (pid, state, options), options, status)
REAPS(wait3, (int *state, int options, struct rusage *usage), (state, options, usage), options,
	status)
REAPS(wait4, (pid_t pid, int *state, int options, struct rusage *usage),
	(pid, state, options, usage), options, status)
REAPS(waitid, (idtype_t type, id_t id, siginfo_t *info, int options), (type, id, info, options),
	options, info ? info->si_pid : 0)
/* clang-format on */

EXPORT int sigsuspend(const sigset_t *mask)
{
	__typeof__(sigsuspend) *real = REAL(sigsuspend);
	uint32_t ticket = wait_begin(CALL_sigsuspend, (struct wait_details){0}, CALLER);
	int status = UNDER_MASK(mask, real(mask));

	wait_end(ticket, result_of_status(status));
	return status;
}

EXPORT int pclose(FILE *stream)
{
	__typeof__(pclose) *real = REAL(pclose);

	if (!group_is_on(GROUP_IO))
		return real(stream);
	int fd = stream->_fileno;
	uint64_t id = endpoint_closing(fd, CALLER);
	uint32_t ticket = wait_begin(CALL_pclose, (struct wait_details){0}, CALLER);
	int status = real(stream);
	endpoint_closed(fd, id);
	wait_end(ticket, result_of_status(status));
	return status;
}

#ifdef __x86_64__
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.17"
#endif

/* Before glibc 2.34 it reported a thread that had ended, and programs of that time rely on it. */
#define KILLS_THREAD(function, version)                                                            \
	EXPORT int function(pthread_t thread, int number);                                         \
	int function(pthread_t thread, int number)                                                 \
	{                                                                                          \
		if (number)                                                                        \
			call_log(CALL_pthread_kill, (void *)thread, number, RESULT_OK, CALLER);    \
		return REAL_AS(pthread_kill, "pthread_kill", version)(thread, number);             \
	}

#if __GLIBC_PREREQ(2, 34)
KILLS_THREAD(versioned_kill, "GLIBC_2.34")
KILLS_THREAD(versioned_old_kill, FIRST_VERSION)
EXPORT_VERSION(versioned_kill, "pthread_kill@@GLIBC_2.34");
EXPORT_VERSION(versioned_old_kill, "pthread_kill@" FIRST_VERSION);
#else
KILLS_THREAD(pthread_kill, NULL)
#endif
