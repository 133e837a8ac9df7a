/*
 * libdw runs an entry's instructions up to an address, and says where the frame (CFA) and each
 * register then are. After x86-64's `push %rbp; mov %rsp,%rbp` that is
 *
 *	CFA = rbp + 16, return address at CFA - 8, rbp at CFA - 16
 *
 * which is the rule {FROM_FP, 16, -8, -16}. A realigned frame has a form of its own, and any
 * other is UNWIND_COMPLEX.
 */
#include "symbols/cfi.h"

#include "base/search.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdlib.h>

/* DWARF's numbers for the registers. */
#ifdef __aarch64__
enum {
	FRAME_POINTER = 29,
	STACK_POINTER = 31,
};
#else
enum {
	FRAME_POINTER = 6,
	STACK_POINTER = 7,
};
#endif

struct cfi {
	const struct module *module;
	Elf *elf;
	Dwarf_CFI *entries;
};

/* Where a function keeps one of its caller's registers. */
struct saved {
	enum {
		SAVED_IN_FRAME,
		SAVED_UNCHANGED,
		SAVED_NOWHERE,
		SAVED_AT_FP,
		SAVED_OTHERWISE,
	} place;
	int64_t offset; /* from the CFA; 0 unless it is in the frame */
};

struct cfi *cfi_open(const struct module *module)
{
	struct cfi *cfi = g_new0(struct cfi, 1);

	elf_version(EV_CURRENT);
	cfi->module = module;
	if (module_is_intact(module))
		cfi->elf = elf_memory((char *)module->image, module->size);
	if (cfi->elf)
		cfi->entries = dwarf_getcfi_elf(cfi->elf);
	return cfi;
}

void cfi_close(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->entries);
	elf_end(cfi->elf);
	g_free(cfi);
}

/* The caller free()s it. NULL if no entry covers the address. */
static Dwarf_Frame *frame_at(struct cfi *cfi, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!cfi->entries || !module_is_intact(cfi->module) ||
	    dwarf_cfi_addrframe(cfi->entries, address, &frame) != 0)
		return NULL;
	return frame;
}

static struct saved find_saved(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
		return (struct saved){SAVED_OTHERWISE, 0};
	if (!count)
		return (struct saved){operations ? SAVED_NOWHERE : SAVED_UNCHANGED, 0};
	if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
	    operations[1].atom == DW_OP_plus_uconst)
		return (struct saved){SAVED_IN_FRAME, (int64_t)operations[1].number};
	/* libdw starts each expression with the CFA, which this one leaves unused. */
	if (count == 2 && operations[1].atom == DW_OP_breg0 + FRAME_POINTER &&
	    !operations[1].number)
		return (struct saved){SAVED_AT_FP, 0};
	return (struct saved){SAVED_OTHERWISE, 0};
}

static union unwind_rule pack(enum unwind_kind kind, int64_t cfa, int64_t ip, int64_t fp)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion" /* what was cut off is noticed below */
	union unwind_rule rule = {
		.kind = kind, .cfa_offset = cfa, .return_offset = ip, .fp_offset = fp};
#pragma GCC diagnostic pop

	if (rule.cfa_offset != cfa || rule.return_offset != ip || rule.fp_offset != fp)
		return (union unwind_rule){.kind = UNWIND_COMPLEX};
	return rule;
}

/* Whether aarch64's return address is signed does not matter: each is stripped as it is read. */
static union unwind_rule rule_of_frame(Dwarf_Frame *frame)
{
	struct saved ip = find_saved(frame, dwarf_frame_info(frame, NULL, NULL, NULL));
	struct saved fp = find_saved(frame, FRAME_POINTER);
	Dwarf_Op *cfa;
	size_t count;

	if (ip.place == SAVED_NOWHERE)
		return (union unwind_rule){.kind = UNWIND_OUTERMOST};
	if (ip.place >= SAVED_AT_FP || dwarf_frame_cfa(frame, &cfa, &count) != 0)
		return (union unwind_rule){.kind = UNWIND_COMPLEX};
	/* What gcc makes of a function whose variables need more alignment than the stack has. */
	if (fp.place == SAVED_AT_FP && count == 2 && cfa[0].atom == DW_OP_breg0 + FRAME_POINTER &&
	    cfa[1].atom == DW_OP_deref)
		return pack(UNWIND_REALIGNED, (int64_t)cfa->number, ip.offset, 0);
	if (fp.place >= SAVED_AT_FP || count != 1 || cfa->atom != DW_OP_bregx ||
	    (cfa->number != STACK_POINTER && cfa->number != FRAME_POINTER))
		return (union unwind_rule){.kind = UNWIND_COMPLEX};
	return pack(cfa->number == STACK_POINTER ? UNWIND_FROM_SP : UNWIND_FROM_FP,
		    (int64_t)cfa->number2, ip.offset, fp.offset);
}

union unwind_rule cfi_rule(struct cfi *cfi, uint64_t address)
{
	Dwarf_Frame *frame = frame_at(cfi, address);
	union unwind_rule rule =
		frame ? rule_of_frame(frame) : (union unwind_rule){.kind = UNWIND_OPAQUE};

	free(frame);
	return rule;
}

bool cfi_covers(struct cfi *cfi, uint64_t address)
{
	union unwind_rule rule = cfi_rule(cfi, address);
	return rule.kind != UNWIND_OPAQUE;
}

bool cfi_find_index(const struct module *module, struct cfi_index *index)
{
	const Elf64_Phdr *segment = module_segment(module, PT_GNU_EH_FRAME);
	/* In the one encoding that linkers write. */
	struct {
		uint8_t version, frames_encoding, count_encoding, pair_encoding;
		int32_t frames;
		uint32_t count;
	} header;

	if (!segment || !module_is_intact(module) ||
	    !module_read(module, segment->p_vaddr, &header, sizeof header) || header.version != 1 ||
	    (header.frames_encoding & 0x7) != DW_EH_PE_udata4 ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.pair_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	*index = (struct cfi_index){segment->p_vaddr, segment->p_vaddr + sizeof header,
				    header.count};
	return true;
}

/* One that cannot be read counts as past every address. */
static uint64_t start_of_entry(const struct module *module, const struct cfi_index *index,
			       uint64_t number)
{
	int32_t pair[2];

	if (!module_read(module, index->pairs + number * sizeof pair, pair, sizeof pair))
		return UINT64_MAX;
	return index->base + (uint64_t)(int64_t)pair[0];
}

uint64_t cfi_function_start(const struct module *module, uint64_t address)
{
	struct cfi_index index;

	if (!cfi_find_index(module, &index))
		return address;
	uint64_t next = FIRST_WHERE(i, index.count, start_of_entry(module, &index, i) > address);
	return next ? start_of_entry(module, &index, next - 1) : address;
}
