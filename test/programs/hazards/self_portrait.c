/* Prints what a process can see of itself: threads, children, signals, descriptors and limits. */
#include "common.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void show_signals(void)
{
	sigset_t blocked, pending;
	struct sigaction action;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	sigpending(&pending);
	for (int number = 1; number < NSIG; number++)
		if (sigaction(number, NULL, &action) == 0)
			printf("%d:%d%d%d ", number, action.sa_handler != SIG_DFL,
			       sigismember(&blocked, number), sigismember(&pending, number));
	puts("");
}

static void *show_thread(UNUSED void *unused)
{
	show_signals();
	for (int i = 0; i < 20; i++)
		printf("%d ", open("/dev/null", O_RDONLY));
	return NULL;
}

int main(void)
{
	struct rlimit limit;
	int subreaper;

	SHOW(dlerror() != NULL);
	SHOW(own_status("Threads:"));
	SHOW(waitpid(-1, NULL, WNOHANG | __WALL));
	SHOW(prctl(PR_GET_CHILD_SUBREAPER, &subreaper) + subreaper);
	SHOW(prctl(PR_GET_DUMPABLE));
	SHOW(umask(0));
	SHOW(alarm(0));
	for (int resource = 0; resource < RLIM_NLIMITS; resource++)
		if (getrlimit(resource, &limit) == 0)
			printf("%lx ", (long)limit.rlim_cur);
	contend(&work_lock, wait_for_lock);
	show_thread(NULL);
	finish(start(show_thread, NULL));
	return 0;
}
