/* Every event on a line of its own, for people, spreadsheets or scripts. */
#pragma once

#include "timeline/timeline.h"

#include <stdio.h>

enum dump_format {
	DUMP_TEXT,
	DUMP_CSV,
	DUMP_JSONL,
};

struct dump_options {
	enum dump_format format;
	bool stacks;  /* whole ones, not only the call site */
	bool carried; /* also what restates the state at the start of a window or after a pause */
};

void dump_write(struct trace *trace, const struct timeline_filter *filter,
		const struct dump_options *options, FILE *stream);
