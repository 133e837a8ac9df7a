#pragma once

#include "base/error.h"
#include "record/processes/process_table.h"

/* Taking in processes that were running before the recording. Nothing is done to them. */

/* Fails with the cause and the next step if `pid` cannot be looked at. */
MUST_CHECK bool attach_check(pid_t pid, GError **error);
/* Its command line. The caller frees it. */
char **attach_command(pid_t pid);
/* The threads of it and of its descendants, as pid_t. */
GArray *attach_threads(pid_t pid);
/* Whether it now has a thread that is not among `known`. */
bool attach_has_new_threads(pid_t pid, const GArray *known);
/* Adds those of them that the table lacks. */
void attach_adopt(struct process_table *processes, pid_t pid);
