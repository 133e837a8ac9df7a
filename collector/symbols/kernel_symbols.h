/*
 * The running kernel's functions, from /proc/kallsyms. A location in it has a function's number for
 * its address, so that no trace tells where the kernel was loaded. Any thread may call these.
 */
#pragma once

#include "symbols/address_space.h"

#define KERNEL_MODULE "[kernel]"

/* Its module is NULL where the kernel hides its addresses. */
struct location kernel_locate(uint64_t address);
/* NULL for a location that is not the kernel's. */
const char *kernel_function(struct location location);
