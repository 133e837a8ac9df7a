/* Exits while other threads take locks and start threads. */
#include "common.h"

static void *churn(UNUSED void *unused)
{
	for (;;)
		finish(start(work, (void *)100));
	return NULL;
}

int main(void)
{
	start(churn, NULL);
	start(churn, NULL);
	start(work, (void *)INT64_MAX);
	nap(20 * MILLISECOND);
	return 3;
}
