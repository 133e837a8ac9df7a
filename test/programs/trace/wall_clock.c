/* Records the wall clock before and after one moment, to show where a merge has put that moment. */
#include "basics.h"
#include "weft.h"

#include <unistd.h>

int main(void)
{
	usleep(1000);
	weft_value("before", clock_now(CLOCK_REALTIME));
	weft_value("after", clock_now(CLOCK_REALTIME));
	return 0;
}
