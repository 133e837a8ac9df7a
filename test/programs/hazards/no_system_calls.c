/* Takes free locks under a filter that kills the process for any system call but its exit. */
#include "filter.h"

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;

int main(void)
{
	/* Without a vDSO clock, reading the time is a system call. */
	install_filter((int[]){SYS_exit_group, SYS_clock_gettime}, 2, SECCOMP_RET_ALLOW,
		       SECCOMP_RET_KILL_PROCESS);
	take(&work_lock, 300000);
	pthread_rwlock_rdlock(&table_lock);
	pthread_rwlock_unlock(&table_lock);
	return 0;
}
