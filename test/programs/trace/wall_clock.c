/* Records the wall clock before and after one moment, to show where a merge has put that moment. */
#include "weft.h"

#include <time.h>
#include <unistd.h>

static int64_t wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int main(void)
{
	usleep(1000);
	weft_value("before", wall_ns());
	weft_value("after", wall_ns());
	return 0;
}
