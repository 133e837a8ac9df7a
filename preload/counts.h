/*
 * Counting instead of logging. A thread logs each call until it passes its budget. From then on
 * it adds one to an entry of its own table, and reads no clock except to time a sample of its
 * holds. It goes back to logging when the collector's reading of its CPU time shows that it has
 * slowed down.
 *
 * Nothing that another thread reads is written here, so the cost is the same on any number of
 * cores.
 */
#pragma once

#include "thread.h"

/* A key is the address, the call and the generation of the address's cell. */
enum {
	KEY_CALL_SHIFT = 46,
	KEY_GENERATION_SHIFT = 54,
	BUSY_CALLS_FROM = 192, /* a failed try counts under a call number of its own */
};

_Static_assert(CALL_omp_unlock < (int)BUSY_CALLS_FROM && CALL_sem_trywait < 256 - BUSY_CALLS_FROM,
	       "the calls that are counted, and failed tries, share one byte");

ALWAYS_INLINE _Atomic uint16_t *generation_cell(uint64_t address)
{
	return &recording.generations[((address >> 3) ^ (address >> 15)) % GENERATION_CELLS];
}

ALWAYS_INLINE uint64_t count_key(uint64_t address, unsigned call)
{
	/* Relaxed: whatever hands the new object to this thread orders the bump before this. */
	uint64_t generation = atomic_load_explicit(generation_cell(address), memory_order_relaxed);
	return (address >> 2) ^ (uint64_t)call << KEY_CALL_SHIFT ^
	       generation << KEY_GENERATION_SHIFT;
}

/* Neighbouring locks get neighbouring entries, which keeps an array of them in the cache. */
ALWAYS_INLINE uint32_t count_home(uint64_t address, unsigned call)
{
	return (uint32_t)((address >> 5) +
			  (((address >> 16) * UINT64_C(0x9e3779b97f4a7c15)) >> 40)) +
	       call * 0x9e3779b1U;
}

struct count_entry *counts_find_displaced(const struct thread *self, uint64_t key);

ALWAYS_INLINE bool counts_are_on(const struct thread *self)
{
	/* Relaxed: the review may as well come a call later. */
	return likely(self->counts_inline) && likely(thread_is_valid(self)) &&
	       likely(!atomic_load_explicit(&thread_counting(self)->review_due,
					    memory_order_relaxed));
}

/* The entry to count this call in, if it is the first that is looked at. About 20 instructions. */
ALWAYS_INLINE struct count_entry *counts_find_at_home(const struct thread *self,
						      const volatile void *object, unsigned call)
{
	if (!counts_are_on(self))
		return NULL;
	struct count_entry *entry =
		&self->counts[count_home((uintptr_t)object, call) & self->count_mask];
	return likely(entry->key == count_key((uintptr_t)object, call)) ? entry : NULL;
}

/* The entry to count this call in, or NULL if it needs a closer look. */
ALWAYS_INLINE struct count_entry *counts_find(const struct thread *self,
					      const volatile void *object, unsigned call)
{
	struct count_entry *entry = counts_find_at_home(self, object, call);
	if (likely(entry) || !counts_are_on(self))
		return entry;
	return counts_find_displaced(self, count_key((uintptr_t)object, call));
}

ALWAYS_INLINE void counts_add(struct thread *self, struct count_entry *entry)
{
	/* Relaxed, and no read-modify-write: only this thread writes it. */
	atomic_store_explicit(&entry->state,
			      atomic_load_explicit(&entry->state, memory_order_relaxed) + 1,
			      memory_order_relaxed);
	self->calls++;
}

/* Makes every thread treat the address as a new object. */
static inline void counts_new_generation(const volatile void *object)
{
	/* Relaxed, and no read-modify-write: any change will do. */
	_Atomic uint16_t *cell = generation_cell((uintptr_t)object);
	atomic_store_explicit(cell,
			      (uint16_t)(atomic_load_explicit(cell, memory_order_relaxed) + 1),
			      memory_order_relaxed);
}

/*
 * For a call that did not wait and that counts_find() passed up. Both need the guard. The first
 * says whether it is to be logged, in that many records; if not, the second counts it.
 */
bool counts_may_log(struct thread *self, uint64_t now, unsigned records);
void counts_take(struct thread *self, const volatile void *object, enum call call,
		 enum call_result result, uint64_t site, uint64_t now);
