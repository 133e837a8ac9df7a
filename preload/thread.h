/* A thread's private state, and the way into and out of the recording path. */
#pragma once

#include "recording.h"

#include <pthread.h>

enum {
	SAMPLE_CELLS = 256,
	STACK_MAX_FRAMES = 250,
	KEPT_STACK_READS = 99,
};

#define NO_IMAGE UINT32_MAX

/* The frame that called the function in which this stands. */
#if defined(__clang__) && defined(__aarch64__)
#define CALLER_SP __builtin_sponentry()
#else
#define CALLER_SP __builtin_dwarf_cfa()
#endif
#define CALL_SITE unwind_plain_address((uintptr_t)__builtin_return_address(0))
#define CALLER                                                                                     \
	(&(const struct unwind_frame){CALL_SITE, (uintptr_t)CALLER_SP,                             \
				      *(const uint64_t *)__builtin_frame_address(0)})

/* See hold_sample.h. Calls are numbered as in `calls` of struct thread. */
struct sample_cell {
	uint32_t skipped; /* holds that its next sample will stand for */
	uint32_t sampled_at;
};

struct sampling {
	uint32_t spacing; /* of the thread's calls, from one sample of a cell to its next */
	uint32_t round_first_call, round_samples;
	uint64_t round_began, random;
};

/* See kept_stacks.h. */
struct kept_stack {
	struct unwind_frame start; /* fp is 0 unless the walk went by it */
	uint64_t name;
	uint32_t read_count;
	uint64_t reads[KEPT_STACK_READS];
};

/* A rate limit: the time up to which its allowance has been spent. */
struct budget {
	uint64_t spent_until;
};

struct open_wait {
	uint32_t serial; /* 0: the thread is not waiting */
	uint8_t call;
	bool retakes_mutex;
	struct unwind_frame caller;
	_Atomic uint32_t *waiters;
	uint64_t unlogged_begin; /* of one that is only in the slot so far */
};

/* See runtimes/team.h. */
struct team_state {
	uint32_t ticket;
	const void *region;
};

/* A descriptor of ours, with what proves that the number still is. */
struct owned_fd {
	int fd;
	uint64_t id;
};

/* See sampler.h. */
struct sampler_state {
	_Atomic int timer; /* 1 + its number, or 0 */
	struct sample *sample;
	uint64_t all_ns, user_ns, owed_ns;
	size_t programs_stack_bytes; /* of its own alternate stack, if that is in use */
	bool knows_clocks, is_held;
};

struct thread {
	/* A thread comes back to a cold cache, so what every call touches shares one line. */
	alignas(64) struct shared_slot *slot; /* not cleared for the next thread */
	uint32_t image;     /* equals unforked->image while this state may be used */
	bool counts_inline; /* it is counting, and in no wait */
	bool is_counting;
	uint32_t count_mask;
	uint32_t held_count;
	uint32_t calls; /* that did not wait, counted or logged. It may wrap */
	uint32_t wait_serial;
	struct count_entry *counts;
	uint64_t guard;       /* while it records: the stack pointer of the wrapper's caller */
	uint64_t yield_ended; /* see yield.h; 0 outside a run */
	uint64_t pending_sample_ns; /* what its sample stands for, while that is not in the ring */

	struct ring_writer ring;
	uint64_t next_bell; /* the doorbell is not rung again before the ring's head is here */
	uint64_t lost, lost_logged;

	struct open_wait wait;
	struct budget stack_budget, wake_budget;
	uint32_t kept_stack_tags[KEPT_STACK_COUNT], next_kept_stack;
	struct budget log_budget;
	uint64_t repeated_yields, stalls;
	uint64_t stuck_at; /* 1 + the tail at which we gave up waiting for room */
	struct sampler_state sampler;
	struct team_state team;

	uint32_t reviewed_calls;
	uint64_t reviewed_earned;
	struct sampling sampling;
	uint32_t count_stage, count_used, count_first_index;
	uint64_t refused_at; /* how far it had come when its guard last turned a call away */
	uint64_t refused_since;
	uint32_t refusals, exit_rounds;
	uint64_t asked_for[8]; /* return addresses whose rules are on their way */

	uint32_t tid;
	pthread_t handle;
	uint32_t suspended_image; /* while a child may be running on this thread's memory */
	bool shares_memory_for_good, has_counters, in_allocator;
	struct owned_fd schedstat;
	uint64_t allocator_calls, allocator_bytes, allocator_ticks;

	struct {
		void *routine, *argument;
		size_t stack_bytes;
		_Atomic uint32_t gate;
		uint32_t in_image; /* until it has passed the gate */
	} start;

	/* From here on nothing is cleared for the next thread. */
	struct thread_mappings {
		uint32_t index;
		struct count_entry *extension;
	} kept;
	struct owned_fd counters[COUNTER_MAX_EVENTS];
	struct perf_event_mmap_page *counter_pages[COUNTER_MAX_EVENTS];
	uint32_t sample_countdowns[SAMPLE_CELLS];
	uint64_t scratch[1 + STACK_MAX_FRAMES]; /* kept off the stack, which may be tiny */
	struct kept_stack kept_stacks[KEPT_STACK_COUNT];
	struct sample_cell sample_cells[SAMPLE_CELLS];
};

/* Never NULL: until a thread is adopted it points to a state that fails every check. */
extern HIDDEN __thread struct thread *current_thread;
extern HIDDEN pthread_key_t thread_exit_key;

/* Called once, at relocation. `at_thread_exit` becomes the destructor of thread_exit_key. */
void threads_prepare(void (*at_thread_exit)(void *));
COLD struct thread *thread_adopt(void);
COLD bool thread_recover_guard(struct thread *self, uint64_t sp);
/* Writes the first record of a thread's ring. `creator` may be NULL. */
void thread_announce(struct thread *thread, enum thread_origin origin,
		     const struct thread *creator);
/* Makes `self` the calling thread's state. */
void thread_install(struct thread *self);
void thread_log_own_name(struct thread *self);
/* Before vfork or clone: until further notice, ask the kernel who is calling. */
void thread_suspend(bool for_good);
/* Stops recording the calling thread, which is about to lose the means, as will its offspring. */
void thread_abandon(void);

ALWAYS_INLINE bool thread_is_valid(const struct thread *self)
{
	/* Relaxed: only this process's own start or fork changes it. */
	return self->image ==
	       atomic_load_explicit(&recording.unforked->image, memory_order_relaxed);
}

ALWAYS_INLINE struct shared_counting *thread_counting(const struct thread *self)
{
	return &self->slot->counting;
}

/* The calling thread, adopted if need be; NULL if this group is not being recorded. */
ALWAYS_INLINE struct thread *thread_current(enum event_group group)
{
	struct thread *self = current_thread;
	if (!group_is_on(group))
		return NULL;
	if (likely(thread_is_valid(self)))
		return self;
	self = thread_adopt();
	return group_is_on(group) ? self : NULL;
}

/* Takes the guard against a signal handler's calls. False if we are that handler. */
ALWAYS_INLINE bool thread_guard(struct thread *self, uint64_t sp)
{
	if (unlikely(self->guard) && !thread_recover_guard(self, sp))
		return false;
	self->guard = sp;
	/* Relaxed: the collector allows for a store that is still on its way. */
	atomic_store_explicit(&self->slot->busy, 1, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	return true;
}

void sample_log_pending(struct thread *self);

ALWAYS_INLINE void thread_leave(struct thread *self)
{
	if (unlikely(self->pending_sample_ns))
		sample_log_pending(self);
	/* Release: a collector that sees us idle sees all that we committed. */
	atomic_store_explicit(&self->slot->busy, 0, memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
	self->guard = 0;
}

/* Closes a wait that the thread has left. If it refuses the call, it has dropped the guard. */
COLD bool wait_admits_call(struct thread *self, enum event_group group, uint64_t sp);
void yield_close_run(struct thread *self);
COLD void leave_stand_still(const struct thread *self);

/* The thread, guarded until thread_leave(); NULL if the call is to go unrecorded. */
ALWAYS_INLINE struct thread *thread_enter_at(enum event_group group, uint64_t sp)
{
	struct thread *self = thread_current(group);
	if (!self || !thread_guard(self, sp))
		return NULL;
	if (unlikely(self->wait.serial))
		return wait_admits_call(self, group, sp) ? self : NULL;
	if (unlikely(self->yield_ended))
		yield_close_run(self);
	return self;
}

ALWAYS_INLINE struct thread *thread_enter_unless_paused(enum event_group group, uint64_t sp)
{
	return recording_wants(group) ? thread_enter_at(group, sp) : NULL;
}

#define thread_enter(group) thread_enter_at(group, (uintptr_t)CALLER_SP)
