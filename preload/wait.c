#include "wait.h"

#include "budget.h"
#include "held.h"
#include "open_wait.h"
#include "readings.h"
#include "sandbox.h"

enum {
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

/* One that spins has CPU samples, which cannot be logged before its beginning is. */
static bool sleeps_for_a_thread(enum call call)
{
	enum event_group group = call_info(call)->group;

	return !call_spins(call) &&
	       (group == GROUP_LOCK || group == GROUP_SYNC || group == GROUP_FUTEX);
}

/*
 * During a pause, a wait matters only if it lasts until the resume. So it is left in the slot,
 * provided that its stack needs no record, nor the hold that it ends.
 */
static __attribute__((noinline)) bool leave_in_slot(struct thread *self, enum call call,
						    struct wait_details details,
						    const struct unwind_frame *caller)
{
	const struct kept_stack *kept =
		sleeps_for_a_thread(call) ? kept_stack_find(self, caller) : NULL;

	if (!kept ||
	    (details.mutex ? !held_pop(self, details.mutex) : self->held_count == HELD_MAX))
		return false;
	self->slot->wait.what = (struct wait_description){
		.call = (uint8_t)call,
		.stack = RECORD_STACK_KEPT,
		.object = (uintptr_t)details.object,
		.arguments = {details.timeout_ns, (uintptr_t)details.mutex},
		.frame = kept->name};
	wait_publish_unlogged(self);
	return true;
}

ALWAYS_INLINE void log_begin(struct thread *self, enum call call, struct wait_details details,
			     const struct unwind_frame *caller)
{
	uint64_t now = ticks_now();

	if (unlikely(self->held_count))
		held_log(self, NULL, now);
	if (unlikely(group_is_on(GROUP_UNIT)))
		readings_log_edge(self, now);

	bool is_flood = call_info(call)->role == ROLE_YIELD && !budget_allows_wake_stack(self, now);
	log_with_stack(self,
		       (struct record){.kind = RECORD_WAIT_BEGIN,
				       .call = (uint8_t)call,
				       .time = now,
				       .object = (uintptr_t)details.object},
		       (uint64_t[]){details.timeout_ns, (uintptr_t)details.mutex}, WAIT_MUTEX + 1,
		       caller, is_flood ? EFFORT_SITE : EFFORT_FULL);
}

HOT uint32_t wait_begin_on(enum call call, const volatile void *object, const void *mutex,
			   uint64_t timeout_ns, const struct unwind_frame *caller)
{
	const struct call_info *info = call_info(call);
	struct thread *self = wait_enter_outermost(info->group, caller->sp);
	if (unlikely(!self))
		return 0;

	uint32_t ticket = wait_open(self, call, caller);
	struct wait_details details = {object, group_is_on(GROUP_LOCK) ? mutex : NULL, timeout_ns};
	self->wait.retakes_mutex = details.mutex != NULL;
	if (likely(!recording_is_paused()) || !leave_in_slot(self, call, details, caller))
		log_begin(self, call, details, caller);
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

void wait_log_late(struct thread *self, enum stack_effort effort)
{
	const struct wait_description *what = &self->slot->wait.what;

	log_with_stack(self,
		       (struct record){.kind = RECORD_WAIT_BEGIN,
				       .call = self->wait.call,
				       .flags = what->flags | FLAG_LATE,
				       .time = self->wait.unlogged_begin,
				       .object = what->object},
		       what->arguments, WAIT_ARGUMENT_COUNT, &self->wait.caller, effort);
}

ALWAYS_INLINE void log_end(struct thread *self, struct record end, const uint64_t *arguments,
			   size_t count)
{
	if (unlikely(group_is_on(GROUP_UNIT)))
		readings_log_edge(self, end.time);
	end.kind = RECORD_WAIT_END;
	end.call = self->wait.call;
	log_inline(self, end, arguments, count, RECORD_STACK_NONE, 0);
}

void wait_log_end(struct thread *self, struct record end, const uint64_t *arguments, size_t count)
{
	log_end(self, end, arguments, count);
}

/* For one that the thread has left without coming back through its wrapper. */
static void cancel_wait(struct thread *self)
{
	struct record end = {.result = RESULT_CANCELLED,
			     .flags = self->wait.retakes_mutex ? FLAG_WAITED : 0,
			     .time = ticks_after()};

	if (self->wait.unlogged_begin) {
		self->slot->wait.what.arguments[WAIT_AMOUNT] = 0;
		wait_log_late(self, EFFORT_SITE);
	}
	wait_log_end(self, end, NULL, 0);
	wait_forget(self);
}

/* For one that was left in the slot. False if nobody need hear of it. */
static __attribute__((noinline)) bool log_if_lasting(struct thread *self, uint64_t now,
						     bool holds_lock)
{
	const struct open_wait *wait = &self->wait;
	const struct wait_description *what = &self->slot->wait.what;

	if (!recording_is_paused() || now - wait->unlogged_begin >= ticks_from_us(UNANNOUNCED_US) ||
	    self->held_count == HELD_MAX) {
		wait_log_late(self, EFFORT_FULL);
		return true;
	}
	if (holds_lock && (wait->retakes_mutex || call_info(wait->call)->group == GROUP_LOCK)) {
		held_push_in_pause(
			self,
			(void *)(wait->retakes_mutex ? what->arguments[WAIT_MUTEX] : what->object),
			wait->call, wait->caller.ip);
	}
	return false;
}

static HOT void finish(uint32_t ticket, enum call_result result, bool holds_lock,
		       uint64_t child_pid, const uint64_t *arguments, size_t count)
{
	struct thread *self = wait_enter_to_finish(ticket);

	if (unlikely(!self))
		return;
	/* The waker's core has this line. It can be on its way while we log. */
	if (self->wait.waiters)
		prefetch_to_write(self->wait.waiters);
	uint64_t now = ticks_after();
	if (likely(!self->wait.unlogged_begin) || log_if_lasting(self, now, holds_lock))
		log_end(self,
			(struct record){.result = result & 15,
					.flags = holds_lock ? FLAG_WAITED : 0,
					.time = now,
					.object = child_pid},
			arguments, count);
	wait_leave_finished(self);
}

HOT void wait_finish(uint32_t ticket, enum call_result result, bool holds_lock, uint64_t child_pid)
{
	finish(ticket, result, holds_lock, child_pid, NULL, 0);
}

HOT void wait_end_because(uint32_t ticket, enum call_result result, const uint64_t *arguments,
			  size_t argument_count)
{
	finish(ticket, result, false, 0, arguments, argument_count);
}

static bool is_abandoned(const struct open_wait *wait, enum event_group group, uint64_t sp)
{
	/* No signal handler may use a mutex, so this is the cleanup after a cancellation. */
	if (wait->retakes_mutex && group == GROUP_LOCK)
		return true;
	/* These outlast the frame that began them. */
	if (call_info(wait->call)->group == GROUP_OPENMP)
		return false;
	if (!stack_contains(sp) || !stack_contains(wait->caller.sp))
		return false;
#ifdef __x86_64__
	if (sp < wait->caller.sp)
		return *(const uint64_t *)(wait->caller.sp - 8) != wait->caller.ip;
#endif
	return stack_has_unwound(sp, wait->caller.sp);
}

bool wait_admits_call(struct thread *self, enum event_group group, uint64_t sp)
{
	enum event_group outer = call_info(self->wait.call)->group;

	if (is_abandoned(&self->wait, group, sp)) {
		cancel_wait(self);
		return true;
	}
	/* How a runtime goes to sleep inside its own wait is its own business. */
	if ((outer != GROUP_OPENMP && outer != GROUP_MPI) ||
	    (group != GROUP_LOCK && group != GROUP_SYNC && group != GROUP_FUTEX))
		return true;
	thread_leave(self);
	return false;
}

void wait_close_at_exit(struct thread *self)
{
	if (self->wait.serial && thread_guard(self, UINT64_MAX)) {
		cancel_wait(self);
		thread_leave(self);
	}
}
