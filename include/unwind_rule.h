/*
 * One step of a stack walk, in eight bytes.
 *
 * Only the collector reads unwind tables. It boils what they say about an
 * address down to a rule and publishes it. The program then walks its own stack by rules alone:
 * no library, no lock, and no read outside the stack. Where a rule is missing it sends a copy of
 * the stack instead, from which the collector finishes the walk and learns the rest.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum unwind_kind {
	UNWIND_UNKNOWN, /* not learnt yet */
	UNWIND_FROM_SP,
	UNWIND_FROM_FP,
	UNWIND_REALIGNED, /* the CFA is stored at fp plus cfa_offset, and the caller's fp at fp */
	UNWIND_OUTERMOST, /* the stack ends here */
	UNWIND_OPAQUE,    /* no unwind table: generated code, say */
	UNWIND_COMPLEX,   /* a signal frame or an expression: needs libunwind and a copy */
};

/* The frame's address (CFA) is sp or fp plus cfa_offset; the other offsets are from the CFA. */
union unwind_rule {
	struct {
		uint64_t kind : 4;
		int64_t cfa_offset : 24;
		int64_t return_offset : 18;
		int64_t fp_offset : 18; /* 0: the function leaves fp alone */
	};
	uint64_t bits;
};

struct unwind_frame {
	uint64_t ip, sp, fp;
};

/* Readable stack memory: `size` bytes at `bytes` hold what the program has at `address`. */
struct stack_window {
	uint64_t address, size;
	const unsigned char *bytes;
};

static inline bool stack_window_read(const struct stack_window *window, uint64_t address,
				     uint64_t *word)
{
	uint64_t offset = address - window->address;
	if (window->size < sizeof *word || offset > window->size - sizeof *word)
		return false;
	memcpy(word, window->bytes + offset, sizeof *word);
	return true;
}

/* Drops aarch64's pointer authentication code, whose bits depend on the kernel's address size. */
static inline uint64_t unwind_plain_address(uint64_t address)
{
#ifdef __aarch64__
	register uint64_t link_register __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link_register)); /* xpaclri, which older cores skip */
	return link_register;
#else
	return address;
#endif
}

/* Whether unwind_step() can follow it. */
static inline bool unwind_is_step(union unwind_rule rule)
{
	return rule.kind >= UNWIND_FROM_SP && rule.kind <= UNWIND_REALIGNED;
}

/* Where the frame at `cfa` has put its caller's fp; 0 if it leaves fp alone. */
static inline uint64_t unwind_fp_slot(const struct unwind_frame *frame, union unwind_rule rule,
				      uint64_t cfa)
{
	if (rule.kind == UNWIND_REALIGNED)
		return frame->fp;
	return rule.fp_offset ? cfa + (uint64_t)rule.fp_offset : 0;
}

/* Moves to the caller. False if that would leave the window. */
static inline bool unwind_step(struct unwind_frame *frame, union unwind_rule rule,
			       const struct stack_window *window)
{
	uint64_t base = rule.kind == UNWIND_FROM_SP ? frame->sp : frame->fp;
	uint64_t cfa = base + (uint64_t)rule.cfa_offset;
	uint64_t ip, fp = frame->fp;

	if (rule.kind == UNWIND_REALIGNED && !stack_window_read(window, cfa, &cfa))
		return false;
	if (cfa <= frame->sp || !stack_window_read(window, cfa + (uint64_t)rule.return_offset, &ip))
		return false;
	uint64_t fp_slot = unwind_fp_slot(frame, rule, cfa);
	if (fp_slot && !stack_window_read(window, fp_slot, &fp))
		return false;
	*frame = (struct unwind_frame){.ip = unwind_plain_address(ip), .sp = cfa, .fp = fp};
	return true;
}
