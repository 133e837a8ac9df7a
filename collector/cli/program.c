#include "cli/program.h"

#include "record/recorder.h"
#include "shared.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int passed_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
static volatile sig_atomic_t running_pid, is_interrupted;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	(void)context;

	if (signal != SIGCHLD) {
		/* The terminal signals the whole group, so the program has that one already. */
		if (running_pid && info->si_code != SI_KERNEL && info->si_pid != running_pid)
			kill(running_pid, signal);
		is_interrupted |= signal != SIGUSR1 && signal != SIGUSR2;
	}
	recorder_interrupt();
	errno = saved_errno;
}

static void take_signals(void)
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
			 old;

	for (size_t i = 0; i < G_N_ELEMENTS(passed_signals); i++)
		if (sigaction(passed_signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(passed_signals[i], &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
}

static _Noreturn void exec_when_released(int socket, char **command, char **environment)
{
	char session[SESSION_MAX_LENGTH + 1] = "";

	if (TEMP_FAILURE_RETRY(recv(socket, session, SESSION_MAX_LENGTH, 0)) > 0) {
		execvpe(command[0], command,
			g_environ_setenv(g_strdupv(environment), SESSION_VARIABLE, session, TRUE));
		int error_number = errno;
		send(socket, &error_number, sizeof error_number, MSG_NOSIGNAL);
	}
	_exit(EXIT_WEFT_FAILED);
}

bool program_fork(struct program *program, char **command, char **environment, GError **error)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
		return fail(error, "cannot start %s: %s", command[0], g_strerror(errno));
	*program = (struct program){.pid = fork(), .socket = sockets[0]};
	if (program->pid < 0)
		return fail(error, "cannot start %s: %s; see `ulimit -u`", command[0],
			    g_strerror(errno));
	if (program->pid == 0) {
		close(sockets[0]);
		exec_when_released(sockets[1], command, environment);
	}
	close(sockets[1]);
	running_pid = program->pid;
	take_signals();
	return true;
}

int program_release(struct program *program, const char *session)
{
	int error_number = 0;

	send(program->socket, session, strlen(session), MSG_NOSIGNAL);
	/* A successful exec closes the other end. */
	TEMP_FAILURE_RETRY(recv(program->socket, &error_number, sizeof error_number, 0));
	close(program->socket);
	return error_number;
}

void program_abandon(struct program *program)
{
	close(program->socket);
	program_check(program, true);
}

void program_check(struct program *program, bool wait)
{
	int status;

	if (program->has_ended ||
	    TEMP_FAILURE_RETRY(waitpid(program->pid, &status, wait ? 0 : WNOHANG)) != program->pid)
		return;
	running_pid = 0;
	program->has_ended = true;
	program->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool program_take_interrupt(void)
{
	bool was_interrupted = is_interrupted;
	is_interrupted = false;
	return was_interrupted;
}
