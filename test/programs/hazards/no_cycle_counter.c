/* Makes the cycle counter fault, as sandboxes do, and then starts threads, which inherit that. */
#include "common.h"

#include <sys/prctl.h>

int main(void)
{
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
		return NOT_HERE;
	run_threads(2, work, (void *)100);
	return 0;
}
