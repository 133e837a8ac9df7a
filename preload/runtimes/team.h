#pragma once

#include "thread.h"

/*
 * What both OpenMP runtimes come down to. A region is a barrier that is made where it begins:
 *
 *   leader   begin ====== wait   end  ==  begin ====
 *   worker         ==== wait . . . . . . . . .  ====      the collector makes the dots idle
 */

/*
 * The address that stands for the region at `code`, when this thread leads it. It is even. With
 * `names_it`, the region goes by `code` rather than by its call site.
 */
const void *team_begin_region(const void *code, bool names_it, const struct unwind_frame *caller);
void team_end_region(const void *region, const struct unwind_frame *caller);

/* The wait may outlast the caller's frame. There is one at a time; ending none does nothing. */
void team_begin_wait(enum call call, const void *region, const struct unwind_frame *caller);
void team_end_wait(void);

/* A thread that waits runs tasks meanwhile, and those are work. */
struct team_wait {
	enum call call; /* CALL_none if it was not waiting */
	const void *region;
};
struct team_wait team_interrupt_wait(void);

/* For locks that cannot be tried. The ticket of the first goes to the second. */
uint32_t team_lock_begin(enum call call, const void *lock, const struct unwind_frame *caller);
void team_lock_end(uint32_t ticket, enum call call, const void *lock,
		   const struct unwind_frame *caller);
void team_lock_taken(enum call call, const void *lock, const struct unwind_frame *caller);
/* Just before the release. */
void team_unlock(const void *lock, const struct unwind_frame *caller);
