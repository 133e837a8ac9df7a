/*
 * The locks that a thread holds without having logged it. Such a hold is logged late as soon as
 * it matters: when someone waits for that lock, or when the holder itself waits or ends. They are
 * in the thread's slot, where the collector finds one that lasts, or that a kill cuts short.
 *
 * All accesses are relaxed: the collector believes only what it has seen twice.
 */
#pragma once

#include "thread.h"

/* Positions are from 1, the outermost. */
ALWAYS_INLINE struct counted_hold *held_at(const struct thread *self, uint32_t position)
{
	return &thread_counting(self)->holds[position - 1];
}

ALWAYS_INLINE uint64_t held_lock_at(const struct thread *self, uint32_t position)
{
	return atomic_load_explicit(&held_at(self, position)->lock, memory_order_relaxed);
}

ALWAYS_INLINE void held_store(struct counted_hold *hold, uint64_t lock, uint64_t site,
			      uint64_t stamp)
{
	atomic_store_explicit(&hold->site, site, memory_order_relaxed);
	atomic_store_explicit(&hold->stamp, stamp, memory_order_relaxed);
	atomic_store_explicit(&hold->lock, lock, memory_order_relaxed);
}

ALWAYS_INLINE void held_push(struct thread *self, const volatile void *lock, unsigned call,
			     uint64_t site)
{
	held_store(held_at(self, ++self->held_count), (uintptr_t)lock, site,
		   (uint64_t)self->calls << HOLD_SERIAL_SHIFT | call);
}

/* Nothing is counted then, but the serial number still has to move on. */
ALWAYS_INLINE void held_push_in_pause(struct thread *self, const volatile void *lock,
				      enum call call, uint64_t site)
{
	self->calls++;
	held_push(self, lock, call | HOLD_FROM_PAUSE, site);
}

/* Forgets the innermost hold, if it is of this lock and nobody has heard of it. */
ALWAYS_INLINE bool held_pop(struct thread *self, const volatile void *lock)
{
	uint32_t position = self->held_count;

	/* After a fork, the slot is still the parent's. */
	if (unlikely(!position || !thread_is_valid(self) ||
		     held_lock_at(self, position) != (uintptr_t)lock))
		return false;
	atomic_store_explicit(&held_at(self, position)->lock, 0, memory_order_relaxed);
	self->held_count = position - 1;
	return true;
}

/* The position of the lock's latest entry, or 0. */
static inline uint32_t held_find(const struct thread *self, const volatile void *lock)
{
	uint64_t address = (uintptr_t)lock & ~HOLD_ANNOUNCED;
	uint32_t position = self->held_count;

	while (position && (held_lock_at(self, position) & ~HOLD_ANNOUNCED) != address)
		position--;
	return position;
}

static inline bool held_is_announced(const struct thread *self, uint32_t position)
{
	return held_lock_at(self, position) & HOLD_ANNOUNCED;
}

void held_remove(struct thread *self, uint32_t position);
/* These log, and forget, the holds of one lock or of all. They need the guard. */
void held_log(struct thread *self, const volatile void *lock, uint64_t now);
void held_log_all(struct thread *self);
