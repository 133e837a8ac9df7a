/* Makes children in each way that skips fork handlers. Only the parent takes work_lock. */
#include "common.h"

#include <spawn.h>

static pthread_mutex_t child_lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char stack[1 << 18];

static int take_child_lock(UNUSED void *unused)
{
	take(&child_lock, 100);
	return 4;
}

static int sleep_briefly(UNUSED void *unused)
{
	nap(MILLISECOND);
	return 5;
}

static APART pid_t vfork_and_run(const char *path)
{
	pid_t child = vfork();

	if (child == 0) {
		execl(path, path, NULL);
		/* NOLINTNEXTLINE(clang-analyzer-unix.Vfork): shells do this too */
		_exit((int)write(1, "no such program\n", 16));
	}
	return child;
}

int main(void)
{
	char *arguments[] = {"true", NULL};
	pid_t child;

	take(&work_lock, 100);
	SHOW(status_of(vfork_and_run("/bin/true")));
	SHOW(status_of(vfork_and_run("/nonexistent")));
	SHOW(posix_spawnp(&child, "true", NULL, NULL, arguments, environ));
	SHOW(status_of(child));
	SHOW(pclose(popen("exit 2", "r")));
	child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (child == 0)
		_exit(take_child_lock(NULL));
	SHOW(status_of(child));
	SHOW(status_of(clone(take_child_lock, stack + sizeof stack, SIGCHLD, NULL)));
	SHOW(status_of(clone(sleep_briefly, stack + sizeof stack, CLONE_VM | CLONE_VFORK, NULL)));
	take(&work_lock, 100);
	contend(&work_lock, wait_for_lock);
	return 0;
}
