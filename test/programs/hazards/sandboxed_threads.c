/* Starts threads and waits under a filter that kills for calls which only a profiler would make. */
#include "filter.h"

int main(void)
{
	const int calls[] = {SYS_perf_event_open, SYS_process_vm_readv, SYS_ptrace, SYS_socket,
			     SYS_pipe2,           SYS_mincore,          SYS_msync};

	install_filter(calls, sizeof calls / sizeof *calls, SECCOMP_RET_KILL_PROCESS,
		       SECCOMP_RET_ALLOW);
	run_threads(2, work, (void *)1000);
	contend(&work_lock, wait_for_lock);
	return 0;
}
