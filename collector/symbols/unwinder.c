#include "symbols/unwinder.h"

#include "symbols/cfi.h"
#include "symbols/complex_frames.h"
#include "symbols/frame_record.h"

#include <glib.h>
#include <signal.h>
#include <ucontext.h>

/* The code that a signal handler returns to, and where it finds the interrupted registers. */
#ifdef __aarch64__
static const unsigned char sigreturn_code[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};
#define SAVED(member) (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.member))
#define SAVED_IP SAVED(pc)
#define SAVED_SP SAVED(sp)
#define SAVED_FP SAVED(regs[29])
#define SAVED_LINK SAVED(regs[30])
#else
static const unsigned char sigreturn_code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
#define SAVED(name) offsetof(ucontext_t, uc_mcontext.gregs[name])
#define SAVED_IP SAVED(REG_RIP)
#define SAVED_SP SAVED(REG_RSP)
#define SAVED_FP SAVED(REG_RBP)
#endif

#define RECENT_BITS 12

/* A frame record is the caller's frame pointer and then the return address. */
static const union unwind_rule by_frame_pointer = {
	.kind = UNWIND_FROM_FP, .cfa_offset = 16, .return_offset = -8, .fp_offset = -16};

struct known_rule {
	struct location code;
	union unwind_rule rule;
};

struct unwinder {
	struct complex_frames *complex_frames;
	GHashTable *cfi;                            /* by module */
	GHashTable *rules;                          /* every known_rule so far */
	struct known_rule recent[1 << RECENT_BITS]; /* spares most frames the table's calls */
};

struct walk {
	struct unwind_frame frame;
	uint64_t link_register;
	bool interrupted;
};

struct unwinder *unwinder_new(void)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->complex_frames = complex_frames_new();
	unwinder->cfi = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cfi_close);
	unwinder->rules = g_hash_table_new_full(location_hash, location_equal, g_free, NULL);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	g_hash_table_destroy(unwinder->rules);
	g_hash_table_destroy(unwinder->cfi);
	complex_frames_free(unwinder->complex_frames);
	g_free(unwinder);
}

static bool is_sigreturn(const struct module *module, uint64_t address)
{
	unsigned char code[sizeof sigreturn_code];

	return module_read(module, address, code, sizeof code) &&
	       memcmp(code, sigreturn_code, sizeof code) == 0;
}

static struct cfi *cfi_of(struct unwinder *unwinder, struct module *module)
{
	struct cfi *cfi = g_hash_table_lookup(unwinder->cfi, module);

	if (!cfi) {
		cfi = cfi_open(module);
		g_hash_table_insert(unwinder->cfi, module, cfi);
	}
	return cfi;
}

static const struct known_rule *find_or_derive(struct unwinder *unwinder, struct location code)
{
	struct known_rule *known = g_hash_table_lookup(unwinder->rules, &code);
	if (known)
		return known;

	known = g_new(struct known_rule, 1);
	known->code = code;
	if (is_sigreturn(code.module, code.address) || is_sigreturn(code.module, code.address + 1))
		known->rule = (union unwind_rule){.kind = UNWIND_COMPLEX};
	else
		known->rule = cfi_rule(cfi_of(unwinder, code.module), code.address);
	g_hash_table_add(unwinder->rules, known);
	return known;
}

static union unwind_rule rule_at(struct unwinder *unwinder, struct location code)
{
	if (!code.module)
		return (union unwind_rule){.kind = UNWIND_OPAQUE};
	if (code.module->is_generated)
		return by_frame_pointer;

	struct known_rule *recent = &unwinder->recent[location_hash(&code) >> (32 - RECENT_BITS)];
	if (!location_equal(&recent->code, &code))
		*recent = *find_or_derive(unwinder, code);
	return recent->rule;
}

static bool leave_signal_frame(struct walk *walk, const struct stack_window *stack)
{
	uint64_t context = walk->frame.sp;

	walk->interrupted = true;
#ifdef SAVED_LINK
	if (!stack_window_read(stack, context + SAVED_LINK, &walk->link_register))
		return false;
#endif
	return stack_window_read(stack, context + SAVED_IP, &walk->frame.ip) &&
	       stack_window_read(stack, context + SAVED_SP, &walk->frame.sp) &&
	       stack_window_read(stack, context + SAVED_FP, &walk->frame.fp);
}

/* Only at an interrupt can a frame be half built or half taken down. */
static bool leave_interrupted_frame(struct walk *walk, union unwind_rule rule,
				    const struct stack_window *stack)
{
	struct unwind_frame *frame = &walk->frame;
	uint64_t cfa =
		(rule.kind == UNWIND_FROM_FP ? frame->fp : frame->sp) + (uint64_t)rule.cfa_offset;

	/* The tables go on naming fp's slot after an epilogue has popped it. */
	if (cfa + (uint64_t)rule.fp_offset < frame->sp)
		rule.fp_offset = 0;
	if (rule.return_offset)
		return unwind_step(frame, rule, stack);
	if (rule.fp_offset && !stack_window_read(stack, cfa + (uint64_t)rule.fp_offset, &frame->fp))
		return false;
	frame->ip = unwind_plain_address(walk->link_register);
	frame->sp = cfa;
	return frame->ip != 0;
}

static bool leave_frame(struct unwinder *unwinder, struct walk *walk, struct location code,
			union unwind_rule rule, const struct stack_window *stack)
{
	bool interrupted = walk->interrupted;

	walk->interrupted = false;
	if (unwind_is_step(rule))
		return interrupted && rule.kind != UNWIND_REALIGNED
			       ? leave_interrupted_frame(walk, rule, stack)
			       : unwind_step(&walk->frame, rule, stack);
	if (rule.kind != UNWIND_COMPLEX)
		return false;
	if (is_sigreturn(code.module, code.address + !interrupted))
		return leave_signal_frame(walk, stack);
	return complex_frames_step(unwinder->complex_frames, code, &walk->frame,
				   interrupted ? walk->link_register : 0, stack);
}

/* A function that has made a call cannot have its own return address in the link register. */
static union unwind_rule rule_after_call(union unwind_rule rule)
{
	if (unwind_is_step(rule) && !rule.return_offset)
		return (union unwind_rule){.kind = UNWIND_OPAQUE};
	return rule;
}

size_t unwinder_walk(struct unwinder *unwinder, const struct unwind_request *request,
		     uint64_t *addresses, size_t capacity, bool *whole)
{
	struct walk walk = {request->start, request->link_register, request->interrupted};
	size_t count = 0;

	*whole = false;
	while (count < capacity) {
		uint64_t address = walk.frame.ip - !walk.interrupted;
		struct location code = address_space_locate(request->space, address);
		union unwind_rule rule = rule_at(unwinder, code);

		addresses[count++] = address;
		if (!walk.interrupted) {
			rule = rule_after_call(rule);
			if (request->learn)
				request->learn(request->context, walk.frame.ip, rule);
		}
		*whole = rule.kind == UNWIND_OUTERMOST;
		bool lacks_fp = request->lacks_registers && !walk.frame.fp &&
				(rule.kind == UNWIND_FROM_FP ||
				 (rule.kind == UNWIND_FROM_SP && !rule.return_offset));
		walk.interrupted &= !lacks_fp;
		if (lacks_fp ? !frame_record_find(request->space, &request->stack, code, rule,
						  &walk.frame)
			     : !leave_frame(unwinder, &walk, code, rule, &request->stack))
			break;
		/* Hand-made stacks end with a return address of zero. */
		if (!walk.frame.ip) {
			*whole = true;
			break;
		}
	}
	return count;
}
