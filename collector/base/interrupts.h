/* Unfinished files that Ctrl-C, SIGTERM or SIGHUP must not leave behind. */
#pragma once

/* `path` must live until it is forgotten. A write past `ulimit -f` fails from here on. */
void interrupts_remove(const char *path);
/* Takes the same pointer, or NULL. */
void interrupts_forget(const char *path);
