/* One CPU sample: what it weighs, and its way into the ring. sampler.h says when it is taken. */
#pragma once

#include "thread.h"

#include <ucontext.h>

enum {
	SAMPLE_STACK_BYTES = 32 << 10
};

struct sample {
	uint64_t arguments[SAMPLE_ARGUMENT_COUNT];
	uint64_t stack_at, stack_bytes; /* the thread's stack itself, or the copy below */
	bool is_system;
	uint64_t stack[SAMPLE_STACK_BYTES / 8];
};

/* In the signal's handler, after a tick. */
void sample_take(struct thread *self, const ucontext_t *context);
/* The ticks up to the next sample are nobody's. */
static inline void sample_forget_ticks(struct thread *self)
{
	self->sampler.knows_clocks = false;
}
