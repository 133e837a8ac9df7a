#include "interruption.h"

#include "sampler.h"
#include "signals.h"

#ifdef __x86_64__
enum {
	INSTRUCTION_BYTES = 2
};
#define REGISTER(context, name) ((context)->uc_mcontext.gregs[REG_##name])
#define PROGRAM_COUNTER(context) REGISTER(context, RIP)
#define CALL_NUMBER(context) REGISTER(context, RAX)
#define CALL_RESULT(context) REGISTER(context, RAX)
#define SECOND_ARGUMENT(context) REGISTER(context, RSI)

/* The instruction leaves the address after itself in rcx. */
static bool is_set_to_restart(const ucontext_t *context)
{
	return REGISTER(context, RCX) == PROGRAM_COUNTER(context) + INSTRUCTION_BYTES;
}
#else
enum {
	INSTRUCTION_BYTES = 4
};
#define SVC_INSTRUCTION 0xd4000001
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.pc)
#define CALL_NUMBER(context) ((context)->uc_mcontext.regs[8])
#define CALL_RESULT(context) ((context)->uc_mcontext.regs[0])
#define SECOND_ARGUMENT(context) ((context)->uc_mcontext.regs[1])

static bool is_set_to_restart(const ucontext_t *context)
{
	const uint32_t *instruction = (const uint32_t *)PROGRAM_COUNTER(context);
	return memory_is_readable(instruction) && *instruction == SVC_INSTRUCTION;
}
#endif

__thread volatile bool interruption_was_ours;

/* As signal(7) lists them. Others, such as fork, restart whatever the handler's flags are. */
static bool heeds_restart_flag(const ucontext_t *context)
{
	static const long calls[] = {
		SYS_read,    SYS_readv,    SYS_write,     SYS_writev,       SYS_ioctl,
		SYS_openat,  SYS_wait4,    SYS_waitid,    SYS_accept,       SYS_accept4,
		SYS_connect, SYS_recvfrom, SYS_recvmsg,   SYS_recvmmsg,     SYS_sendto,
		SYS_sendmsg, SYS_sendmmsg, SYS_sendfile,  SYS_splice,       SYS_tee,
		SYS_flock,   SYS_fcntl,    SYS_getrandom, SYS_mq_timedsend, SYS_mq_timedreceive,
	};
	long number = (long)CALL_NUMBER(context);
	int operation = (int)SECOND_ARGUMENT(context) & FUTEX_CMD_MASK;

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (number == calls[i])
			return true;
	return number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

static bool next_handler_interrupts(const ucontext_t *context)
{
	uint64_t pending = 0;

	system_call(SYS_rt_sigpending, &pending, sizeof pending);
	pending &= ~(context->uc_sigmask.__val[0] | SIGNAL_BIT(SAMPLER_SIGNAL));
	for (; pending; pending &= pending - 1) {
		struct kernel_sigaction action = {0};
		signal_action(__builtin_ctzll(pending) + 1, NULL, &action);
		if (signal_is_caught(action.handler))
			return !(action.flags & SA_RESTART);
	}
	return false;
}

void interruption_restore(ucontext_t *context)
{
	interruption_was_ours |= (long)CALL_RESULT(context) == -EINTR;
	if (!heeds_restart_flag(context) || !is_set_to_restart(context) ||
	    !next_handler_interrupts(context))
		return;
	PROGRAM_COUNTER(context) += INSTRUCTION_BYTES;
	CALL_RESULT(context) = (__typeof__(CALL_RESULT(context)))-EINTR;
}

void interruption_deliver(const sigset_t *mask)
{
	if (errno != EINTR)
		return;
	signal_mask(SIG_SETMASK, signal_mask(SIG_SETMASK, mask->__val[0]));
	errno = EINTR;
}
