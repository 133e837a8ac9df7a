/* A timer's handler forks, often while a lock is being logged, and the child returns from it. */
#include "common.h"

#include <sys/time.h>

static volatile sig_atomic_t fork_count, is_child;

static void on_tick(UNUSED int signal)
{
	int saved_errno = errno;

	if (fork() == 0) {
		is_child = true;
		/* So that the parent is well ahead in its ring. */
		nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
	} else {
		fork_count++;
	}
	errno = saved_errno;
}

int main(void)
{
	long taken = 0;

	sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART},
		  NULL);
	while (fork_count < 40) {
		int before = fork_count;
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 500}}, NULL);
		for (; fork_count == before && !is_child; taken++)
			take(&work_lock, 1);
		if (is_child)
			_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
	printf("%ld\n", taken);
	return 0;
}
