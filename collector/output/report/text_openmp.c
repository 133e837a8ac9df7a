/* OpenMP's parallel regions, and how evenly their threads shared the work. */
#include "output/report/text.h"

#include <math.h>

void text_openmp(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const struct summary *summary = report->summary;
	const GPtrArray *rows = summary->openmp;

	if (!rows || !rows->len)
		return;
	guint shown = MIN(rows->len, report->rows);
	sheet_table(sheet, "Lrrrr");
	sheet_row(sheet, "OpenMP regions", "count", "total", "threads", "imbalance");
	for (guint i = 0; i < shown; i++) {
		const struct openmp_row *row = rows->pdata[i];
		sheet_row(sheet, sheet_format(sheet, "  %s", text_object(report, row->barrier)),
			  sheet_count(sheet, row->count), sheet_duration(sheet, row->total_ns),
			  sheet_count(sheet, row->threads),
			  sheet_share(sheet, row->barrier_ns, row->team_ns));
	}
	sheet_more(sheet, rows->len - shown, "region", "");
	if (isfinite(summary->serial_share))
		sheet_line(sheet, "  %s of the main thread's time is serial, outside them all",
			   sheet_share(sheet, (uint64_t)(summary->serial_share * 1e6), 1000000));
	sheet_table_end(sheet);
}
