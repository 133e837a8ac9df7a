/*
 * The locks that a thread holds without having logged it. Such a hold is logged late as soon as
 * it matters: when someone waits for that lock, or when the holder itself waits or ends.
 */
#pragma once

#include "thread.h"

enum {
	HELD_CALL_SHIFT = 56
};

ALWAYS_INLINE void held_push(struct thread *self, const volatile void *lock, enum call call,
			     uint64_t site)
{
	uint32_t count = self->held_count + 1;
	self->held[count] = (struct held_lock){lock, site | (uint64_t)call << HELD_CALL_SHIFT};
	self->held_count = count;
}

/* The position of the lock's latest entry, or 0. */
static inline uint32_t held_find(const struct thread *self, const volatile void *lock)
{
	uint32_t position = self->held_count;
	while (position && self->held[position].lock != lock)
		position--;
	return position;
}

void held_remove(struct thread *self, uint32_t position);
/* These log, and forget, the holds of one lock or of all. They need the guard. */
void held_log(struct thread *self, const volatile void *lock, uint64_t now);
void held_log_all(struct thread *self);
