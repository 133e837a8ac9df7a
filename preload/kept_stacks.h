/*
 * A thread's latest stacks, which the collector keeps too. A walk depends only on where it starts
 * and on the words that it reads. While those are as they were, so is the stack, and a record
 * names it by its number. That spares the rules, the ring and the collector.
 */
#pragma once

#include "thread.h"

/* A read is its distance from the first frame, in words, above the address that it found. */
enum {
	KEPT_OFFSET_SHIFT = 48
};

#define KEPT_ADDRESS_MASK ((UINT64_C(1) << KEPT_OFFSET_SHIFT) - 1)

ALWAYS_INLINE uint32_t kept_stack_tag(const struct unwind_frame *caller)
{
	/* Other rules may apply once a library has been unloaded. 0 is for an empty entry. */
	return (uint32_t)(((caller->ip ^ recording.rule_salt) + caller->sp) *
				  UINT64_C(0x9e3779b97f4a7c15) >>
			  32) |
	       1;
}

/* It stops at the first difference, and so reads nothing that a walk would not. */
ALWAYS_INLINE bool kept_stack_holds(const struct kept_stack *kept,
				    const struct unwind_frame *caller)
{
	const volatile uint64_t *words = (const uint64_t *)caller->sp;

	if (kept->start.ip != caller->ip || kept->start.sp != caller->sp ||
	    (kept->start.fp && kept->start.fp != caller->fp))
		return false;
	for (uint32_t i = 0; i < kept->read_count; i++)
		if ((words[kept->reads[i] >> KEPT_OFFSET_SHIFT] ^ kept->reads[i]) &
		    KEPT_ADDRESS_MASK)
			return false;
	return true;
}

/* The stack that `caller` has now, or NULL. */
ALWAYS_INLINE const struct kept_stack *kept_stack_find(const struct thread *self,
						       const struct unwind_frame *caller)
{
	uint32_t tag = kept_stack_tag(caller);

	for (unsigned i = 0; i < KEPT_STACK_COUNT; i++)
		if (self->kept_stack_tags[i] == tag &&
		    likely(kept_stack_holds(&self->kept_stacks[i], caller)))
			return &self->kept_stacks[i];
	return NULL;
}

/* Gives up the oldest, for a walk to fill. */
static inline struct kept_stack *kept_stack_begin(struct thread *self,
						  const struct unwind_frame *caller)
{
	unsigned number = self->next_kept_stack % KEPT_STACK_COUNT;
	struct kept_stack *kept = &self->kept_stacks[number];

	self->kept_stack_tags[number] = 0;
	kept->start = (struct unwind_frame){caller->ip, caller->sp, 0};
	kept->read_count = 0;
	return kept;
}

/* One that does not fit leaves the count past KEPT_STACK_READS. */
ALWAYS_INLINE void kept_stack_note(struct kept_stack *kept, uint64_t address, uint64_t value)
{
	uint64_t offset = address - kept->start.sp;

	if (offset % 8 || offset / 8 > UINT16_MAX || kept->read_count >= KEPT_STACK_READS)
		kept->read_count = KEPT_STACK_READS + 1;
	else
		kept->reads[kept->read_count++] =
			offset / 8 << KEPT_OFFSET_SHIFT | (value & KEPT_ADDRESS_MASK);
}

/* False if it did not fit. Else the next record must tell the collector of it. */
static inline bool kept_stack_finish(struct thread *self, struct kept_stack *kept, bool is_whole)
{
	if (kept->read_count > KEPT_STACK_READS)
		return false;
	unsigned number = self->next_kept_stack++ % KEPT_STACK_COUNT;

	kept->name = number | (is_whole ? KEPT_STACK_WHOLE : 0);
	self->kept_stack_tags[number] = kept_stack_tag(&kept->start);
	return true;
}

/* After a loss, or a record that was cut off: it may have been the one that told of a stack. */
static inline void kept_stacks_forget(struct thread *self)
{
	for (unsigned i = 0; i < KEPT_STACK_COUNT; i++)
		self->kept_stack_tags[i] = 0;
}
