#include "record/sources/looks.h"

#include "base/numbers.h"
#include "record/host/blocked_thread.h"
#include "record/processes/objects.h"
#include "record/processes/stacks.h"
#include "record/sources/slots.h"

#include <errno.h>

/* After this long, a look says nothing of what the thread blocks in. */
#define LOOK_LIFE MILLISECONDS(250)
/* Any timeout will do: it only tells that the wait is not for good. */
#define SOME_TIMEOUT (INT64_C(1) << 56)

enum {
	/* Looks take no more than this part of a core, after a first burst. */
	COST_DIVISOR = 50,
	BURST_NS = 1000000000,
	DENIED_PART = 20,
};

/* A lock that a look has found held. Its holder is known only while someone waits. */
struct awaited_lock {
	uint64_t object;
	uint32_t waiters, holder_tid, holder_id;
	bool is_rwlock;
};

struct looks {
	struct sink *sink;
	const struct session *session;
	struct process_table *processes;
	GHashTable *locks;
	uint64_t spent_until, denied_ns;
	guint next_polled;
	struct blocked_thread seen;
};

struct looks *looks_new(struct sink *sink, const struct session *session,
			struct process_table *processes)
{
	struct looks *looks = g_new0(struct looks, 1);

	looks->sink = sink;
	looks->session = session;
	looks->processes = processes;
	looks->locks = pair_table_new(g_free);
	return looks;
}

void looks_free(struct looks *looks)
{
	g_hash_table_unref(looks->locks);
	g_free(looks);
}

static struct tracked_thread *find_owner(const struct tracked_process *process, uint32_t own_tid)
{
	for (GList *link = process->threads.head; own_tid && link; link = link->next) {
		struct tracked_thread *thread = link->data;
		thread->own_tid =
			thread->own_tid ?: thread_own_tid(process->definition.pid, thread->tid);
		if (thread->own_tid == own_tid)
			return thread;
	}
	return NULL;
}

/* 0 if it is not blocked, or in a call that a wrapper tells of. */
static uint32_t read_stack(struct looks *looks, struct tracked_thread *thread)
{
	const struct blocked_thread *seen = &looks->seen;
	int error = blocked_thread_read(thread->process->definition.pid, thread->tid, &looks->seen);

	thread->look.is_denied = error == EACCES;
	if (error == EINTR)
		run_warn(looks->sink->run, "The program was stopped for a time, by a signal or a "
					   "debugger. That time shows as unexplained.");
	if (error || !stacks_locate(thread->process, seen->ip).module)
		return 0;
	bool may_be_wrapped =
		call_info(seen->call)->group != GROUP_SWITCH &&
		looks->sink->run->groups & GROUP_BIT(call_info(seen->call)->group) &&
		(!thread->look.was_paused || (thread->slot && slot_has_news(thread->slot)));
	return stacks_of_look(thread->process, seen->ip,
			      (struct stack_window){seen->sp, seen->stack_size, seen->stack},
			      may_be_wrapped);
}

static bool takes_lock(enum call call)
{
	return call == CALL_pthread_mutex_lock || call == CALL_pthread_rwlock_wrlock;
}

/* A lock is known by its holder, or from an earlier look. */
static enum object_kind kind_awaited(const struct blocked_thread *seen,
				     struct tracked_process *process, bool has_holder)
{
	if (seen->rwlock && (has_holder || objects_kind_at(process, seen->rwlock) == OBJECT_RWLOCK))
		return OBJECT_RWLOCK;
	if (seen->is_lock)
		return has_holder || objects_kind_at(process, seen->futex) == OBJECT_MUTEX
			       ? OBJECT_MUTEX
			       : OBJECT_FUTEX;
	/* Where a condition lies in a variable, that may have a name, as Python's GIL has. */
	return seen->has_timeout && !process->definition.traced &&
			       stacks_locate(process, seen->futex).module
		       ? OBJECT_CONDITION
		       : OBJECT_NONE;
}

static void name_lock(struct looks *looks, struct tracked_thread *thread, uint64_t now)
{
	const struct blocked_thread *seen = &looks->seen;
	struct look *look = &thread->look;
	struct tracked_process *process = thread->process;
	struct tracked_thread *owner =
		process->definition.traced ? NULL : find_owner(process, seen->owner);
	bool has_holder = owner && owner != thread;
	enum object_kind kind = kind_awaited(seen, process, has_holder);

	look->call = kind == OBJECT_MUTEX    ? CALL_pthread_mutex_lock
		     : kind == OBJECT_RWLOCK ? CALL_pthread_rwlock_wrlock
					     : look->call;
	/* A condition's two futexes lie side by side. */
	look->object = objects_use(process,
				   kind == OBJECT_RWLOCK      ? seen->rwlock
				   : kind == OBJECT_CONDITION ? seen->futex & ~UINT64_C(7)
							      : seen->futex,
				   kind, look->stack, false);
	look->holder_tid = takes_lock(look->call) && has_holder ? owner->tid : 0;
	if (!look->holder_tid)
		return;
	uint32_t stack = read_stack(looks, owner);
	owner->look.holding_stack = stack ?: owner->look.holding_stack;
	owner->look.seen_holding_at = stack ? 0 : now;
}

/* Returns whether it found the thread blocked. */
static bool take_look(struct looks *looks, struct tracked_thread *thread)
{
	struct look *look = &thread->look;
	uint64_t now = recording_clock_now(&looks->session->clock);

	if (look->round == looks->sink->round || looks->spent_until > now + BURST_NS ||
	    thread->process->exec_pending)
		return false;
	uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint32_t stack = read_stack(looks, thread);
	look->round = looks->sink->round;
	if (stack) {
		look->time = now;
		look->stack = stack;
		look->call = looks->seen.call;
		look->has_timeout = looks->seen.has_timeout;
		name_lock(looks, thread, now);
	}
	/* A first look reads unwind tables, which is not paid for twice. */
	uint64_t cost = MIN(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before, MILLISECONDS(1) / 4);
	looks->spent_until = MAX(looks->spent_until, now) + cost * COST_DIVISOR;
	return stack != 0;
}

static void emit_hold(struct looks *looks, const struct awaited_lock *lock, enum event_kind kind)
{
	const struct tracked_thread *holder =
		processes_find_thread(looks->processes, lock->holder_tid);
	uint8_t take = lock->is_rwlock ? CALL_pthread_rwlock_wrlock : CALL_pthread_mutex_lock;
	uint8_t give = lock->is_rwlock ? CALL_pthread_rwlock_unlock : CALL_pthread_mutex_unlock;

	if (holder && holder->id == lock->holder_id)
		sink_emit(looks->sink,
			  &(struct event){.kind = (uint8_t)kind,
					  .thread = holder->id,
					  .call = kind == EVENT_ACQUIRE ? take : give,
					  .flags = FLAG_LATE,
					  .object = (uint32_t)lock->object,
					  .stack = holder->look.holding_stack
							   ?: holder->look.sampled_stack});
}

static void set_holder(struct looks *looks, struct awaited_lock *lock, uint32_t tid)
{
	const struct tracked_thread *holder = processes_find_thread(looks->processes, tid);

	if (!holder || holder->id == lock->holder_id ||
	    (holder->look.waits && holder->look.awaited == lock->object))
		return;
	emit_hold(looks, lock, EVENT_RELEASE);
	lock->holder_tid = tid;
	lock->holder_id = holder->id;
	emit_hold(looks, lock, EVENT_ACQUIRE);
}

static void begin_wait(struct looks *looks, struct tracked_thread *thread)
{
	struct look *look = &thread->look;

	look->waits = look->call;
	look->awaited = look->object;
	look->awaited_stack = look->stack;
	if (takes_lock(look->call)) {
		struct awaited_lock *lock =
			pair_table_entry(looks->locks, look->object, sizeof *lock);
		lock->waiters++;
		lock->is_rwlock = look->call == CALL_pthread_rwlock_wrlock;
		if (lock->holder_id == thread->id) {
			emit_hold(looks, lock, EVENT_RELEASE);
			lock->holder_id = 0;
		}
		set_holder(looks, lock, look->holder_tid);
	}
	sink_emit(looks->sink, &(struct event){.kind = EVENT_WAIT_BEGIN,
					       .thread = thread->id,
					       .call = look->call,
					       .flags = FLAG_SAMPLED | FLAG_LATE,
					       .object = look->object,
					       .stack = look->stack,
					       .value = look->has_timeout ? SOME_TIMEOUT : 0});
}

/* `count` is how many waits it stands for. */
static void end_wait(struct looks *looks, struct tracked_thread *thread, uint64_t count)
{
	struct look *look = &thread->look;

	looks->denied_ns +=
		look->is_denied && look->blocked_at ? looks->sink->time - look->blocked_at : 0;
	look->blocked_at = 0;
	if (!look->waits)
		return;
	struct awaited_lock *lock =
		takes_lock(look->waits)
			? g_hash_table_lookup(looks->locks, &(uint64_t){look->awaited})
			: NULL;
	if (lock)
		emit_hold(looks, lock, EVENT_RELEASE);
	sink_emit(looks->sink, &(struct event){.kind = EVENT_WAIT_END,
					       .thread = thread->id,
					       .call = look->waits,
					       .object = look->awaited,
					       .values = &count,
					       .value_count = count > 1});
	look->waits = CALL_none;
	if (lock && --lock->waiters)
		emit_hold(looks, lock, EVENT_ACQUIRE);
	else if (lock)
		g_hash_table_remove(looks->locks, lock);
}

void looks_end_wait(struct looks *looks, struct tracked_thread *thread)
{
	end_wait(looks, thread, 1);
}

static void begin_exact_wait(struct looks *looks, struct tracked_thread *thread)
{
	struct look *look = &thread->look;

	look->waits = look->exact_call;
	look->awaited = 0;
	sink_emit(looks->sink, &(struct event){.kind = EVENT_WAIT_BEGIN,
					       .thread = thread->id,
					       .call = look->waits,
					       .flags = FLAG_LATE,
					       .stack = look->exact_stack});
}

void looks_note_block(struct looks *looks, struct tracked_thread *thread)
{
	if (thread->wait.is_open || looks->sink->paused)
		return;
	looks_end_wait(looks, thread);
	if (thread->look.exact_stack) {
		begin_exact_wait(looks, thread);
		return;
	}
	thread->look.blocked_at = looks->sink->time;
	thread->look.was_paused = false;
	take_look(looks, thread);
	if (thread->look.stack && looks->sink->time < thread->look.time + LOOK_LIFE)
		begin_wait(looks, thread);
}

void looks_note_sample(const struct looks *looks, struct tracked_thread *thread, uint32_t stack)
{
	struct look *look = &thread->look;

	look->sampled_stack = stack;
	if (look->seen_holding_at &&
	    looks->sink->time + 500000000 / looks->sink->run->sample_hz >= look->seen_holding_at) {
		look->holding_stack = stack;
		look->seen_holding_at = 0;
	}
}

static void poll_thread(struct looks *looks, struct tracked_thread *thread)
{
	struct look *look = &thread->look;
	bool has_switches = looks->session->settings.has_switches;

	if (thread->wait.is_open || (has_switches && (!look->blocked_at || look->waits)))
		return;
	uint64_t count_before = look->run_count;
	if (!has_switches)
		look->run_count = thread_run_count(thread->process->definition.pid, thread->tid);
	uint64_t wakes = excess(look->run_count, count_before);
	if (look->waits && !wakes && look->run_count)
		return;
	bool is_blocked = take_look(looks, thread);
	if (look->waits && is_blocked && !wakes && look->stack == look->awaited_stack &&
	    look->object == look->awaited && !look->holder_tid)
		return;
	if (!has_switches)
		end_wait(looks, thread, wakes);
	if (is_blocked)
		begin_wait(looks, thread);
}

void looks_poll(struct looks *looks)
{
	g_autoptr(GPtrArray) threads = processes_threads(looks->processes);
	uint64_t now = recording_clock_now(&looks->session->clock);

	/* While the merge is behind, what we see now is no news of its time. */
	if (looks->sink->paused || now > looks->sink->time + MILLISECONDS(10))
		return;
	for (guint i = 0; i < threads->len && looks->spent_until <= now + BURST_NS; i++)
		poll_thread(looks, threads->pdata[looks->next_polled++ % threads->len]);
}

void looks_complete_run(const struct looks *looks)
{
	if (looks->denied_ns > looks->sink->time / DENIED_PART)
		run_warn(looks->sink->run,
			 "Threads were blocked outside the calls that weft wraps, and it may not "
			 "look at them, so that time is unexplained. It needs ptrace access: use "
			 "`weft record`, or see kernel.yama.ptrace_scope.");
}
