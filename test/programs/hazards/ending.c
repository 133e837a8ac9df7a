/* ending HOW: takes work_lock 300,000 times, leaves a thread waiting for stuck_lock, and ends. */
#include "common.h"

#include <sys/resource.h>

static pthread_mutex_t stuck_lock = PTHREAD_MUTEX_INITIALIZER;

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	take(&work_lock, 300000);
	pthread_mutex_lock(&stuck_lock);
	start(wait_for_lock, &stuck_lock);
	await_waiter(&stuck_lock);
	nap(20 * MILLISECOND);

	if (strcmp(argv[1], "crash") == 0)
		*(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
	if (strcmp(argv[1], "abort") == 0)
		abort();
	if (strcmp(argv[1], "_exit") == 0)
		_exit(5);
	if (strcmp(argv[1], "exit_group") == 0)
		syscall(SYS_exit_group, 6);
	if (strcmp(argv[1], "quick_exit") == 0)
		quick_exit(7);
	/* As a terminal or a supervisor does it: to the whole process group. */
	CHECK(getpgrp() == getpid());
	signal(SIGINT, SIG_DFL);
	kill(0, strcmp(argv[1], "interrupt") == 0 ? SIGINT : SIGKILL);
	pause();
	return 0;
}
