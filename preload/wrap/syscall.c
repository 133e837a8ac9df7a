/* syscall(), which is how Rust, C++20, Abseil and GLib reach the futex. */
#include "budget.h"
#include "call.h"
#include "endpoints.h"
#include "io_wait.h"
#include "leave.h"
#include "log.h"
#include "real.h"
#include "sampler.h"
#include "sandbox.h"
#include "stack.h"
#include "wait.h"

#include <linux/seccomp.h>

#define FUTEX_WAITV_NUMBER 449 /* newer than some headers; the same on every architecture */
#define CLOSE_RANGE_NUMBER 436
#define IO_URING_ENTER_NUMBER 426
#define FUTEX_WAKE_NUMBER 454
#define FUTEX_WAIT_NUMBER 455
#define FUTEX_LOCK_PI_CLOCKED 13
#define REQUEST_EXTENDED_STATE 0x1023 /* ARCH_REQ_XCOMP_PERM, as for AMX */
#define QUOTE(macro) QUOTE_TEXT(macro)
#define QUOTE_TEXT(text) #text

typedef long syscall_function(long number, long a, long b, long c, long d, long e, long f);

HIDDEN void *_Atomic real_syscall;
HIDDEN syscall_function watched_syscall;

/*
 * Other numbers go straight on, with no frame of ours: after vfork, or clone onto a new stack, a
 * return through one would crash.
 */
/* clang-format off */
#ifdef __x86_64__
#define WATCH(number) "cmp $" QUOTE(number) ", %rdi\n je watched_syscall\n"
#define WATCH_STATE_REQUESTS WATCH(SYS_arch_prctl)
#define ENTER "endbr64\n"
#define FORWARD "mov real_syscall(%rip), %rax\n test %rax, %rax\n jz watched_syscall\n jmp *%rax\n"
#else
#define WATCH(number) "cmp x0, #" QUOTE(number) "\n b.eq 1f\n"
#define WATCH_STATE_REQUESTS
#define ENTER "hint #34\n"
#define FORWARD "adrp x16, real_syscall\n ldr x16, [x16, :lo12:real_syscall]\n cbz x16, 1f\n" \
	"br x16\n 1: b watched_syscall\n"
#endif
__asm__(".pushsection .text\n .globl syscall\n .type syscall, %function\n .balign 16\n"
	"syscall:\n .cfi_startproc\n" ENTER
	WATCH(SYS_futex) WATCH(FUTEX_WAITV_NUMBER) WATCH(SYS_seccomp) WATCH(SYS_exit_group)
	WATCH(SYS_close) WATCH(CLOSE_RANGE_NUMBER) WATCH(SYS_dup3) WATCH(SYS_tgkill)
	WATCH(SYS_io_getevents) WATCH(SYS_io_pgetevents) WATCH(IO_URING_ENTER_NUMBER)
	WATCH(FUTEX_WAKE_NUMBER) WATCH(FUTEX_WAIT_NUMBER)
	WATCH(SYS_rt_sigaction) WATCH(SYS_sigaltstack) WATCH_STATE_REQUESTS
	FORWARD ".cfi_endproc\n .size syscall, . - syscall\n .popsection");
/* clang-format on */

static syscall_function *find_real(void)
{
	return (syscall_function *)real_function(&real_syscall, "syscall", NULL);
}

__attribute__((constructor)) static void find_real_early(void)
{
	find_real();
}

static long forward(const long *arguments)
{
	return find_real()(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
			   arguments[5], arguments[6]);
}

static long futex_wait(enum call call, const long *arguments, uint64_t timeout_ns,
		       const struct unwind_frame *caller)
{
	/* A vector of futexes has no one address. */
	const void *word = call == CALL_futex_waitv ? NULL : (const void *)arguments[1];
	uint32_t ticket = wait_begin(
		call, (struct wait_details){.object = word, .timeout_ns = timeout_ns}, caller);
	long status = forward(arguments);
	wait_end(ticket, result_of_status(status));
	return status;
}

/* Stamped before the call, and logged after it with the number that it woke. */
static long futex_wake(enum call call, const long *arguments, const struct unwind_frame *caller)
{
	const void *word = (const void *)arguments[1];
	struct thread *self = thread_enter_unless_paused(GROUP_FUTEX, caller->sp);
	if (!self)
		return forward(arguments);

	uint64_t now = ticks_now();
	long status = forward(arguments);
	uint64_t woken = status < 0 ? 0 : call == CALL_futex_unlock_pi ? 1 : (uint64_t)status;
	if (woken || counts_may_log(self, now, 1)) {
		log_with_stack(self,
			       (struct record){.kind = RECORD_CALL,
					       .call = (uint8_t)call,
					       .time = now,
					       .result = status < 0 ? RESULT_FAILED : RESULT_OK,
					       .object = (uintptr_t)word},
			       &woken, 1, caller,
			       woken                                 ? EFFORT_FULL
			       : budget_allows_free_stack(self, now) ? EFFORT_LIGHT
								     : EFFORT_SITE);
	} else {
		counts_take(self, word, call, RESULT_OK, caller->ip, now);
	}
	thread_leave(self);
	return status;
}

static long futex(const long *arguments, const struct unwind_frame *caller)
{
	int operation = (int)arguments[2];
	const struct timespec *time = (const struct timespec *)arguments[4];
	clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;

	switch (operation & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
		return futex_wait(CALL_futex_wait, arguments, timeout_after(time), caller);
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
		return futex_wait(CALL_futex_wait, arguments, timeout_at(clock, time), caller);
	case FUTEX_LOCK_PI:
		return futex_wait(CALL_futex_lock_pi, arguments, timeout_at(CLOCK_REALTIME, time),
				  caller);
	case FUTEX_LOCK_PI_CLOCKED:
		return futex_wait(CALL_futex_lock_pi, arguments, timeout_at(clock, time), caller);
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
	case FUTEX_WAKE_OP:
		return futex_wake(CALL_futex_wake, arguments, caller);
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
	case FUTEX_CMP_REQUEUE_PI:
		return futex_wake(CALL_futex_requeue, arguments, caller);
	case FUTEX_UNLOCK_PI:
		return futex_wake(CALL_futex_unlock_pi, arguments, caller);
	default:
		return forward(arguments);
	}
}

static long await_completions(enum call call, const long *arguments,
			      const struct unwind_frame *caller)
{
	const struct io_call io = {.call = call};
	uint32_t ticket = wait_begin_io(&io, caller);
	long status = forward(arguments);
	bool timed_out = call == CALL_io_getevents ? status == 0 : status < 0 && errno == ETIME;

	wait_end_io(ticket, &io, timed_out ? RESULT_TIMED_OUT : result_of_status(status),
		    NO_TRANSFER);
	return status;
}

long watched_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	const long arguments[] = {number, a, b, c, d, e, f};

	if (number == SYS_futex && group_is_on(GROUP_FUTEX))
		return futex(arguments, CALLER);
	if (number == FUTEX_WAITV_NUMBER && group_is_on(GROUP_FUTEX))
		return futex_wait(CALL_futex_waitv, arguments,
				  timeout_at((clockid_t)e, (const struct timespec *)d), CALLER);
	if (number == FUTEX_WAIT_NUMBER && group_is_on(GROUP_FUTEX))
		return futex_wait(CALL_futex_wait, arguments,
				  timeout_at((clockid_t)f, (const struct timespec *)e), CALLER);
	if (number == FUTEX_WAKE_NUMBER && group_is_on(GROUP_FUTEX))
		return futex_wake(CALL_futex_wake, arguments, CALLER);
	if (number == SYS_io_getevents || number == SYS_io_pgetevents ||
	    number == IO_URING_ENTER_NUMBER)
		return await_completions(number == IO_URING_ENTER_NUMBER ? CALL_io_uring_enter
									 : CALL_io_getevents,
					 arguments, CALLER);
	/* libuv closes this way, to have no cancellation point. */
	if (number == SYS_close || number == SYS_dup3)
		endpoint_closing((int)(number == SYS_close ? a : b), CALLER);
	if (number == CLOSE_RANGE_NUMBER)
		endpoints_closing_range((unsigned)a, (unsigned)b, (unsigned)c, CALLER);
	if (number == SYS_tgkill && (int)c)
		call_log(CALL_tgkill, (void *)(intptr_t)(int)b, (int)c, RESULT_OK, CALLER);
	if (number == SYS_sigaltstack && recording.settings.sampler.period_ns)
		return errno_from(sampler_change_stack((const stack_t *)a, (stack_t *)b));
	if (number == SYS_rt_sigaction && (int)a == SAMPLER_SIGNAL && b)
		sampler_stop_process(UNSAMPLED_SIGNAL_TAKEN);
#ifdef __x86_64__
	if (number == SYS_arch_prctl && (int)a == REQUEST_EXTENDED_STATE)
		sampler_expect_largest_frames();
#endif
	if (number == SYS_exit_group)
		leave_recording((int)a);
	/* Libraries probe for seccomp with arguments that it refuses. */
	if (number == SYS_seccomp && (int)a == SECCOMP_SET_MODE_STRICT && (int)b == 0 && !c)
		sandbox_enter(SANDBOX_TOTAL, NULL);
	else if (number == SYS_seccomp && (int)a == SECCOMP_SET_MODE_FILTER && c)
		sandbox_enter(SANDBOX_FILTER, (const void *)c);
	return forward(arguments);
}
