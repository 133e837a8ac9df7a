#include "stack.h"

#include "sandbox.h"

#include <signal.h>
#include <sys/resource.h>

enum {
	PAGE_BYTES = 4096, /* the smallest there is */
	COPY_MAX_BYTES = 24 << 10,
	/* Covers the frame of libc's start_thread, above a thread's entry function. */
	THREAD_START_BYTES = 1024,
	ADOPTED_PROBE_PAGES = 16,
	MAIN_STACK_MAX_BYTES = 64 << 20,
};

extern void *__libc_stack_end;

/* From any stack pointer in this range, all memory up to its top can be read. */
static __thread struct {
	uint64_t low, top;
} bounds;
static size_t static_tls_bytes = PAGE_BYTES; /* the loader keeps a surplus */

bool stack_contains(uint64_t address)
{
	return address >= bounds.low && address < bounds.top;
}

/* A handler runs deeper than what it interrupted, or on its own stack, which may lie in this one.
 */
bool stack_has_unwound(uint64_t sp, uint64_t earlier_sp)
{
	stack_t handlers = {0};

	if (sp < earlier_sp || !stack_contains(sp) || !stack_contains(earlier_sp))
		return false;
	if (!recording.sandboxed)
		system_call(SYS_sigaltstack, NULL, &handlers);
	return !(handlers.ss_flags & SS_ONSTACK) ||
	       earlier_sp - (uintptr_t)handlers.ss_sp < handlers.ss_size;
}

void stack_add_static_tls(size_t bytes)
{
	static_tls_bytes += bytes;
}

/* glibc puts the thread's descriptor at the top of its stack. Only on x86-64 is the TLS below. */
void stack_note_created(uint64_t entry_sp, size_t stack_bytes)
{
	uint64_t descriptor = (uint64_t)pthread_self(), above = PAGE_BYTES;
#ifndef __x86_64__
	above += static_tls_bytes;
#endif
	/* If it lies elsewhere the bounds stay unknown, and stacks end at their call site. */
	if (descriptor - entry_sp >= stack_bytes)
		return;
	bounds.top = entry_sp + THREAD_START_BYTES < descriptor ? entry_sp + THREAD_START_BYTES
								: descriptor;
	bounds.low = descriptor + above - stack_bytes;
}

void stack_note_adopted(bool is_main)
{
	uint64_t sp = (uintptr_t)CALLER_SP, descriptor = (uint64_t)pthread_self();

	if (is_main) {
		/* The kernel maps nothing else within the stack's limit. */
		struct rlimit limit = {0};
		system_call(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
		bounds.top = (uintptr_t)__libc_stack_end;
		bounds.low =
			bounds.top - (limit.rlim_cur < MAIN_STACK_MAX_BYTES ? limit.rlim_cur
									    : MAIN_STACK_MAX_BYTES);
		return;
	}
	/* Its size is unknown: take what can be read below the descriptor, down to near here. */
	if (descriptor - sp > static_tls_bytes + (size_t)ADOPTED_PROBE_PAGES * PAGE_BYTES)
		return;
	uint64_t low = descriptor & ~(uint64_t)(PAGE_BYTES - 1);
	while (low > sp - (uint64_t)ADOPTED_PROBE_PAGES * PAGE_BYTES &&
	       memory_is_readable((const void *)(low - PAGE_BYTES)))
		low -= PAGE_BYTES;
	bounds.low = low;
	bounds.top = descriptor;
}

ALWAYS_INLINE union unwind_rule find_rule(uint64_t return_address)
{
	uint64_t key = return_address ^ recording.rule_salt;
	size_t index = rule_index(key);

	for (size_t way = 0; way < 2; way++) {
		struct shared_rule *entry = &recording.header->rules[index ^ way];
		/* Relaxed: the two words vouch for each other. */
		uint64_t rule = atomic_load_explicit(&entry->rule, memory_order_relaxed);
		if ((atomic_load_explicit(&entry->check, memory_order_relaxed) ^ rule) == key)
			return (union unwind_rule){.bits = rule};
	}
	return (union unwind_rule){.kind = UNWIND_UNKNOWN};
}

static bool ask_once(struct thread *self, uint64_t return_address)
{
	uint64_t *asked = &self->asked_for[rule_index(return_address) % COUNT_OF(self->asked_for)];
	bool is_new = *asked != return_address;
	*asked = return_address;
	return is_new;
}

uint64_t stack_readable_bytes(uint64_t sp, uint64_t most)
{
	/* Coroutines may have been carved from this stack, with guard pages between them. */
	uint64_t end = (sp - 1) / PAGE_BYTES * PAGE_BYTES + PAGE_BYTES;
	while (end < bounds.top && end - sp < most && sandbox_may_read((const void *)end))
		end += PAGE_BYTES;
	if (end > bounds.top)
		end = bounds.top;
	return (end - sp < most ? end - sp : most) & ~UINT64_C(7);
}

/* Leaves the rest of the walk, from `frame` on, to the collector. */
static void hand_over(struct captured_stack *stack, const struct unwind_frame *frame)
{
	uint64_t most = recording.settings.ring_bytes / 8;
	if (frame->sp >= bounds.top - 8)
		return;
	most = stack_readable_bytes(frame->sp, most < COPY_MAX_BYTES ? most : COPY_MAX_BYTES);
	if (most < 8)
		return;
	stack->extent = RECORD_STACK_COPIED;
	stack->frame_count--;
	stack->rest = *frame;
	stack->copy_bytes = most;
}

/* Notes what the step from `frame` to `next` went by. `fp_at` is where fp was read, or 0. */
ALWAYS_INLINE void note_step(struct kept_stack *kept, const struct unwind_frame *frame,
			     union unwind_rule rule, const struct unwind_frame *next,
			     uint64_t *fp_at)
{
	if (rule.kind != UNWIND_FROM_SP && *fp_at)
		kept_stack_note(kept, *fp_at, frame->fp);
	else if (rule.kind != UNWIND_FROM_SP)
		kept->start.fp = frame->fp;
	if (rule.kind == UNWIND_REALIGNED)
		kept_stack_note(kept, frame->fp + (uint64_t)rule.cfa_offset, next->sp);
	kept_stack_note(kept, next->sp + (uint64_t)rule.return_offset, next->ip);
	*fp_at = unwind_fp_slot(frame, rule, next->sp) ?: *fp_at;
}

struct captured_stack stack_walk(struct thread *self, const struct unwind_frame *caller,
				 enum stack_effort effort)
{
	uint64_t *frames = self->scratch + 1, fp_at = 0;
	struct captured_stack stack = {
		.extent = RECORD_STACK_CUT, .frame_count = 1, .frames = frames};
	struct unwind_frame frame = *caller;
	uint32_t depth = recording.settings.stack_depth;

	frames[0] = frame.ip;
	if (depth <= 1)
		return stack_of_site(caller);
	/* A coroutine's stack, or a signal handler's, ends we know not where. */
	if (!stack_contains(frame.sp))
		return stack;

	const struct stack_window window = {frame.sp, bounds.top - frame.sp,
					    (const unsigned char *)frame.sp};
	struct kept_stack *kept = kept_stack_begin(self, caller);
	while (stack.frame_count < depth && stack.frame_count < STACK_MAX_FRAMES) {
		union unwind_rule rule = find_rule(frame.ip);
		if (likely(unwind_is_step(rule))) {
			struct unwind_frame next = frame;
			if (!unwind_step(&next, rule, &window))
				return stack;
			note_step(kept, &frame, rule, &next, &fp_at);
			frame = next;
			frames[stack.frame_count++] = frame.ip;
			continue;
		}
		if (rule.kind == UNWIND_OUTERMOST)
			stack.extent = RECORD_STACK_WHOLE;
		if (rule.kind == UNWIND_OUTERMOST || rule.kind == UNWIND_OPAQUE)
			break;
		if (effort != EFFORT_FULL && !ask_once(self, frame.ip))
			return stack_of_site(caller);
		hand_over(&stack, &frame);
		return stack;
	}
	if (!kept_stack_finish(self, kept, stack.extent == RECORD_STACK_WHOLE))
		return stack;
	self->scratch[0] = kept->name;
	return (struct captured_stack){RECORD_STACK_KEPT, 1 + stack.frame_count, self->scratch};
}

/* Not memcpy: a sanitizer's would object to the red zones between the program's variables. */
void stack_copy(uint64_t *destination, uint64_t sp, uint64_t bytes)
{
#ifdef __x86_64__
	uint64_t words = bytes / 8;

	__asm__ volatile("rep movsq" : "+D"(destination), "+S"(sp), "+c"(words)::"memory");
#else
	const volatile uint64_t *source = (const uint64_t *)sp;

	for (uint64_t i = 0; i < bytes / 8; i++)
		destination[i] = source[i];
#endif
}

void stack_copy_rest(const struct captured_stack *stack, uint64_t *destination)
{
	*(struct unwind_frame *)destination = stack->rest;
	stack_copy(destination + sizeof stack->rest / 8, stack->rest.sp, stack->copy_bytes);
}
