/* Each of many signals ends a read with EINTR, and has been handled when sigsuspend returns. */
#include "common.h"

#include <sys/syscall.h>

enum {
	ROUNDS = 15000
};

static int ends[2];
static sem_t handled;
static volatile sig_atomic_t signals;

static void note_signal(UNUSED int number)
{
	signals++;
	sem_post(&handled);
}

static void await_call(int state, int number)
{
	char line[32];

	do {
		memset(line, 0, sizeof line);
		CHECK(pread(state, line, sizeof line - 1, 0) > 0);
	} while (!strchr(line, ' ') || atoi(line) != number);
}

static void *interrupt_main(UNUSED void *unused)
{
	int state = open("/proc/self/syscall", O_RDONLY);
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (int round = 0; round < 2 * ROUNDS; round++) {
		await_call(state, round < ROUNDS ? SYS_rt_sigsuspend : SYS_read);
		/* One that is sent to the process comes after those that are sent to the thread. */
		kill(getpid(), SIGUSR1);
		sem_wait(&handled);
	}
	close(ends[1]);
	return NULL;
}

int main(void)
{
	long interruptions = 0;
	sigset_t ours, none;
	char byte;

	CHECK(pipe(ends) == 0);
	sem_init(&handled, 0, 0);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_signal}, NULL);
	sigemptyset(&ours);
	sigaddset(&ours, SIGUSR1);
	sigprocmask(SIG_BLOCK, &ours, &none);
	pthread_t thread = start(interrupt_main, NULL);
	for (int round = 1; round <= ROUNDS; round++)
		CHECK(sigsuspend(&none) == -1 && errno == EINTR && signals == round);
	sigprocmask(SIG_SETMASK, &none, NULL);
	while (read(ends[0], &byte, 1) < 0)
		interruptions++;
	finish(thread);
	CHECK(interruptions == ROUNDS);
	return 0;
}
