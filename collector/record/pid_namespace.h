/* A process in a pid namespace of its own knows its ids by other numbers than we and perf do. */
#pragma once

#include <stdint.h>

/* The inode that stands for the namespace of a process; 0 if it cannot be read. "self" works. */
uint64_t pid_namespace_of(const char *process);
/* Turns a live thread's ids into ours. If it is not found they become ones that nothing has. */
void pid_namespace_translate(uint64_t namespace, uint32_t *pid, uint32_t *tid);
