/* Names that only DWARF knows. Callers g_free() them. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdint.h>

/* "cache::Shard::lookup". `symbol` is the function's name in the symbol table, or NULL. */
char *debug_function_name(Dwarf_Die *function, const char *symbol);
/*
 * Appends the way to the lock at `offset` in `variable`, such as "[1].lock". Returns what is left
 * of the offset.
 */
uint64_t debug_member_path(Dwarf_Die *variable, uint64_t offset, GString *path);
