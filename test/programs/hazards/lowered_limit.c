/* Lowers its own limit on descriptors, as servers do, and then starts threads. */
#include "common.h"

#include <sys/resource.h>

int main(void)
{
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}) == 0);
	run_threads(4, work, (void *)10);
	SHOW(dup(1));
	return 0;
}
