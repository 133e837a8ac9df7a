/* What the sections of the text report share. */
#pragma once

#include "base/numbers.h"
#include "output/report/report.h"

struct text_report {
	struct sheet *sheet;
	const struct analysis *analysis;
	const struct summary *summary;
	const struct definitions *definitions;
	const struct report_options *options;
	GHashTable *places; /* what text_place() gave, by stack */
	unsigned rows;      /* of a main table. The user's --top, or what fits the screen. */
};

/* For a table of less importance: half the rows, unless the user asked for a number. */
unsigned text_minor_rows(const struct text_report *report);
/* Whether so much waiting deserves room on the screen. With --top, any does. */
bool text_is_notable(const struct text_report *report, uint64_t ns);

enum {
	TEXT_LEAD_WIDTH = 15
};

/* The title of a section that is a paragraph, padded to that width. */
const char *text_lead(const struct text_report *report, const char *title);

/* text_names.c. The strings live as long as the sheet. */

/* Without parameters and template arguments. */
const char *text_function(const struct text_report *report, const char *function);
/* "lookup (cache.c:40)" */
const char *text_frame(const struct text_report *report, const struct frame *frame);
const char *text_site(const struct text_report *report, uint32_t stack);
/* Up to `count` callers of that site, between " < "; "" if the thread began there. */
const char *text_callers(const struct text_report *report, uint32_t stack, unsigned count);
/* The site with its callers, as many as the report shows. */
const char *text_place(const struct text_report *report, uint32_t stack);
const char *text_pool(const struct text_report *report, const struct pool_row *pool);
const char *text_thread(const struct text_report *report, uint32_t index);
/* `name` is that of the object, or of its group. */
const char *text_lock_name(const struct text_report *report, uint32_t object, const char *name);
const char *text_object(const struct text_report *report, uint32_t object);
/* Copies of the site_rows, heaviest first, those with the same text_place() as one. */
GPtrArray *text_places(const struct text_report *report, const GPtrArray *sites);
/* A point of a histogram, or "-" if it is empty. */
const char *text_percentile(const struct text_report *report, const struct histogram *histogram,
			    double share);

/* text_cpu.c: "IPC 1.20, cycles 1,000, ...", of those that were measured. */
const char *text_counter_list(const struct text_report *report,
			      const struct counter_delta *counters, bool with_zeros);
const char *text_allocator_use(const struct text_report *report, const struct allocator_delta *use);

/* The sections. Each prints nothing if it has nothing to say. */
void text_heading(const struct text_report *report);
void text_findings(const struct text_report *report);
void text_deadlocks(const struct text_report *report);
void text_inversions(const struct text_report *report);
void text_critical_path(const struct text_report *report);
void text_parallelism(const struct text_report *report);
void text_threads(const struct text_report *report);
void text_locks(const struct text_report *report);
void text_waits(const struct text_report *report);
void text_slowest_waits(const struct text_report *report);
void text_regions(const struct text_report *report);
void text_openmp(const struct text_report *report);
void text_series(const struct text_report *report);
void text_functions(const struct text_report *report);
void text_allocator(const struct text_report *report);
void text_cores(const struct text_report *report);
void text_counters(const struct text_report *report);
void text_missing(const struct text_report *report);
