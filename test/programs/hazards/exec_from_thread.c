/* A second thread fails to exec once, then runs a command, while the others work and wait. */
#include "common.h"

static pthread_mutex_t before_lock = PTHREAD_MUTEX_INITIALIZER;

static void *replace_process(void *command)
{
	char **arguments = command;

	SHOW(execl("/nonexistent", "nothing", NULL));
	take(&before_lock, 100);
	execv(arguments[0], arguments);
	return NULL;
}

static void *keep_yielding(UNUSED void *unused)
{
	for (;;)
		sched_yield();
	return NULL;
}

int main(UNUSED int argc, char **argv)
{
	start(keep_yielding, NULL);
	finish(start(replace_process, argv + 1));
	return 1;
}
