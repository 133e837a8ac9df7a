/*
 * A thread's guard is found taken by a signal handler that interrupted a record, and after one that
 * jumped away from it. Only in the second case may it be taken over, or the record is torn.
 */
#include "log.h"
#include "stack.h"

#include <signal.h>

enum {
	/* Looking at the signals takes system calls, so it is done once in this many. */
	REFUSALS_PER_LOOK = 1000,
	/* No handler, nor a storm of them, keeps its thread from one record for this long. */
	STALE_AFTER_US = 2000000,
	SIGNAL_COUNT = 64,
};

struct kernel_sigaction {
	void (*handler)(int);
	unsigned long flags;
	void *restorer;
	uint64_t mask;
};

/* A handler runs with its signal blocked, unless it has asked not to. */
static bool may_be_in_handler(void)
{
	uint64_t blocked = 0;

	if (recording.sandboxed)
		return true;
	system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
	for (int number = 1; number <= SIGNAL_COUNT; number++) {
		struct kernel_sigaction action = {0};
		system_call(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
		bool is_caught = (action.handler != SIG_DFL && action.handler != SIG_IGN) ||
				 action.flags & SA_RESETHAND;
		if (is_caught && (blocked >> (number - 1) & 1 || action.flags & SA_NODEFER))
			return true;
	}
	return false;
}

static bool is_stale(struct thread *self)
{
	/* If the thread has got on since, the earlier refusals were of other handlers. */
	uint64_t progress = self->ring.head + self->wait_serial;
	if (progress != self->refused_at || !self->refusals) {
		self->refusals = 0;
		self->refused_at = progress;
		self->refused_since = ticks_now();
	}
	return ++self->refusals % REFUSALS_PER_LOOK == 0 &&
	       (!may_be_in_handler() ||
		ticks_now() - self->refused_since > ticks_from_us(STALE_AFTER_US));
}

bool thread_recover_guard(struct thread *self, uint64_t sp)
{
	if (sp == UINT64_MAX || stack_has_unwound(sp, self->guard) || is_stale(self)) {
		self->refusals = 0;
		return true;
	}
	log_count_lost(self);
	return false;
}
