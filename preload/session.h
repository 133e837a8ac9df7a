/* Finding the recording that this process belongs to, or starting one. */
#pragma once

#include <stdbool.h>

/* Returns a descriptor for the shared memory, or a negative number. */
int session_open(void);
/* If we started the recording, names it in the environment so that descendants join it. */
void session_export(bool has_auxiliary_vector);
