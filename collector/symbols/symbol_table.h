/* The functions, or the variables, of an ELF symbol table, sorted by address for ranges_find(). */
#pragma once

#include "symbols/ranges.h"

#include <libelf.h>

struct symbol {
	struct range range;
	const char *name; /* lives as long as the Elf */
	int binding;
};

/* The first section of a type, or NULL. `elf` may be NULL. */
Elf_Scn *section_of_type(Elf *elf, uint32_t type);
/* The symbols of `type` (STT_FUNC or STT_OBJECT), from the fullest table that either file has. */
GArray *symbol_table_read(Elf *elf, Elf *debug_elf, int type);
