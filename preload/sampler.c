#include "sampler.h"

#include "interruption.h"
#include "modules.h"
#include "sample.h"
#include "sandbox.h"
#include "slots.h"
#include "stack.h"
#include "symbol_lookup.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

enum {
	/* Far below a tick, so that the timer is due at each one. */
	INTERVAL_NS = 100000,
	/* A timer takes one of the signals that a user may have pending. We take this part. */
	PENDING_LIMIT_PARTS = 8,
	HANDLER_STACK_BYTES = 2048,
#ifdef __x86_64__
	/* The largest frame without AMX, which a program has to ask the kernel for. */
	USUAL_FRAME_BYTES = 4096,
#else
	USUAL_FRAME_BYTES = 5120,
#endif
};

static _Atomic bool is_on;
static enum unsampled why_off;
static void *_Atomic libc_handler;
static size_t frame_bytes = USUAL_FRAME_BYTES;
/* The start of the memory that holds this thread's sample and, above it, its signal stack. */
static __thread struct sample *own_memory;

static stack_t own_stack(void)
{
	return (stack_t){.ss_sp = own_memory + 1,
			 .ss_size = SLOT_SIGNAL_BYTES - sizeof *own_memory};
}

bool sampler_owns_stack(const stack_t *stack)
{
	return own_memory && stack->ss_sp == own_stack().ss_sp;
}

bool sampler_is_on(void)
{
	/* Relaxed: who starts a timer looks again afterwards, in full order. */
	return atomic_load_explicit(&is_on, memory_order_relaxed);
}

/* The thread, if it is the caller and not a child that has its memory. */
static bool is_ours(const struct thread *self)
{
	return thread_is_valid(self) ||
	       (self->suspended_image ==
			atomic_load_explicit(&recording.unforked->image, memory_order_relaxed) &&
		self->suspended_image && self->tid == (uint32_t)system_call(SYS_gettid));
}

static void tell_collector(enum unsampled reason)
{
	/* Relaxed: a plain set of flags. */
	atomic_fetch_or_explicit(&recording.header->unsampled, 1U << reason, memory_order_relaxed);
}

/* Perf's samples, if there are any, stand in for a thread's while this is false. */
static void publish_timer(const struct thread *self, bool is_running)
{
	/* Relaxed: a plain flag. */
	atomic_store_explicit(&self->slot->has_timer, is_running, memory_order_relaxed);
}

void sampler_stop(struct thread *self)
{
	/* Whoever takes the number deletes the timer. */
	int timer = atomic_exchange(&self->sampler.timer, 0);
	if (!timer)
		return;
	system_call(SYS_timer_delete, timer - 1);
	publish_timer(self, false);
}

static void pass_on(int number, siginfo_t *info, void *context)
{
	void *handler = libc_handler;

	if (signal_is_caught(handler)) {
		((signal_handler *)handler)(number, info, context);
	} else if (handler == (void *)SIG_DFL) {
		signal_action(number, &(struct kernel_sigaction){0}, NULL);
		system_call(SYS_tgkill, system_call(SYS_getpid), system_call(SYS_gettid), number);
	}
}

static bool is_tick(const siginfo_t *info)
{
	return info->si_code == SI_TIMER && info->si_value.sival_ptr == &recording;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct thread *self = current_thread;

	if (!is_tick(info)) {
		pass_on(number, info, context);
		return;
	}
	interruption_restore(context);
	if (!self->sampler.timer || !is_ours(self))
		return;
	if (!recording.groups || recording_stop_if_over())
		sampler_stop(self);
	else if (recording_phase() == PHASE_PAUSED)
		sample_forget_ticks(self);
	else
		sample_take(self, context);
}

#ifdef __x86_64__
/* x86-64's kernel has no such code of its own. Unwinders know a signal's frame by these bytes. */
HIDDEN void return_from_signal(void);
__asm__(".pushsection .text\n nop\n .type return_from_signal, @function\n"
	"return_from_signal:\n movq $15, %rax\n syscall\n"
	".size return_from_signal, . - return_from_signal\n .popsection");
#define RESTORER_FLAG 0x04000000
#else
#define return_from_signal NULL
#define RESTORER_FLAG 0
#endif

void sampler_reclaim_signal(void)
{
	struct kernel_sigaction old = {0};

	if (!sampler_is_on() || signal_action(SAMPLER_SIGNAL, NULL, &old) < 0 ||
	    old.handler == (void *)on_signal)
		return;
	store_unraced(&libc_handler, old.handler);
	/* With all signals blocked, no handler of the program's ever runs on top of ours. */
	if (signal_action(
		    SAMPLER_SIGNAL,
		    &(struct kernel_sigaction){(void *)on_signal,
					       SA_SIGINFO | SA_ONSTACK | SA_RESTART | RESTORER_FLAG,
					       (void *)return_from_signal, UINT64_MAX},
		    NULL) < 0)
		sampler_stop_process(UNSAMPLED_REFUSED);
}

/* One that neither the collector nor we have looked at may be. */
static bool has_harmful_filter(void)
{
	/* Relaxed: the exec orders it after the store. */
	uint32_t seen =
		atomic_load_explicit(&recording.header->has_sandboxes, memory_order_relaxed);

	if (recording.sandboxed)
		return seen & SANDBOX_FORBIDS_TIMERS;
	return !recording.settings.sampler.is_filtered &&
	       system_call(SYS_prctl, PR_GET_SECCOMP) != 0;
}

/*
 * Go's runtime may take the signal, and the thread register, for itself. The two sanitizers and
 * valgrind deliver signals on their own terms.
 */
static bool has_company(void)
{
	return modules_is_go_program() || symbol_lookup_next("__tsan_init", NULL) ||
	       symbol_lookup_next("__msan_init", NULL) || symbol_lookup_next("_vgnU_freeres", NULL);
}

void sampler_prepare(void)
{
	if (!recording.settings.sampler.period_ns)
		return;
	size_t largest = getauxval(AT_MINSIGSTKSZ);
#ifdef __x86_64__
	if (largest && largest < frame_bytes)
#else
	if (largest)
#endif
		frame_bytes = largest;
	why_off = has_company()          ? UNSAMPLED_COMPANY
		  : has_harmful_filter() ? UNSAMPLED_SANDBOXED
					 : UNSAMPLED_NOT;
	is_on = why_off == UNSAMPLED_NOT;
	sampler_reclaim_signal();
}

/* One that lies in the thread's own stack may belong to a function that has since returned. */
static bool is_fit_for_handler(const stack_t *stack)
{
	return stack->ss_size >= frame_bytes + HANDLER_STACK_BYTES &&
	       !stack_contains((uintptr_t)stack->ss_sp);
}

static void set_timer(const struct thread *self, long first_ns)
{
	int timer = self->sampler.timer;
	if (!timer)
		return;
	system_call(SYS_timer_settime, timer - 1, 0,
		    (&(struct itimerspec){{0, INTERVAL_NS}, {0, first_ns}}), NULL);
	publish_timer(self, first_ns != 0);
}

void sampler_hold(struct thread *self)
{
	uint64_t signals = SIGNAL_BIT(SAMPLER_SIGNAL);
	siginfo_t info = {0};

	if (!self->sampler.timer || !is_ours(self))
		return;
	self->sampler.is_held = true;
	set_timer(self, 0);
	while (system_call(SYS_rt_sigtimedwait, &signals, &info, &(struct timespec){0},
			   sizeof signals) > 0)
		if (!is_tick(&info))
			pass_on(SAMPLER_SIGNAL, &info, NULL);
}

void sampler_release(struct thread *self)
{
	if (!self->sampler.is_held || !is_ours(self))
		return;
	self->sampler.is_held = false;
	sample_forget_ticks(self);
	set_timer(self, 1);
}

static bool is_within_share(const struct thread *self)
{
	struct rlimit limit = {0};
	system_call(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
	/* No two live threads of a recording have the same index. */
	return self->kept.index < limit.rlim_cur / PENDING_LIMIT_PARTS;
}

static bool prepare_stack(struct thread *self)
{
	stack_t current = {0};

	/* A forked child goes on with its copy of the parent's. */
	if (!own_memory && !(own_memory = slots_map_signal_memory(self)))
		return false;
	self->sampler.sample = own_memory;
	if (system_call(SYS_sigaltstack, NULL, &current) < 0)
		return false;
	if (current.ss_flags & SS_DISABLE) {
		current = own_stack();
		return system_call(SYS_sigaltstack, &current, NULL) == 0;
	}
	self->sampler.programs_stack_bytes = sampler_owns_stack(&current) ? 0 : current.ss_size;
	return !(current.ss_flags & SS_ONSTACK) && is_fit_for_handler(&current);
}

static enum unsampled start_timer(struct thread *self)
{
	struct sigevent event = {.sigev_value.sival_ptr = &recording,
				 .sigev_signo = SAMPLER_SIGNAL,
				 .sigev_notify = SIGEV_THREAD_ID,
				 ._sigev_un._tid = (pid_t)self->tid};
	int timer = 0;

	if (!sampler_is_on())
		return why_off;
	if (signal_mask(SIG_BLOCK, 0) & SIGNAL_BIT(SAMPLER_SIGNAL))
		return UNSAMPLED_SIGNAL_TAKEN;
	if (!is_within_share(self))
		return UNSAMPLED_LIMIT;
	if (!prepare_stack(self))
		return own_memory ? UNSAMPLED_SIGNAL_STACK : UNSAMPLED_LIMIT;
	long error = system_call(SYS_timer_create, TICKS_CLOCK, &event, &timer);
	if (error)
		return error == -EAGAIN ? UNSAMPLED_LIMIT : UNSAMPLED_REFUSED;
	/* Sequentially consistent: either sampler_stop_process() sees the timer, or we see it. */
	self->sampler.timer = timer + 1;
	if (!is_on)
		sampler_stop(self);
	set_timer(self, 1);
	return UNSAMPLED_NOT;
}

void sampler_start(struct thread *self, bool is_newborn)
{
	uint64_t period = recording.settings.sampler.period_ns;
	if (!period)
		return;
	/* A random phase, so that short threads get their share at any rate. */
	self->sampler.owed_ns = (self->tid * UINT64_C(0x9e3779b97f4a7c15) >> 20) % period;
	self->sampler.knows_clocks = is_newborn;
	publish_timer(self, false);
	enum unsampled reason = start_timer(self);
	if (reason != UNSAMPLED_NOT)
		tell_collector(reason);
}

static void stop_threads(enum unsampled reason, bool all)
{
	/* Relaxed: a thread that is just starting looks for itself. */
	uint32_t limit = atomic_load_explicit(&recording.header->slot_limit, memory_order_relaxed);

	for (uint32_t index = 0; index < limit && index < SHARED_MAX_SLOTS; index++) {
		struct thread *thread = slots_thread(index);
		if (!thread || !thread->sampler.timer ||
		    (!thread_is_valid(thread) && thread->suspended_image != recording.image))
			continue;
		size_t bytes = thread->sampler.programs_stack_bytes;
		if (all || (bytes && bytes < frame_bytes + HANDLER_STACK_BYTES)) {
			sampler_stop(thread);
			tell_collector(reason);
		}
	}
}

void sampler_stop_process(enum unsampled reason)
{
	if (!sampler_is_on())
		return;
	why_off = reason;
	is_on = false;
	stop_threads(reason, true);
}

void sampler_expect_largest_frames(void)
{
	if (!sampler_is_on() || getauxval(AT_MINSIGSTKSZ) <= frame_bytes)
		return;
	frame_bytes = getauxval(AT_MINSIGSTKSZ);
	stop_threads(UNSAMPLED_SIGNAL_STACK, false);
}

/* The kernel judges the request. Our signal is blocked until the outcome is safe for it. */
static long replace_stack(struct thread *self, const stack_t *stack, stack_t *old)
{
	uint64_t mask = signal_mask(SIG_BLOCK, SIGNAL_BIT(SAMPLER_SIGNAL));
	long error = system_call(SYS_sigaltstack, stack, old);
	stack_t now = {0};

	system_call(SYS_sigaltstack, NULL, &now);
	if (now.ss_flags & SS_DISABLE) {
		now = own_stack();
		system_call(SYS_sigaltstack, &now, NULL);
	}
	self->sampler.programs_stack_bytes = sampler_owns_stack(&now) ? 0 : now.ss_size;
	if (!is_fit_for_handler(&now)) {
		sampler_hold(self);
		tell_collector(UNSAMPLED_SIGNAL_STACK);
	} else if (!error && !(mask & SIGNAL_BIT(SAMPLER_SIGNAL))) {
		sampler_release(self);
	}
	signal_mask(SIG_SETMASK, mask);
	return error;
}

long sampler_change_stack(const stack_t *stack, stack_t *old)
{
	struct thread *self = current_thread;
	long error = stack && self->sampler.timer && is_ours(self)
			     ? replace_stack(self, stack, old)
			     : system_call(SYS_sigaltstack, stack, old);

	if (!error && old && sampler_owns_stack(old))
		*old = (stack_t){.ss_flags = SS_DISABLE};
	return error;
}
