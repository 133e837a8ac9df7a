#pragma once

#include <glib.h>
#include <sys/types.h>

/*
 * A file that all threads of a process share, such as "maps". The first thread's is empty once that
 * has exited, so then it is another's. NULL if there is none; `length` may be NULL.
 */
char *proc_file_shared(pid_t pid, const char *name, gsize *length);
