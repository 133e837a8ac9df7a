/* Finds the blocks of a file: from its index if that is sound, else by walking it. */
#pragma once

#include "trace/block.h"

struct layout {
	/* Of struct block, in file order, each inside the file and with a sound header. */
	GArray *blocks;
	uint64_t size;
	uint64_t start_time, end_time;
	char *flaw; /* what is wrong with the file, such as "is cut short"; NULL if nothing is */
};

/* Fails if this is no trace that this version reads. `name` is for messages. */
MUST_CHECK bool layout_read(struct layout *layout, int fd, const char *name, GError **error);
void layout_clear(struct layout *layout);
