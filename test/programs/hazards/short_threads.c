/* short_threads COUNT: each takes a lock once. Memory must stop growing after the first tenth. */
#include "common.h"

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	long count = atol(argv[1]), early_kb = 0;

	for (long i = 0; i < count; i += 4) {
		run_threads(4, work, (void *)1);
		if (!early_kb && i >= count / 10)
			early_kb = own_status("VmRSS:");
	}
	/* How many rings are in use depends on the collector's pace, but not on the count. */
	SHOW(own_status("VmRSS:") - early_kb < 32L * 1024);
	SHOW(open("/dev/null", O_RDONLY));
	return 0;
}
