#include "runtimes/team.h"

#include "call.h"
#include "lock.h"

enum {
	USER_CELLS = 256,
	/* Above every address, so that two leaders of one region have a barrier each. */
	LEADER_SHIFT = 48,
};

/* Threads that hold or want a lock, by a hash of its address. Relaxed: they only choose what to
 * log. */
static struct {
	alignas(64) _Atomic uint32_t count;
} users[USER_CELLS];

const void *team_begin_region(const void *code, bool names_it, const struct unwind_frame *caller)
{
	const struct thread *self = thread_current(GROUP_OPENMP);

	if (!self)
		return NULL;
	const void *region = (const void *)(((uintptr_t)code & ~UINT64_C(1)) ^
					    (uint64_t)(self->kept.index + 1) << LEADER_SHIFT);
	call_log_wake(CALL_omp_parallel, region, names_it ? (intptr_t)code : 0, caller);
	return region;
}

void team_end_region(const void *region, const struct unwind_frame *caller)
{
	team_end_wait();
	if (region)
		call_log(CALL_omp_parallel_end, region, 0, RESULT_OK, caller);
}

void team_begin_wait(enum call call, const void *region, const struct unwind_frame *caller)
{
	uint32_t ticket = wait_begin(call, (struct wait_details){.object = region}, caller);

	if (ticket)
		current_thread->team = (struct team_state){ticket, region};
}

static bool is_waiting(const struct thread *self)
{
	return self->wait.serial && self->wait.serial == self->team.ticket;
}

void team_end_wait(void)
{
	if (is_waiting(current_thread))
		wait_end(current_thread->team.ticket, RESULT_OK);
}

struct team_wait team_interrupt_wait(void)
{
	const struct thread *self = current_thread;

	if (!is_waiting(self))
		return (struct team_wait){CALL_none};
	struct team_wait wait = {self->wait.call, self->team.region};
	wait_end(self->team.ticket, RESULT_INTERRUPTED);
	return wait;
}

static _Atomic uint32_t *users_of(const void *lock)
{
	return &users[((uintptr_t)lock * UINT64_C(0x9e3779b97f4a7c15)) >> 56].count;
}

static bool watches_locks(void)
{
	return group_is_on(GROUP_OPENMP) && group_is_on(GROUP_LOCK);
}

uint32_t team_lock_begin(enum call call, const void *lock, const struct unwind_frame *caller)
{
	if (!watches_locks() || !atomic_fetch_add_explicit(users_of(lock), 1, memory_order_relaxed))
		return 0;
	return wait_begin(call, (struct wait_details){.object = lock}, caller);
}

void team_lock_end(uint32_t ticket, enum call call, const void *lock,
		   const struct unwind_frame *caller)
{
	if (ticket)
		wait_finish(ticket, RESULT_OK, true, 0);
	else if (watches_locks() &&
		 !lock_count_acquired(call, (void *)lock, caller->ip, caller->sp))
		lock_log_acquired(call, (void *)lock, caller);
}

void team_lock_taken(enum call call, const void *lock, const struct unwind_frame *caller)
{
	atomic_fetch_add_explicit(users_of(lock), watches_locks(), memory_order_relaxed);
	team_lock_end(0, call, lock, caller);
}

static int leave_to_caller(void *lock)
{
	(void)lock;
	return 0;
}

void team_unlock(const void *lock, const struct unwind_frame *caller)
{
	if (!watches_locks())
		return;
	bool is_awaited = atomic_fetch_sub_explicit(users_of(lock), 1, memory_order_relaxed) > 1;
	if (!lock_count_release((void *)lock, is_awaited))
		lock_log_release(CALL_omp_unlock, (void *)lock, leave_to_caller, is_awaited,
				 caller);
}
