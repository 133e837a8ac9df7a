/* Sleeps for a time that is not on its stack, under a filter that allows nothing else. */
#include "filter.h"

int main(void)
{
	static const struct timespec moment = {0, MILLISECOND};

	install_filter((int[]){SYS_clock_nanosleep, SYS_nanosleep, SYS_exit_group}, 3,
		       SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
	_exit(nanosleep(&moment, NULL));
}
