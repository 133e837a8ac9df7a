/* Works, writes its pid to "halfway", waits for the file "go", and takes work_lock TIMES more. */
#include "common.h"

static pthread_mutex_t early_lock = PTHREAD_MUTEX_INITIALIZER;

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	contend(&early_lock, wait_for_lock);
	announce("halfway");
	await_file("go");
	run_threads(2, work, (void *)(atol(argv[1]) / 2));
	announce("finished");
	pid_t child = fork();
	if (child == 0)
		exit(0);
	CHECK(status_of(child) == 0);
	puts("done");
	return 0;
}
