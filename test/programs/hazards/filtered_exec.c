/* Runs a command under a filter that kills for calls which a service has no use for. */
#include "filter.h"

int main(UNUSED int argc, char **argv)
{
	install_filter((int[]){SYS_perf_event_open}, 1, SECCOMP_RET_KILL_PROCESS,
		       SECCOMP_RET_ALLOW);
	execvp(argv[1], argv + 1);
	return 1;
}
