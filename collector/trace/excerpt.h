/* Copies the latest part of a file being written, for a snapshot or a flight recording. */
#pragma once

#include "trace/block.h"

/* Events are left out if they are in a block before `block`, or earlier than `time`. */
struct cut {
	size_t block;
	uint64_t time;
};

/* The cut that keeps everything from `time` on. */
struct cut cut_at_time(const struct block_file *file, uint64_t time);

/*
 * Adds to `out` the latest run, the definitions, a key for the cut, and the events after it. Only
 * what lies between the cut and the key before it is decoded; the rest is copied as it is. If it
 * `compacts`, definitions that were replaced are left out.
 */
void excerpt_write(struct block_file *out, const struct block_file *in, struct cut cut,
		   bool compacts);
/* Adds all of `in` to `out`, but for the definitions that nothing in it refers to. */
void excerpt_write_pruned(struct block_file *out, const struct block_file *in);
