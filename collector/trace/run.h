/* What a trace says about the run as a whole. */
#pragma once

#include "base/arguments.h"
#include "calls.h"

#include <glib.h>
#include <stdint.h>

struct run_host {
	char *name;
	uint32_t cpu_count;    /* core numbers are below this */
	uint32_t usable_cpus;  /* in the affinity masks of the threads that did the work */
	double cpu_quota;      /* in cores; 0 if there is none */
	uint64_t throttled_ns; /* by that quota, during the run */
	uint64_t busy_ns;      /* of those cores, with any program's work; 0 if unknown */
	bool has_switches, has_samples;
	bool samples_system_time; /* too, and not only that in user mode */
};

enum counter_source {
	COUNTER_UNAVAILABLE,
	COUNTER_READ,     /* from COUNTERS events */
	COUNTER_SWITCHES, /* derived from switch records: perf's own reads 0 without privilege */
	COUNTER_MIGRATIONS,
};

struct run_counter {
	char *name;
	char *reason; /* why it is unavailable, and how to get it; else NULL */
	enum counter_source source;
	uint32_t value_index; /* in a reading */
	uint32_t times_index; /* of its group's time enabled; the time running follows */
	bool user_only;
	bool one_core_type; /* on a hybrid CPU: time not running is no multiplexing to scale */
};

/* What became of the first process. The numbers are in trace files. */
enum run_ending {
	ENDING_UNKNOWN,  /* it ran on after the recording, or an earlier release recorded it */
	ENDING_EXIT,     /* with ending_code as its status */
	ENDING_SIGNAL,   /* ending_code killed it */
	ENDING_VANISHED, /* it did not call exit, and the kernel does not say what it did */
};

struct run {
	char **command;                 /* NULL-ended; valid UTF-8, as are all strings here */
	enum argument_policy arguments; /* what has been done to it */
	enum run_ending ending;
	int ending_code;
	bool has_crashed_child;
	bool is_attached;  /* to a process that was running: there was no preload */
	bool is_cut_short; /* the recording ended before it was meant to; a warning says why */
	char *weft_version;
	int64_t start_unix_ns; /* the wall clock at time 0 */
	uint32_t groups;       /* GROUP_BIT of each group that was on */
	bool logs_everything;  /* WEFT_DETAIL=all */
	uint32_t sample_hz;
	uint64_t collector_cpu_ns; /* 0 until the recording ends */
	uint64_t overhead_ns;      /* estimated CPU time of libweft in the program; 0 likewise */
	uint64_t late_events;      /* came too late for their place, and were stamped later */
	GArray *hosts;             /* struct run_host */
	GArray *counters;          /* struct run_counter */
	GPtrArray *warnings;       /* whole sentences */
};

/* Empty. It owns all that its fields point to. */
struct run *run_new(void);
struct run *run_copy(const struct run *run);
void run_free(struct run *run);
/* Marks it so, and warns. `reason` completes "The recording ended early: ". */
void run_cut_short(struct run *run, const char *reason);
/* Takes how the program ended from a status as wait() gives it. */
void run_set_ending(struct run *run, int wait_status);
/* "exited with status 3", or NULL if it is not known to have failed. The caller frees it. */
char *run_describe_failure(const struct run *run);
/* Adds a warning, unless the same one is there. */
void run_warn(struct run *run, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline struct run_host *run_host(const struct run *run, size_t index)
{
	return &g_array_index(run->hosts, struct run_host, index);
}

static inline struct run_counter *run_counter(const struct run *run, size_t index)
{
	return &g_array_index(run->counters, struct run_counter, index);
}
