/* Starts threads in a pid namespace that the collector may not look into, as a sandbox does. */
#include "common.h"

#include <sys/prctl.h>

static void *work_slowly(UNUSED void *unused)
{
	for (int i = 0; i < 50; i++) {
		take(&work_lock, 2000);
		nap(MILLISECOND);
	}
	return NULL;
}

int main(int argc, UNUSED char **argv)
{
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
		return NOT_HERE;
	/* With an argument it has no /proc instead. */
	CHECK(argc > 1 ? chroot(".") == 0 : prctl(PR_SET_DUMPABLE, 0) == 0);

	pid_t child = fork();
	if (child)
		return status_of(child) != 0;

	pthread_t threads[8];
	for (int i = 0; i < 8; i++) {
		threads[i] = start(work_slowly, NULL);
		nap(10 * MILLISECOND);
	}
	for (int i = 0; i < 8; i++)
		finish(threads[i]);
	return puts("done") < 0;
}
