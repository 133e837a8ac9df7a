#include "io_wait.h"

#include "endpoints.h"
#include "open_wait.h"

enum {
	/* A quicker read or write cannot have blocked. Switch records sort out the rest. */
	SLOW_IO_US = 3,
	/* Without them, only a length that copying seldom takes is believed. */
	SLOW_IO_WITHOUT_SWITCHES_US = 50,
};

/* A signal handler's write to a pipe is how many programs wake their loop. */
static COLD void log_nested_send(const struct io_call *io, const struct unwind_frame *caller)
{
	uint64_t amount = io->offered ?: endpoint_kind(io->endpoint) == ENDPOINT_EVENTFD;

	if (io->sends && amount)
		endpoint_log_transfer(io->call, io->endpoint, ACTION_SEND, amount, caller);
}

HOT uint32_t wait_begin_io(const struct io_call *io, const struct unwind_frame *caller)
{
	struct thread *self = wait_enter_outermost(GROUP_IO, caller->sp);
	if (unlikely(!self)) {
		log_nested_send(io, caller);
		return 0;
	}

	uint32_t ticket = wait_open(self, io->call, caller);
	self->slot->wait.what = (struct wait_description){.call = (uint8_t)io->call,
							  .flags = io->sends ? FLAG_FOR_ROOM : 0,
							  .stack = RECORD_STACK_SITE,
							  .object = io->endpoint,
							  .arguments[WAIT_AMOUNT] = io->offered,
							  .frame = caller->ip};
	wait_publish_unlogged(self);
	thread_leave(self);
	return ticket;
}

/* One that cannot block is only logged because the collector may have announced it. */
ALWAYS_INLINE bool is_slow(const struct open_wait *wait, uint64_t now, bool never_blocks)
{
	uint64_t us = never_blocks                      ? UNANNOUNCED_US
		      : recording.settings.has_switches ? SLOW_IO_US
							: SLOW_IO_WITHOUT_SWITCHES_US;
	return now - wait->unlogged_begin >= ticks_from_us(us);
}

static __attribute__((noinline)) void log_as_wait(struct thread *self, const struct io_call *io,
						  struct record end, int64_t amount, bool moved)
{
	self->slot->wait.what.arguments[WAIT_AMOUNT] = moved && io->sends ? (uint64_t)amount : 0;
	wait_log_late(self, EFFORT_FULL);
	wait_log_end(self, end, &(uint64_t){amount ? READY_WITH_DATA : READY_AT_END},
		     moved && !io->sends);
	if (moved && !io->sends)
		endpoint_write_transfer(self, io->call, io->endpoint, ACTION_RECEIVE,
					(uint64_t)amount, end.time, NULL);
}

HOT void wait_end_io(uint32_t ticket, const struct io_call *io, enum call_result result,
		     int64_t amount)
{
	struct thread *self = wait_enter_to_finish(ticket);

	if (unlikely(!self))
		return;
	/* The way back from the kernel has kept this reading from running ahead. */
	uint64_t now = ticks_now();
	bool moved = endpoint_carries_data(io->endpoint) && amount >= (io->sends ? 1 : 0);

	if (unlikely(is_slow(&self->wait, now, io->never_blocks)))
		log_as_wait(self, io, (struct record){.result = result & 15, .time = now}, amount,
			    moved);
	/* A send goes before the receive that takes it, so it has the time at which it began. */
	else if (moved)
		endpoint_write_transfer(self, io->call, io->endpoint,
					io->sends ? ACTION_SEND : ACTION_RECEIVE, (uint64_t)amount,
					io->sends ? self->wait.unlogged_begin : now,
					&self->wait.caller);
	wait_leave_finished(self);
}
