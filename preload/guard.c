/*
 * A thread's guard is found taken by a signal handler that interrupted a record, and after one that
 * jumped away from it. Only in the second case may it be taken over, or the record is torn.
 */
#include "log.h"
#include "signals.h"
#include "stack.h"

enum {
	/* Looking at the signals takes system calls, so it is done once in this many. */
	REFUSALS_PER_LOOK = 1000,
	/* No handler, nor a storm of them, keeps its thread from one record for this long. */
	STALE_AFTER_US = 2000000,
};

/* A handler runs with its signal blocked, unless it has asked not to. */
static bool may_be_in_handler(void)
{
	if (recording.sandboxed)
		return true;
	uint64_t blocked = signal_mask(SIG_BLOCK, 0);
	for (int number = 1; number <= SIGNAL_COUNT; number++) {
		struct kernel_sigaction action = {0};
		signal_action(number, NULL, &action);
		bool is_caught = signal_is_caught(action.handler) || action.flags & SA_RESETHAND;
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
		kept_stacks_forget(self);
		return true;
	}
	log_count_lost(self);
	return false;
}
