/* Single steps by a module's .eh_frame, through libunwind's remote interface. */
#pragma once

#include "symbols/address_space.h"
#include "unwind_rule.h"

struct unwind_tables;

struct unwind_tables *unwind_tables_new(void);
void unwind_tables_free(struct unwind_tables *tables);

/*
 * The rule for the instruction at `code`. A return_offset of 0 means that the return address is
 * still in aarch64's link register.
 */
union unwind_rule unwind_tables_rule(struct unwind_tables *tables, struct location code);
/* Moves `frame`, which is at `code`, to its caller. This takes microseconds. */
bool unwind_tables_step(struct unwind_tables *tables, struct location code,
			struct unwind_frame *frame, uint64_t link_register,
			const struct stack_window *stack);
/* Where the last function that has a table and starts at or before `code` starts; else 0. */
uint64_t unwind_tables_function_start(struct location code);
