#include "wait.h"

#include "budget.h"
#include "counts.h"
#include "held.h"
#include "log.h"
#include "readings.h"
#include "sandbox.h"
#include "stack.h"

enum {
	/* A read or write that was quicker cannot have blocked. Switch records sort out the rest;
	 */
	SLOW_IO_US = 3,
	/* without them, only a length that copying seldom takes is believed. */
	SLOW_IO_WITHOUT_SWITCHES_US = 50,
	TIMEOUT_MAX_SECONDS = 1 << 30,
};

enum call_result result_of_error(int error)
{
	switch (error) {
	case 0:
	case EOWNERDEAD:
		return RESULT_OK;
	case EBUSY:
	case EAGAIN:
		return RESULT_BUSY;
	case ETIMEDOUT:
		return RESULT_TIMED_OUT;
	case EINTR:
		return RESULT_INTERRUPTED;
	default:
		return RESULT_FAILED;
	}
}

uint64_t timeout_after(const struct timespec *duration)
{
	if (!stack_contains((uintptr_t)duration) &&
	    !(sandbox_may_read(duration) && sandbox_may_read(&duration->tv_nsec)))
		return 0;
	if (duration->tv_sec < 0 || duration->tv_nsec < 0)
		return 1;
	if (duration->tv_sec > (time_t)TIMEOUT_MAX_SECONDS * 4)
		return (uint64_t)TIMEOUT_MAX_SECONDS * 4 * 1000000000;
	return timespec_ns(*duration) ? timespec_ns(*duration) : 1;
}

uint64_t timeout_at(clockid_t clock, const struct timespec *deadline)
{
	uint64_t due = timeout_after(deadline);
	if (!due ||
	    (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME))
		return 0;
	uint64_t now = clock_ns(clock);
	return due > now ? due - now : 1;
}

static uint32_t open_wait(struct thread *self, enum call call, const struct unwind_frame *caller)
{
	self->wait_serial += self->wait_serial == UINT32_MAX ? 2 : 1;
	/* With no countdown, whatever the thread calls next comes by wait_close_if_abandoned(). */
	self->wait = (struct open_wait){.serial = self->wait_serial,
					.call = call,
					.caller = *caller,
					.countdown = self->countdown};
	self->countdown = 0;
	return self->wait_serial;
}

/* A signal handler's wait, or one that libc makes inside another, is part of the outer one. */
static struct thread *enter_outermost(enum call call, const struct unwind_frame *caller)
{
	struct thread *self = thread_enter_at(call_info(call)->group, caller->sp);
	if (self && unlikely(self->wait.serial)) {
		thread_leave(self);
		return NULL;
	}
	return self;
}

uint32_t wait_begin(enum call call, struct wait_details details, const struct unwind_frame *caller)
{
	const struct call_info *info = call_info(call);
	struct thread *self = enter_outermost(call, caller);
	if (!self)
		return 0;

	uint64_t now = ticks_now();
	uint64_t arguments[] = {details.timeout_ns,
				group_is_on(GROUP_LOCK) ? (uintptr_t)details.mutex : 0};
	if (self->held_count)
		held_log(self, NULL, now);
	if (unlikely(group_is_on(GROUP_UNIT)))
		readings_log_edge(self, now);

	bool is_flood = info->role == ROLE_YIELD && !budget_allows_wake_stack(self, now);
	struct captured_stack stack =
		stack_capture(self, caller, is_flood ? EFFORT_SITE : EFFORT_FULL);
	log_full(self,
		 &(struct record){.kind = RECORD_WAIT_BEGIN,
				  .call = (uint8_t)call,
				  .time = now,
				  .object = (uintptr_t)details.object},
		 arguments, 2, &stack);

	uint32_t ticket = open_wait(self, call, caller);
	self->wait.retakes_mutex = arguments[1] != 0;
	/* A mutex and a futex show their waiters themselves. */
	if (info->object_kind == OBJECT_RWLOCK || info->object_kind == OBJECT_SPINLOCK ||
	    info->object_kind == OBJECT_CONDITION || info->object_kind == OBJECT_SEMAPHORE) {
		self->wait.waiters = wait_cell(details.object, info->group == GROUP_LOCK);
		/* Relaxed, as is the decrement: see has_waiters(). */
		atomic_fetch_add_explicit(self->wait.waiters, 1, memory_order_relaxed);
	}
	thread_leave(self);
	return ticket;
}

uint32_t wait_begin_io(enum call call, const struct unwind_frame *caller)
{
	struct thread *self = enter_outermost(call, caller);
	if (!self)
		return 0;

	struct shared_slot *slot = self->kept.slot;
	uint32_t ticket = open_wait(self, call, caller);
	slot->io_site = caller->ip;
	slot->io_call = call;
	self->wait.unlogged_begin = ticks_now();
	/* Release: the site and the call are there for whoever sees this time. */
	atomic_store_explicit(&slot->io_begin, self->wait.unlogged_begin, memory_order_release);
	thread_leave(self);
	return ticket;
}

/* Returns false if it was too quick to be worth it. */
static bool log_io_begin(struct thread *self, uint64_t now, bool caller_is_there)
{
	const struct open_wait *wait = &self->wait;
	uint64_t slow = ticks_from_us(
		recording.settings.has_switches ? SLOW_IO_US : SLOW_IO_WITHOUT_SWITCHES_US);
	bool is_slow = now - wait->unlogged_begin >= slow;

	if (is_slow) {
		struct captured_stack stack = stack_capture(
			self, &wait->caller, caller_is_there ? EFFORT_FULL : EFFORT_SITE);
		log_full(self,
			 &(struct record){.kind = RECORD_WAIT_BEGIN,
					  .call = (uint8_t)wait->call,
					  .time = wait->unlogged_begin},
			 NULL, 0, &stack);
	}
	/* Release: a collector that no longer sees it here sees it in the ring. */
	atomic_store_explicit(&self->kept.slot->io_begin, 0, memory_order_release);
	return is_slow;
}

static void close_wait(struct thread *self, enum call_result result, bool holds_lock,
		       uint64_t child_pid)
{
	struct open_wait *wait = &self->wait;
	uint64_t now = ticks_after();

	if (!wait->unlogged_begin || log_io_begin(self, now, result != RESULT_CANCELLED)) {
		if (unlikely(group_is_on(GROUP_UNIT)))
			readings_log_edge(self, now);
		log_record(self, (struct record){.kind = RECORD_WAIT_END,
						 .call = (uint8_t)wait->call,
						 .result = result & 15,
						 .flags = holds_lock ? FLAG_WAITED : 0,
						 .time = now,
						 .object = child_pid});
	}
	if (wait->waiters)
		atomic_fetch_sub_explicit(wait->waiters, 1, memory_order_relaxed);
	wait->serial = 0;
	self->countdown = wait->countdown;
	if (self->counting_period)
		counts_review(self, now);
}

void wait_finish(uint32_t ticket, enum call_result result, bool holds_lock, uint64_t child_pid)
{
	/* Looked up anew: a signal handler may have forked meanwhile. */
	struct thread *self = ticket ? thread_current(GROUP_THREAD) : NULL;

	if (!self || self->wait.serial != ticket || !thread_guard(self, self->wait.caller.sp))
		return;
	close_wait(self, result, holds_lock, child_pid);
	thread_leave(self);
	/* Relaxed: a futex word that guards no other memory. */
	if (unlikely(atomic_load_explicit(&recording.unforked->leaving, memory_order_relaxed)))
		leave_stand_still(self);
}

static bool is_abandoned(const struct open_wait *wait, enum event_group group, uint64_t sp)
{
	/* No signal handler may use a mutex, so this is the cleanup after a cancellation. */
	if (wait->retakes_mutex && group == GROUP_LOCK)
		return true;
	if (!stack_contains(sp) || !stack_contains(wait->caller.sp))
		return false;
#ifdef __x86_64__
	if (sp < wait->caller.sp)
		return *(const uint64_t *)(wait->caller.sp - 8) != wait->caller.ip;
#endif
	return stack_has_unwound(sp, wait->caller.sp);
}

void wait_close_if_abandoned(struct thread *self, enum event_group group, uint64_t sp)
{
	if (is_abandoned(&self->wait, group, sp))
		close_wait(self, RESULT_CANCELLED, self->wait.retakes_mutex, 0);
}

void wait_close_at_exit(struct thread *self)
{
	if (self->wait.serial && thread_guard(self, UINT64_MAX)) {
		close_wait(self, RESULT_CANCELLED, self->wait.retakes_mutex, 0);
		thread_leave(self);
	}
}
