/*
 * The kernel gives each tick to the thread that it finds running, as user or as system time. A
 * sample stands for those ticks, so a thread that runs for a tenth of a tick has one chance in ten
 * of a whole tick's weight, and a long system call is one heavy sample on the stack that made it.
 */
#include "sample.h"

#include "log.h"
#include "signals.h"
#include "stack.h"

#include <sys/uio.h>

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time = {0};
	system_call(SYS_clock_gettime, clock, &time);
	return timespec_ns(time);
}

/* The ns that a sample would stand for now; 0 if none is due, as at a rate below the tick's. */
static uint64_t weigh(struct sampler_state *state, bool *is_system)
{
	const struct sampler_settings *settings = &recording.settings.sampler;
	uint64_t all = read_clock(TICKS_CLOCK), user = read_clock(USER_TICKS_CLOCK);
	uint64_t ns = state->knows_clocks ? all - state->all_ns : settings->tick_ns;

	*is_system = state->knows_clocks && 2 * (user - state->user_ns) < ns;
	state->all_ns = all;
	state->user_ns = user;
	state->knows_clocks = true;
	if (settings->period_ns <= settings->tick_ns)
		return ns;
	state->owed_ns += ns;
	ns = state->owed_ns - state->owed_ns % settings->period_ns;
	state->owed_ns -= ns;
	return ns;
}

/* Where a coroutine's stack ends is unknown, so the kernel copies it and stops at a fault. */
static uint64_t copy_foreign_stack(uint64_t *to, uint64_t sp, uint64_t most)
{
	if (!recording.settings.sampler.may_read_memory || recording.sandboxed)
		return 0;
	long bytes = system_call(SYS_process_vm_readv, recording.pid, (&(struct iovec){to, most}),
				 1, (&(struct iovec){(void *)sp, most}), 1, 0);
	return bytes > 0 ? (uint64_t)bytes & ~UINT64_C(7) : 0;
}

static void capture(struct sample *sample, const ucontext_t *context)
{
	uint64_t most = recording.settings.stack_depth > 1 ? recording.settings.ring_bytes / 8 : 8;
	uint64_t sp = CONTEXT_SP(context);
	unsigned core = 0;

	system_call(SYS_getcpu, &core);
	sample->arguments[SAMPLE_ARGUMENT_IP] = CONTEXT_IP(context);
	sample->arguments[SAMPLE_ARGUMENT_SP] = sp;
	sample->arguments[SAMPLE_ARGUMENT_FP] = CONTEXT_FP(context);
	sample->arguments[SAMPLE_ARGUMENT_LINK] = CONTEXT_LINK(context);
	sample->arguments[SAMPLE_ARGUMENT_CORE] = core;
	most = most < SAMPLE_STACK_BYTES ? most : SAMPLE_STACK_BYTES;
	bool is_own = sp % 8 == 0 && stack_contains(sp) && memory_is_readable((const void *)sp);
	sample->stack_at = is_own ? sp : (uintptr_t)sample->stack;
	sample->stack_bytes = is_own ? stack_readable_bytes(sp, most)
				     : copy_foreign_stack(sample->stack, sp, most);
}

/* For one that is not logged before the handler returns. */
static void hold_back(struct sample *sample)
{
	if (sample->stack_at != (uintptr_t)sample->stack)
		stack_copy(sample->stack, sample->stack_at, sample->stack_bytes);
	sample->stack_at = (uintptr_t)sample->stack;
}

/* That call's record will bear an earlier time, so it has to come first. */
static bool must_wait_for_call(const struct thread *self)
{
	return self->wait.serial && self->wait.unlogged_begin;
}

void sample_log_pending(struct thread *self)
{
	const struct sample *sample = self->sampler.sample;
	size_t words = SAMPLE_ARGUMENT_COUNT + sample->stack_bytes / 8;

	if (must_wait_for_call(self))
		return;
	/* The end of a run of yields bears an earlier time too. */
	if (self->yield_ended)
		yield_close_run(self);
	/* No thread waits, or loses an event, for the sake of a sample. */
	struct record *record =
		ring_used(&self->ring) > self->ring.size / 2
			? NULL
			: log_reserve(self,
				      (struct record){.kind = RECORD_SAMPLE,
						      .flags = sample->is_system ? FLAG_SYSTEM : 0,
						      .argument_count = SAMPLE_ARGUMENT_COUNT,
						      .time = ticks_now(),
						      .object = self->pending_sample_ns},
				      words);
	if (record) {
		stack_copy(record->body, (uintptr_t)sample->arguments, sizeof sample->arguments);
		stack_copy(record->body + SAMPLE_ARGUMENT_COUNT, sample->stack_at,
			   sample->stack_bytes);
		log_commit(self, words);
	}
	/* The handler may fill the sample anew from here on. */
	atomic_signal_fence(memory_order_seq_cst);
	self->pending_sample_ns = 0;
}

void sample_take(struct thread *self, const ucontext_t *context)
{
	struct sampler_state *state = &self->sampler;
	bool is_system;
	uint64_t ns = weigh(state, &is_system);
	/* If we have interrupted a record, its thread_leave() logs the sample. */
	bool is_free = !self->guard && thread_guard(self, CONTEXT_SP(context));

	if (is_free && self->pending_sample_ns)
		sample_log_pending(self);
	/* With one still held back, the thread is in the same call yet. */
	if (ns && !self->pending_sample_ns) {
		capture(state->sample, context);
		state->sample->is_system = is_system;
		if (!is_free || must_wait_for_call(self))
			hold_back(state->sample);
	}
	self->pending_sample_ns += ns;
	if (is_free)
		thread_leave(self);
}
