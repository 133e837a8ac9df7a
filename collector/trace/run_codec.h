/* A run as JSON, which also names the numbers that the rest of the file uses. */
#pragma once

#include "trace/run.h"

/* The caller frees it. What is beyond the limits is left out. */
char *run_encode(const struct run *run);
/* NULL if it is malformed. Else it has a command, a version and at least one host. */
struct run *run_decode(const char *text, size_t size);
