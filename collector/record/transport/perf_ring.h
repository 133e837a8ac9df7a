/* One core's ring of kernel records, for a process and all that it starts. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct perf_ring {
	GArray *fds; /* one for each thread that was there at the start; the first has the ring */
	struct perf_event_mmap_page *page;
	size_t bytes;
};

/* Opens the event on each of `tids`. Returns 0 or an errno. */
int perf_ring_open(struct perf_ring *ring, struct perf_event_attr attributes, const GArray *tids,
		   int cpu);
/* Maps `bytes`, a power of two. False if it is too much to lock. */
bool perf_ring_map(struct perf_ring *ring, size_t bytes);
/* In place of a mapping of its own: its records go to `owner`'s, which is of the same core. */
void perf_ring_share(struct perf_ring *ring, const struct perf_ring *owner);
/* Asks for a SIGIO when it is half full. */
void perf_ring_signal_when_filling(struct perf_ring *ring);
/* For a tracepoint. False if the kernel refuses it. */
bool perf_ring_filter(struct perf_ring *ring, const char *filter);
void perf_ring_enable(struct perf_ring *ring, bool enabled);
void perf_ring_close(struct perf_ring *ring);

/* Returns whether it was so full that records may have been dropped. */
bool perf_ring_drain(struct perf_ring *ring,
		     void (*take)(void *context, const struct perf_event_header *record),
		     void *context);
/* Adds how many have been dropped in all. False before Linux 6.0, which does not say. */
bool perf_ring_count_dropped(const struct perf_ring *ring, uint64_t *count);
