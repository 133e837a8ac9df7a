/*
 * What each descriptor refers to (see endpoint.h). The kernel is asked once, when a descriptor is
 * made or first used, and the answer is kept until it is closed. We never act on a descriptor by
 * that answer, so one that is out of date can mislabel a wait but do no harm.
 */
#pragma once

#include "endpoint.h"
#include "thread.h"

enum {
	ENDPOINT_MAX_FD = 1 << 16
};

extern HIDDEN _Atomic uint64_t endpoint_ids[ENDPOINT_MAX_FD];

COLD uint64_t endpoint_identify(int fd, const struct unwind_frame *caller);

/* 0 if it cannot be told. */
ALWAYS_INLINE uint64_t endpoint_of(int fd, const struct unwind_frame *caller)
{
	if (unlikely((unsigned)fd >= ENDPOINT_MAX_FD))
		return 0;
	/* Acquire: our records come after the one that describes it. */
	uint64_t id = atomic_load_explicit(&endpoint_ids[fd], memory_order_acquire);
	return likely(id) ? id : endpoint_identify(fd, caller);
}

/* After the call that made them. Each returns the id, or 0. */
uint64_t endpoint_created(int fd, enum endpoint_kind kind, const struct unwind_frame *caller);
void endpoint_pair_created(const int fds[2], enum endpoint_kind kind,
			   const struct unwind_frame *caller);
/* `asked_for` is connect's address, or NULL. */
uint64_t endpoint_socket_changed(int fd, enum endpoint_origin origin, const void *asked_for,
				 socklen_t length, const struct unwind_frame *caller);
void endpoint_duplicated(int fd, int copy);

/* Before the call, so that the close comes before the end of file that it causes. */
uint64_t endpoint_closing(int fd, const struct unwind_frame *caller);
/* After it, with what that returned: another thread may have used the descriptor in between. */
void endpoint_closed(int fd, uint64_t id);
void endpoints_closing_range(unsigned first, unsigned last, unsigned flags,
			     const struct unwind_frame *caller);

void endpoint_log_transfer(enum call call, uint64_t id, enum transfer_action action,
			   uint64_t amount, const struct unwind_frame *caller);
/* The same with the guard held. Without a `caller` it has the stack of the wait before it. */
void endpoint_write_transfer(struct thread *self, enum call call, uint64_t id,
			     enum transfer_action action, uint64_t amount, uint64_t time,
			     const struct unwind_frame *caller);
