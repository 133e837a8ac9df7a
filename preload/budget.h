/* What a thread may spend on things that are good to have but not needed. */
#pragma once

#include "thread.h"

enum {
	/* Calls that did not wait. Past this rate they are counted instead. */
	LOGGED_CALLS_PER_MS = 320,
	LOGGED_CALLS_BURST = 32768,
	/* The same, for a thread that has lately been past that rate. */
	LEAN_CALLS_PER_MS = 8,
	LEAN_CALLS_BURST = 256,
	/* Whole stacks for those calls. Past this rate they carry their call site alone. */
	FREE_STACKS_PER_MS = 2,
	FREE_STACKS_BURST = 256,
	/* Whole stacks for signals, posts and yields, which may come in floods. */
	WAKE_STACKS_PER_MS = 32,
	WAKE_STACKS_BURST = 1024,
};

ALWAYS_INLINE bool budget_take(struct budget *budget, uint64_t now, uint64_t per_ms, uint64_t burst)
{
	uint64_t cost = recording.settings.ticks_per_ms / per_ms;

	if (budget->spent_until > now + cost * burst)
		return false;
	budget->spent_until = (budget->spent_until > now ? budget->spent_until : now) + cost;
	return true;
}

ALWAYS_INLINE bool budget_allows_logging(struct thread *self, uint64_t now)
{
	return budget_take(&self->log_budget, now, LOGGED_CALLS_PER_MS, LOGGED_CALLS_BURST);
}

ALWAYS_INLINE bool budget_allows_free_stack(struct thread *self, uint64_t now)
{
	return budget_take(&self->stack_budget, now, FREE_STACKS_PER_MS, FREE_STACKS_BURST);
}

ALWAYS_INLINE bool budget_allows_wake_stack(struct thread *self, uint64_t now)
{
	return budget_take(&self->wake_budget, now, WAKE_STACKS_PER_MS, WAKE_STACKS_BURST);
}
