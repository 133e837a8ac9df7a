/* The text report: its sections in order, and how many rows of each fit a screen. */
#include "output/report/text.h"

#include "output/report/requests.h"

enum {
	SCREEN_LINES = 56,
	MOST_ROWS = 8,
	FEWEST_ROWS = 3
};

static void (*const sections[])(const struct text_report *report) = {
	text_heading,   text_requests, text_findings,      text_deadlocks,   text_inversions,
	text_threads,   text_openmp,   text_locks,         text_waits,       text_slowest_waits,
	text_regions,   text_series,   text_critical_path, text_parallelism, text_functions,
	text_allocator, text_cores,    text_counters,      text_missing,
};

unsigned text_minor_rows(const struct text_report *report)
{
	return report->options->top ?: (report->rows + 1) / 2;
}

bool text_is_notable(const struct text_report *report, uint64_t ns)
{
	return report->options->top || report->options->per_lock ||
	       ns > report->summary->totals.recorded_ns / 1000;
}

const char *text_lead(const struct text_report *report, const char *title)
{
	return sheet_styled(report->sheet, STYLE_BOLD,
			    sheet_format(report->sheet, "%-*s", TEXT_LEAD_WIDTH, title));
}

static struct sheet *compose(const struct analysis *analysis, const struct report_options *options,
			     GHashTable *places, unsigned rows)
{
	struct text_report report = {
		.sheet = sheet_new(&options->terminal),
		.analysis = analysis,
		.summary = analysis->summary,
		.definitions = trace_definitions(analysis->trace),
		.options = options,
		.places = places,
		.rows = rows,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
		sections[i](&report);
	return report.sheet;
}

void report_write_text(const struct analysis *analysis, const struct report_options *options,
		       FILE *out)
{
	bool asked_for_detail = options->top || options->per_thread || options->per_lock;
	unsigned rows = options->top ?: asked_for_detail ? 4 * MOST_ROWS : MOST_ROWS;
	g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct sheet *sheet = compose(analysis, options, places, rows);

	while (!asked_for_detail && sheet->line_count > SCREEN_LINES && rows > FEWEST_ROWS) {
		sheet_free(sheet);
		sheet = compose(analysis, options, places, --rows);
	}
	fputs(sheet->text->str, out);
	sheet_free(sheet);
}
