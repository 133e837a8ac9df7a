/* What a thread may spend on things that are good to have but not needed. */
#pragma once

#include "thread.h"

enum {
	/* A thread may be this far ahead of what it has earned: 4,000 holds. */
	BURST_US = 8000 * RECORD_PRICE_NS / 1000,
	/* The holds around a wait for a lock explain it, and cost less than it does. */
	RECORDS_PER_LOCK_WAIT = 32,
	/* Until the collector has read its CPU time again, it earns by the clock, up to this. */
	ADVANCE_US = 130000,
	/* Whole stacks for calls that did not wait. Past this rate they carry their call site. */
	FREE_STACKS_PER_MS = 2,
	FREE_STACKS_BURST = 256,
	/* Whole stacks for signals, posts and yields, which may come in floods. */
	WAKE_STACKS_PER_MS = 32,
	WAKE_STACKS_BURST = 1024,
};

ALWAYS_INLINE uint64_t budget_price(uint64_t records)
{
	return records * recording.settings.ticks_per_ms / (1000000 / RECORD_PRICE_NS);
}

/* Relaxed, as is its time: a reading that is torn or stale moves the budget a little. */
ALWAYS_INLINE uint64_t budget_earned(const struct thread *self)
{
	return atomic_load_explicit(&thread_counting(self)->earned, memory_order_relaxed);
}

/* Pays for records out of CPU time, so that many threads on few cores get no more than one. */
ALWAYS_INLINE bool budget_spend(const struct thread *self, struct budget *budget, uint64_t now,
				uint64_t records)
{
	uint64_t earned = budget_earned(self);
	uint64_t advance =
		now - atomic_load_explicit(&thread_counting(self)->earned_at, memory_order_relaxed);

	if (advance > ticks_from_us(ADVANCE_US))
		advance = ticks_from_us(ADVANCE_US);
	if (budget->spent_until > earned + advance + ticks_from_us(BURST_US))
		return false;
	budget->spent_until = (budget->spent_until > earned ? budget->spent_until : earned) +
			      budget_price(records);
	return true;
}

static inline void budget_credit_lock_wait(struct thread *self)
{
	uint64_t credit = budget_price(RECORDS_PER_LOCK_WAIT);

	self->log_budget.spent_until -= self->log_budget.spent_until > credit ? credit : 0;
	if (self->calls - self->reviewed_calls > RECORDS_PER_LOCK_WAIT / 2)
		self->reviewed_calls += RECORDS_PER_LOCK_WAIT / 2;
}

ALWAYS_INLINE bool budget_take(struct budget *budget, uint64_t now, uint64_t per_ms, uint64_t burst)
{
	uint64_t cost = recording.settings.ticks_per_ms / per_ms;

	if (budget->spent_until > now + cost * burst)
		return false;
	budget->spent_until = (budget->spent_until > now ? budget->spent_until : now) + cost;
	return true;
}

ALWAYS_INLINE bool budget_allows_free_stack(struct thread *self, uint64_t now)
{
	return budget_take(&self->stack_budget, now, FREE_STACKS_PER_MS, FREE_STACKS_BURST);
}

ALWAYS_INLINE bool budget_allows_wake_stack(struct thread *self, uint64_t now)
{
	return budget_take(&self->wake_budget, now, WAKE_STACKS_PER_MS, WAKE_STACKS_BURST);
}
