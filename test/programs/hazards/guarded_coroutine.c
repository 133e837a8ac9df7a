/* Waits on a coroutine whose stack is carved from the thread's own, with a guard page above. */
#include "common.h"

#include <ucontext.h>

#define LARGEST_PAGE (64 << 10)

static APART void sleeper(void)
{
	nap(MILLISECOND);
}

static void *run(UNUSED void *unused)
{
	char arena[4 * LARGEST_PAGE];
	char *stack = arena + (-(uintptr_t)arena & (LARGEST_PAGE - 1));
	ucontext_t home, coroutine;

	CHECK(mprotect(stack + LARGEST_PAGE, LARGEST_PAGE, PROT_NONE) == 0);
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = LARGEST_PAGE};
	coroutine.uc_link = &home;
	makecontext(&coroutine, sleeper, 0);
	swapcontext(&home, &coroutine);
	CHECK(mprotect(stack + LARGEST_PAGE, LARGEST_PAGE, PROT_READ | PROT_WRITE) == 0);
	return NULL;
}

int main(void)
{
	run(NULL);
	nap(30 * MILLISECOND);
	finish(start(run, NULL));
	return 0;
}
