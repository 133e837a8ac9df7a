/*
 * A tick that lands as a signal wakes a thread puts the sampler's signal first. The first to be
 * delivered decides between a restart and EINTR, and ends a call's temporary mask:
 *
 *   alarm(1); read(…)    SIGALRM wakes it, tick    our handler, the program's, and read again
 *   sigsuspend(…)        SIGALRM wakes it, tick    our handler, EINTR, and SIGALRM is blocked again
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/* For the sampler's handler: makes the call fail where the program's own signal would have. */
void interruption_restore(ucontext_t *context);

extern __thread volatile bool interruption_was_ours;
void interruption_deliver(const sigset_t *mask);

/* Yields what `call` does, which waits under `mask`. That may be NULL. */
#define UNDER_MASK(mask, call)                                                                     \
	({                                                                                         \
		const sigset_t *temporary = (mask);                                                \
		if (temporary)                                                                     \
			interruption_was_ours = false;                                             \
		int returned = (call);                                                             \
		if (temporary && returned == -1 && interruption_was_ours)                          \
			interruption_deliver(temporary);                                           \
		returned;                                                                          \
	})
