/* Calls that seldom block. Each is noted in the slot, and logged as a wait if it turns out slow. */
#pragma once

#include "thread.h"

struct io_call {
	enum call call;
	bool sends, never_blocks;
	uint64_t endpoint; /* or 0 */
	uint64_t offered;  /* what it means to send, where that is known beforehand */
};

enum {
	NO_TRANSFER = -1
};

/* Returns a ticket for wait_end_io(); 0 if the call goes unrecorded. */
uint32_t wait_begin_io(const struct io_call *io, const struct unwind_frame *caller);
/* `amount` is what it sent or received, or NO_TRANSFER. */
void wait_end_io(uint32_t ticket, const struct io_call *io, enum call_result result,
		 int64_t amount);
