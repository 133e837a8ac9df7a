/* Writes a trace in the formats of other tools. Each format is one function and one table row. */
#pragma once

#include "base/output_file.h"
#include "timeline/timeline.h"

struct export_job {
	struct trace *trace;
	struct timeline_filter filter;
	const char *input_path;
	const char *output_path; /* NULL for standard output */
	/* For the formats that take them. */
	const char *weight; /* "cpu", "wait", "blame" or a counter; NULL for the best there is */
	bool by_thread, by_object;
	/* Results. */
	struct timeline_totals totals;
	GPtrArray *notes;  /* what the user should know about the output; it frees them */
	GHashTable *sites; /* private */
};

enum export_trait {
	EXPORT_BINARY = 1 << 0,
	EXPORT_MANY_FILES = 1 << 1, /* it opens its own files, and gets no stream */
	EXPORT_TAKES_WEIGHT = 1 << 2,
	EXPORT_TAKES_GROUPING = 1 << 3,
};

typedef bool export_writer(struct export_job *job, FILE *stream, GError **error);

struct export_format {
	const char *name;
	export_writer *write;
	unsigned traits;
};

export_writer export_perfetto, export_paraver, export_callgrind, export_pprof, export_folded,
	export_dot, export_units;

const struct export_format *export_format_find(const char *name, GError **error);
/* Writes the whole output, or nothing. */
MUST_CHECK bool export_run(const struct export_format *format, struct export_job *job,
			   GError **error);

/* The rest is for the formats. */

/* What an output shows that can be an estimate. If it is one, a note says so. */
enum export_content {
	SHOWS_STATES = 1 << 0,
	SHOWS_COUNTERS = 1 << 1,
};

void export_replay(struct export_job *job, struct timeline_observer observer, unsigned content);
void export_note(struct export_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The recorded command line, printable. The caller frees it. */
char *export_command_line(const struct export_job *job);
/* "worker (cache.c:88)" for a stack, or "". The job keeps it, since finding a site is slow. */
const char *export_site(struct export_job *job, uint32_t stack);
/* Numbers names from 1 in order of first use. `names` is a string table that frees its keys. */
uint32_t export_number(GHashTable *names, const char *name, bool *is_new);
GHashTable *export_names_new(void);
