/* A comparison of two runs, for people and for scripts. */
#pragma once

#include "analysis/diff.h"
#include "output/report/sheet.h"

struct diff_options {
	unsigned top; /* rows of each table; 0 is all in JSON, and a screenful in text */
	double limit; /* a worsening above this is a regression */
	struct terminal terminal;
};

/* A sentence for each regression. The caller frees the array. */
GPtrArray *diff_regressions(const struct diff *diff, double limit);
void diff_write_text(const struct diff *diff, const struct diff_options *options, FILE *out);
void diff_write_json(const struct diff *diff, const struct diff_options *options, FILE *out);
