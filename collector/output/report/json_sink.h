/*
 * Writes the members of an object out as they come, and its tables row by row. As Jansson
 * values, the rows of 100,000 locks would take hundreds of megabytes.
 */
#pragma once

#include "output/report/json_values.h"

#include <stdio.h>

struct sink {
	const struct summary *summary;
	FILE *out;
	int depth;
	bool started;
};

/* Takes over `value`. */
void sink_add(struct sink *sink, const char *key, json_t *value);
/* The first `top` rows, or all for 0; null for NULL. */
void sink_rows(struct sink *sink, const char *key, const GPtrArray *rows, unsigned top,
	       json_row_maker make);
/* The same for an array that holds the rows themselves. */
void sink_elements(struct sink *sink, const char *key, GArray *rows, unsigned top,
		   json_row_maker make);
/* A member that is an object in turn. It must be given a member, and closed before the next. */
struct sink sink_open(struct sink *sink, const char *key);
void sink_close(struct sink *sink);
