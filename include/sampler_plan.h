/* What the collector and the library agree on about CPU samples by timer. */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>

/* The kernel's numbers for the calling thread's clocks that go by ticks: all, and in user mode. */
#define TICKS_CLOCK ((clockid_t)-4)
#define USER_TICKS_CLOCK ((clockid_t)-3)

/* What the sampler calls in the program, besides rt_sigreturn and what maps memory. */
#define SAMPLER_SYSTEM_CALLS                                                                       \
	SYS_timer_create, SYS_timer_settime, SYS_timer_delete, SYS_rt_sigaction,                   \
		SYS_rt_sigprocmask, SYS_rt_sigtimedwait, SYS_rt_sigpending, SYS_sigaltstack,       \
		SYS_clock_gettime, SYS_getcpu, SYS_gettid, SYS_prlimit64

struct sampler_settings {
	uint32_t period_ns; /* 0: no timers */
	uint32_t tick_ns;
	uint8_t may_read_memory; /* process_vm_readv kills nobody */
	uint8_t is_filtered;     /* the collector is under a seccomp filter, and has tried it out */
};

/* Why a thread has no timer. */
enum unsampled {
	UNSAMPLED_NOT,
	UNSAMPLED_SANDBOXED,
	UNSAMPLED_COMPANY,
	UNSAMPLED_SIGNAL_TAKEN,
	UNSAMPLED_SIGNAL_STACK,
	UNSAMPLED_LIMIT,
	UNSAMPLED_REFUSED,
	UNSAMPLED_COUNT
};

/* Of a RECORD_SAMPLE. Its object is the ns that it stands for, its tail the stack from sp up. */
enum sample_argument {
	SAMPLE_ARGUMENT_IP,
	SAMPLE_ARGUMENT_SP,
	SAMPLE_ARGUMENT_FP,
	SAMPLE_ARGUMENT_LINK,
	SAMPLE_ARGUMENT_CORE,
	SAMPLE_ARGUMENT_COUNT
};
