/*
 * What the kernel tells of the program, through two rings for each core: one for switches, forks,
 * exits, names and mappings, and one for samples, so that a flood of those costs none of these.
 */
#pragma once

#include "record/settings/settings.h"
#include "record/sources/kernel_records.h"

struct kernel_target {
	pid_t pid;
	bool before_exec, paused;
	bool is_attached; /* so its descendants are there already */
};

/* Returns NULL, with a warning that says what is missing. The other functions accept that. */
struct kernel_streams *kernel_streams_open(struct kernel_decoder decoder,
					   const struct settings *settings,
					   struct kernel_target target);
void kernel_streams_free(struct kernel_streams *kernel);
void kernel_streams_drain(struct kernel_streams *kernel, GPtrArray *sources);
/* How long the rings of samples can go undrained. */
uint64_t kernel_streams_drain_interval(const struct kernel_streams *kernel);
/* Perf's samples cost at each switch, so they are only on for want of the threads' own timers. */
bool kernel_streams_can_sample(const struct kernel_streams *kernel);
void kernel_streams_set_sampling(struct kernel_streams *kernel, bool on);
/* No switch is recorded in a pause, so a resume emits where each thread is. */
void kernel_streams_set_paused(struct kernel_streams *kernel, bool paused);
/* For a thread that we learn of when it may be on a core already: emits that it is. */
void kernel_streams_place_thread(struct kernel_streams *kernel, struct tracked_thread *thread);
