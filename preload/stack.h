/* Capturing the call stack, by the rules that the collector publishes (see unwind_rule.h). */
#pragma once

#include "kept_stacks.h"

struct captured_stack {
	enum record_stack extent;
	uint32_t frame_count;
	const uint64_t *frames;
	/* For RECORD_STACK_COPIED: the first frame that had no rule, and how much is above it. */
	struct unwind_frame rest;
	uint64_t copy_bytes;
};

enum stack_effort {
	EFFORT_SITE,
	EFFORT_LIGHT, /* copy the stack once for each missing rule, else stop there */
	EFFORT_FULL,
};

struct captured_stack stack_walk(struct thread *self, const struct unwind_frame *caller,
				 enum stack_effort effort);

ALWAYS_INLINE struct captured_stack stack_of_site(const struct unwind_frame *caller)
{
	return (struct captured_stack){RECORD_STACK_SITE, 1, &caller->ip};
}

/*
 * The result is valid until the next capture, and while `caller` is. It must be logged, since it
 * may tell of a kept stack.
 */
ALWAYS_INLINE struct captured_stack
stack_capture(struct thread *self, const struct unwind_frame *caller, enum stack_effort effort)
{
	if (effort == EFFORT_SITE)
		return stack_of_site(caller);
	const struct kept_stack *kept = kept_stack_find(self, caller);
	return likely(kept) ? (struct captured_stack){RECORD_STACK_KEPT, 1, &kept->name}
			    : stack_walk(self, caller, effort);
}

void stack_copy_rest(const struct captured_stack *stack, uint64_t *destination);
/* How much of the thread's own stack, at most `most`, can be read from `sp` up. */
uint64_t stack_readable_bytes(uint64_t sp, uint64_t most);
void stack_copy(uint64_t *destination, uint64_t sp, uint64_t bytes);

/* Each thread learns once which memory is certainly its stack. */
void stack_note_created(uint64_t entry_sp, size_t stack_bytes);
void stack_note_adopted(bool is_main);
bool stack_contains(uint64_t address);
/* Whether the thread, now at `sp`, has certainly left a call that it made at `earlier_sp`. */
bool stack_has_unwound(uint64_t sp, uint64_t earlier_sp);
/* Static TLS is carved out of each thread's stack. */
void stack_add_static_tls(size_t bytes);
