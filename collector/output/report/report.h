/* An analysis for people and for scripts. docs/report.md describes both forms. */
#pragma once

#include "analysis/analysis.h"
#include "output/report/sheet.h"

#include <jansson.h>
#include <stdio.h>

struct report_options {
	unsigned top;    /* rows of each table; 0 is all in JSON, and a screenful in text */
	bool per_thread; /* text: threads and their regions one by one, not pooled and merged */
	bool per_lock;   /* text: locks one by one, not grouped */
	struct terminal terminal;
};

/* The caller checks `out` for errors. */
void report_write_text(const struct analysis *analysis, const struct report_options *options,
		       FILE *out);
/* Row by row, so that long tables take no memory. */
void report_write_json(const struct analysis *analysis, unsigned top, FILE *out);
