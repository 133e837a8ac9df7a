/* Why a thread sleeps in the kernel uninterruptibly, from the stacks that `sched_switch` gives. */
#pragma once

#include "record/processes/tracked.h"
#include "symbols/unwinder.h"

enum {
	MOST_KERNEL_FRAMES = 32
};

/* Leaves the call and the stack in the thread's look, for the switch record that follows. */
void kernel_waits_take(struct tracked_thread *thread, const uint64_t *chain, size_t count,
		       struct unwind_request user);
