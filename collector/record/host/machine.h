/* What this machine has and allows. */
#pragma once

#include "trace/run.h"

#include <sys/types.h>

enum {
	MOST_CPUS = 8192,
};

/* A small file of /proc or /sys without the space around it, or NULL. The caller frees it. */
char *machine_read(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Whether this process has a CAP_ capability, if only in a user namespace of its own. */
bool machine_has_capability(unsigned capability);
/* The ids of a process's threads, as pid_t, the first thread first. */
GArray *machine_threads_of(pid_t pid);

/* 0 if this process may count its own threads, in the kernel too if asked; else the errno. */
int machine_perf_error(bool kernel_too);
/* Why perf_event_open failed with `error_number`, and how to lift that. The caller frees it. */
char *machine_explain_perf_error(int error_number);

/* Fills in the name, the core counts and the CPU quota, as they are for process `pid`. */
void machine_describe(pid_t pid, struct run_host *host);
bool machine_linux_is_at_least(const char *release);
/* Adds a warning for each thing that this release of Linux cannot give. */
void machine_warn_of_old_kernel(struct run *run);
/* How long the CPU quota has throttled this process's control group so far; 0 without one. */
uint64_t machine_throttled_ns(void);

/*
 * If the preload cannot see into this program (static, Go, setuid, file capabilities, another
 * architecture), a sentence that says so and what is missing; else NULL. The caller frees it.
 */
char *machine_inspect_program(const char *path);
/* The CPU time of all programs so far, on the cores that we may use. */
uint64_t machine_busy_ns(void);
/* How many threads of all programs are on a core or ready for one; UINT_MAX if unknown. */
unsigned machine_runnable_threads(void);
