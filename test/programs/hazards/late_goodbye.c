/* Stops its collector, fills its ring and exits. The collector goes on a little later. */
#include "common.h"

int main(void)
{
	pid_t collector = atoi(getenv("WEFT_SESSION") ?: "0");
	pid_t parent = getpid();

	CHECK(collector > 0);
	if (fork() == 0) {
		nap(1500 * MILLISECOND);
		_exit(kill(collector, SIGCONT));
	}
	if (fork() == 0) {
		/* Keeps the recording going until its parent has gone. */
		while (getppid() == parent)
			nap(MILLISECOND);
		_exit(0);
	}
	CHECK(kill(collector, SIGSTOP) == 0);
	take(&work_lock, 100000);
	return 0;
}
