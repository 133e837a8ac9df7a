/* Walks the stack of a traced child, with no more than a sample has: three registers and a copy. */
#include "symbols/fixture.h"
#include "symbols/unwinder.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_FRAMES 64

static struct unwinder *unwinder;
static void *library;
static pid_t child;

static void start(void)
{
	fixture_start();
	unwinder = unwinder_new();
	library = load_built("libframes.so");
}

static void end(void)
{
	if (child > 0) {
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	unwinder_free(unwinder);
	fixture_end();
}

TestSuite(unwinder, .init = start, .fini = end);

static void stop(void)
{
	kill(getpid(), SIGSTOP);
}

static int wait_for_signal(void)
{
	int status;

	cr_assert_eq(waitpid(child, &status, 0), child);
	if (!WIFSTOPPED(status))
		cr_skip_test("ptrace is not allowed here");
	return WSTOPSIG(status);
}

static __attribute__((noinline)) void run_until_stop(const char *name)
{
	void (*function)(int, void (*)(void)) = dlsym(library, name);

	child = fork();
	if (child == 0) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) {
			stop();
			function(100, stop);
			stop();
		}
		_exit(0);
	}
	wait_for_signal();
}

static struct unwind_request take_sample(void)
{
	static unsigned char copy[1 << 17];
	struct user_regs_struct registers;
	struct iovec into = {&registers, sizeof registers};
	struct unwind_request request = {.space = space, .interrupted = true};

	cr_assert_eq(ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &into), 0);
#ifdef __aarch64__
	request.start = (struct unwind_frame){registers.pc, registers.sp, registers.regs[29]};
	request.link_register = registers.regs[30];
#else
	request.start = (struct unwind_frame){registers.rip, registers.rsp, registers.rbp};
#endif
	struct iovec from = {(void *)request.start.sp, sizeof copy};
	into = (struct iovec){copy, sizeof copy};
	ssize_t size = process_vm_readv(child, &into, 1, &from, 1, 0);
	if (size < 0)
		cr_skip_test("process_vm_readv is not allowed here");
	request.stack = (struct stack_window){request.start.sp, (uint64_t)size, copy};
	return request;
}

/* Outermost last, as " leaf workout main ". */
static const char *walk(const struct unwind_request *request, bool *whole)
{
	uint64_t addresses[MOST_FRAMES];
	size_t count = unwinder_walk(unwinder, request, addresses, MOST_FRAMES, whole);
	g_autoptr(GString) names = g_string_new(" ");

	for (size_t i = 0; i < count; i++)
		g_string_append_printf(names, "%s ", frame_at(addresses[i]).function);
	return g_intern_string(names->str);
}

/* Linkers for aarch64 write no unwind table for their stubs, and its vDSO has none. */
static bool is_in_stub_without_table(const char *names)
{
#ifdef __aarch64__
	return (strstr(names, "+0x") || strstr(names, " __kernel_")) && !strchr(names + 1, ' ')[1];
#else
	return !names;
#endif
}

Test(unwinder, every_instruction_leads_to_the_outermost_frame)
{
	const char *chain = " leaf huge_frame many_registers variable_frame ";
	int direct = 0, in_handler = 0, pending = 0;
	bool entered = false, whole;

	run_until_stop("workout");
	do {
		cr_assert_eq(ptrace(PTRACE_SINGLESTEP, child, 0, pending), 0);
		pending = wait_for_signal();
		pending = pending == SIGTRAP ? 0 : pending;
		struct unwind_request request = take_sample();
		entered |= request.start.ip == (uint64_t)dlsym(library, "workout");
		const char *names = walk(&request, &whole);
		if (!entered || is_in_stub_without_table(names))
			continue;
		cr_assert(whole && strstr(names, " run_until_stop "), "at %lx:%s", request.start.ip,
			  names);
		if (g_str_has_prefix(names, chain))
			++*(strstr(names, " kill workout ") ? &in_handler : &direct);
	} while (pending != SIGSTOP);
	cr_expect_gt(direct, 0);
	cr_expect_eq(in_handler, direct);
}

static struct unwind_request sample_below_realigned_frame(void)
{
	run_until_stop("realigned_frame");
	cr_assert_eq(ptrace(PTRACE_CONT, child, 0, 0), 0);
	cr_assert_eq(wait_for_signal(), SIGSTOP);
	return take_sample();
}

Test(unwinder, a_realigned_frame_is_crossed)
{
	struct unwind_request request = sample_below_realigned_frame();
	bool whole;
	const char *names = walk(&request, &whole);

	cr_expect(whole && strstr(names, " realigned_frame run_until_stop "), "%s", names);
}

Test(unwinder, a_short_copy_or_a_small_capacity_cuts_the_stack)
{
	struct unwind_request request = sample_below_realigned_frame();
	uint64_t addresses[2];
	bool whole;
	const char *full = walk(&request, &whole);

	cr_expect_eq(unwinder_walk(unwinder, &request, addresses, 2, &whole), 2);
	cr_expect_not(whole);
	for (request.stack.size = 0; request.stack.size < 256; request.stack.size += 4) {
		const char *names = walk(&request, &whole);
		cr_assert(!whole && g_str_has_prefix(full, names), "%s", names);
	}
}

struct lesson {
	uint64_t return_address[MOST_FRAMES];
	union unwind_rule rule[MOST_FRAMES];
	size_t count;
};

static void learn(void *context, uint64_t return_address, union unwind_rule rule)
{
	struct lesson *lesson = context;

	lesson->return_address[lesson->count] = return_address;
	lesson->rule[lesson->count++] = rule;
}

Test(unwinder, each_return_address_is_taught_with_its_rule)
{
	uint64_t addresses[MOST_FRAMES];
	struct lesson lesson = {0};
	bool whole;

	run_until_stop("workout");
	struct unwind_request request = take_sample();
	request.learn = learn;
	request.context = &lesson;
	size_t count = unwinder_walk(unwinder, &request, addresses, MOST_FRAMES, &whole);

	cr_assert(whole);
	cr_assert_eq(lesson.count, count - 1);
	for (size_t i = 0; i < lesson.count; i++)
		cr_expect_eq(lesson.return_address[i], addresses[i + 1] + 1);
	cr_expect(lesson.rule[0].kind == UNWIND_FROM_SP || lesson.rule[0].kind == UNWIND_FROM_FP);
	cr_expect(lesson.rule[lesson.count - 1].kind == UNWIND_OUTERMOST);
}

Test(unwinder, a_realigned_frame_has_a_rule_that_the_program_can_follow)
{
	struct unwind_request request = sample_below_realigned_frame();
	uint64_t addresses[MOST_FRAMES];
	struct lesson lesson = {0};
	bool whole;

	request.learn = learn;
	request.context = &lesson;
	unwinder_walk(unwinder, &request, addresses, MOST_FRAMES, &whole);
	cr_assert(whole);
	for (size_t i = 0; i + 1 < lesson.count; i++)
		cr_expect(unwind_is_step(lesson.rule[i]), "frame %zu", i);
}

Test(unwinder, code_without_a_table_ends_the_walk_without_a_guess)
{
	compile("gcc", "-fno-asynchronous-unwind-tables -fno-unwind-tables", "libspecimen.c",
		"lib.so");
	uint64_t stack[] = {0x7000008, (uint64_t)learn, (uint64_t)learn, (uint64_t)learn};
	uint64_t starts[] = {site(load("./lib.so"), "hidden_site") + 1, 0x200000000000};

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
		struct lesson lesson = {0};
		struct unwind_request request = {
			.space = space,
			.start = {starts[i], 0x7000000, 0x7000000},
			.stack = {0x7000000, sizeof stack, (unsigned char *)stack},
			.learn = learn,
			.context = &lesson};
		bool whole;

		walk(&request, &whole);
		cr_expect(!whole && lesson.count == 1 && lesson.rule[0].kind == UNWIND_OPAQUE);
	}
}
