/*
 * Finds DWARF entries by address. A unit is read only once something in it is asked for.
 *
 * libdw's own look-ups need .debug_aranges, which clang leaves out, and miss the functions that
 * clang and rustc nest in namespaces.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* Far deeper than real code nests; it keeps a damaged file from exhausting the stack. */
#define DEBUG_NESTING_LIMIT 256

struct debug_index;

/* `elf` is at `path`. NULL if it has no DWARF. */
struct debug_index *debug_index_new(Elf *elf, const char *path);
void debug_index_free(struct debug_index *index);

/* The unit whose line table covers `address`. */
bool debug_index_unit(struct debug_index *index, uint64_t address, Dwarf_Die *unit);
bool debug_index_function(struct debug_index *index, uint64_t address, Dwarf_Die *function);
/* The variable that starts at `address`. */
bool debug_index_variable(struct debug_index *index, uint64_t address, Dwarf_Die *variable);

#define FOR_EACH_CHILD(child, parent)                                                              \
	for (int child##_status = dwarf_child(parent, &child); child##_status == 0;                \
	     child##_status = dwarf_siblingof(&child, &child))
