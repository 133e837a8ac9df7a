#include "yield.h"

#include "log.h"
#include "wait.h"

enum {
	/* Enough to test a flag, read a clock or pause. More than that between yields is work. */
	GAP_US = 1
};

/* False if the collector has it. Relaxed: it guards nothing, and `busy` holds the merge back. */
static bool take_end(struct thread *self)
{
	self->yield_ended = 0;
	return atomic_exchange_explicit(&thread_counting(self)->yield_end, 0, memory_order_relaxed);
}

void yield_close_run(struct thread *self)
{
	uint64_t ended = self->yield_ended;

	if (take_end(self))
		log_arguments(self,
			      (struct record){.kind = RECORD_WAIT_END,
					      .call = (uint8_t)self->wait.call,
					      .time = ended},
			      &self->repeated_yields, 1);
}

static uint32_t continue_run(struct thread *self, const struct unwind_frame *caller)
{
	if (self->wait.caller.ip != caller->ip || self->wait.caller.sp != caller->sp ||
	    self->held_count || !thread_guard(self, caller->sp))
		return 0;
	/* A signal handler may have closed the run before the guard was ours. */
	if (self->yield_ended && ticks_now() - self->yield_ended < ticks_from_us(GAP_US) &&
	    take_end(self)) {
		/* Relaxed: the next store of yield_end releases it. */
		atomic_store_explicit(&thread_counting(self)->repeated_yields,
				      ++self->repeated_yields, memory_order_relaxed);
		self->wait.serial = self->wait_serial;
		self->counts_inline = false;
	}
	thread_leave(self);
	return self->wait.serial;
}

uint32_t yield_begin(enum call call, const struct unwind_frame *caller)
{
	struct thread *self = thread_current(GROUP_SCHED);
	if (!self || recording_is_paused())
		return 0;
	uint32_t ticket = self->yield_ended ? continue_run(self, caller) : 0;

	return ticket ? ticket : wait_begin(call, (struct wait_details){0}, caller);
}

void yield_end(uint32_t ticket)
{
	/* Looked up anew: a signal handler may have forked meanwhile. */
	struct thread *self = ticket ? thread_current(GROUP_THREAD) : NULL;
	if (!self)
		return;

	/* Relaxed: a futex word that guards no other memory. */
	if (recording.settings.log_everything || group_is_on(GROUP_UNIT) ||
	    atomic_load_explicit(&recording.unforked->leaving, memory_order_relaxed)) {
		wait_end(ticket, RESULT_OK);
		return;
	}
	if (self->wait.serial != ticket || !thread_guard(self, self->wait.caller.sp))
		return;
	self->wait.serial = 0;
	self->counts_inline = self->is_counting;
	self->yield_ended = ticks_now();
	/* Release: a collector that sees it sees the run's beginning in the ring, and its count. */
	atomic_store_explicit(&thread_counting(self)->yield_end, self->yield_ended,
			      memory_order_release);
	thread_leave(self);
}
