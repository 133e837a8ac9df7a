/* Has a fork handler that takes a lock in the child before any library's does, as allocators do. */
#include "common.h"

static void in_child(void)
{
	take(&work_lock, 1);
}

static void add_handler(void)
{
	pthread_atfork(NULL, NULL, in_child);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = add_handler;

int main(void)
{
	pid_t child = fork();

	if (child == 0)
		exit(0);
	return status_of(child);
}
