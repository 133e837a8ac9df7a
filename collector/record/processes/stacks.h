/* Gives each distinct call stack an id, finishing the walks that the program could not. */
#pragma once

#include "record/processes/tracked.h"
#include "record/transport/queue.h"
#include "symbols/unwinder.h"

struct stack_table *stack_table_new(struct sink *sink, struct session *session, uint32_t depth);
void stack_table_free(struct stack_table *table);
struct process_stacks *process_stacks_new(struct stack_table *table);
void process_stacks_free(struct process_stacks *stacks);

/* The stack in a record of the program's, or 0 if it has none. */
uint32_t stacks_of_record(const struct tracked_thread *thread, const struct record *record);
/* For each record that says what one of the thread's kept stacks is, before its stack is used. */
void stacks_keep(struct tracked_thread *thread, const struct record *record);
void thread_stacks_free(struct thread_stacks *stacks);
uint32_t stacks_of_function(struct tracked_process *process, uint64_t entry);
uint32_t stacks_of_sample(struct tracked_process *process, struct unwind_request request);
/* The kernel's `frames`, called from the user's. */
uint32_t stacks_of_kernel_wait(struct tracked_process *process, const struct location *frames,
			       uint32_t count, struct unwind_request user);

/* For a thread that is blocked at `ip`. With `skips_wrapped`, 0 if a wrapper made that call. */
uint32_t stacks_of_look(struct tracked_process *process, uint64_t ip, struct stack_window stack,
			bool skips_wrapped);

/* To be called after the process's mappings may have changed. */
void stacks_note_mappings(struct tracked_process *process, bool unloaded);
/* Finds code or a variable, looking at the live process again if the address is new to us. */
struct location stacks_locate(struct tracked_process *process, uint64_t address);
/* See ids.h. */
void stacks_forget(struct stack_table *table, GList *processes);
