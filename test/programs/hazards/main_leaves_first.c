/* The main thread leaves by pthread_exit, and the process ends with its last thread. */
#include "common.h"

static pthread_t main_thread;

static void *carry_on(UNUSED void *unused)
{
	finish(main_thread);
	nap(30 * MILLISECOND);
	contend(&work_lock, wait_for_lock);
	puts("carried on");
	return NULL;
}

int main(void)
{
	main_thread = pthread_self();
	start(carry_on, NULL);
	pthread_exit(NULL);
}
