/* What the program said through weft.h: regions, values and marks. */
#include "output/report/text.h"

#include <inttypes.h>

enum {
	DEEPEST_INDENT = 12
};

static const char *costs_of(const struct text_report *report, const struct region_row *region)
{
	struct sheet *sheet = report->sheet;
	const char *text = text_counter_list(report, region->counters, false);

	if (region->allocator.calls == UNMEASURED || region->allocator.calls == 0)
		return text;
	return sheet_join(sheet, text, ", ", text_allocator_use(report, &region->allocator));
}

static void put_region(const struct text_report *report, const struct region_row *region,
		       uint32_t indent)
{
	struct sheet *sheet = report->sheet;
	int spaces = 2 * (int)(indent + MIN(region->depth, DEEPEST_INDENT));
	const char *costs = costs_of(report, region);

	sheet_row(sheet, sheet_format(sheet, "%*s%s", spaces, "", sheet_name(sheet, region->name)),
		  sheet_count(sheet, region->count), sheet_duration(sheet, region->total_ns),
		  sheet_duration(sheet, region->self_ns),
		  sheet_duration(sheet, region_mean_ns(region)),
		  region->parent ? sheet_share(sheet, region->total_ns, region->parent->total_ns)
				 : "");
	if (*costs)
		sheet_paragraph(sheet, sheet_format(sheet, "%*s", spaces + 4, ""),
				sheet_styled(sheet, STYLE_FAINT, costs));
}

static void put_tree(const struct text_report *report, const char *title, const GPtrArray *all)
{
	struct sheet *sheet = report->sheet;
	/* Whoever marks regions wants to see them, so they get more room than the rest. */
	g_autoptr(GPtrArray) regions =
		summary_largest_regions(all, report->options->top ?: 3 * report->rows);
	uint32_t thread_index = NO_THREAD;

	sheet_table(sheet, "Lrrrrr");
	sheet_row(sheet, title, "count", "total", "self", "mean", "of parent");
	for (guint i = 0; i < regions->len; i++) {
		const struct region_row *region = regions->pdata[i];
		if (region->thread_index != thread_index)
			sheet_line(sheet, "  %s",
				   sheet_styled(sheet, STYLE_CYAN,
						text_thread(report, region->thread_index)));
		thread_index = region->thread_index;
		put_region(report, region, thread_index == NO_THREAD ? 1 : 2);
	}
	sheet_more(sheet, all->len - regions->len, "region", "");
	sheet_table_end(sheet);
}

void text_regions(const struct text_report *report)
{
	const struct summary *summary = report->summary;

	if (!summary->regions || summary->regions->len == 0)
		return;
	put_tree(report, "Regions", summary->regions);
	if (report->options->per_thread && summary->threads->len > 1)
		put_tree(report, "Regions by thread", summary->thread_regions);
}

static void put_values(const struct text_report *report, const GPtrArray *values)
{
	struct sheet *sheet = report->sheet;
	guint shown = MIN(values->len, report->rows);

	sheet_table(sheet, "Lrrrrr");
	sheet_row(sheet, "Values", "count", "min", "mean", "max", "last");
	for (guint i = 0; i < shown; i++) {
		const struct series_row *value = values->pdata[i];
		sheet_row(sheet, sheet_format(sheet, "  %s", sheet_name(sheet, value->name)),
			  sheet_count(sheet, value->count),
			  sheet_format(sheet, "%" PRId64, value->min),
			  sheet_format(sheet, "%.1f", value->sum / (double)value->count),
			  sheet_format(sheet, "%" PRId64, value->max),
			  sheet_format(sheet, "%" PRId64, value->last));
	}
	sheet_more(sheet, values->len - shown, "value", "");
	sheet_table_end(sheet);
}

static void put_marks(const struct text_report *report, const GPtrArray *marks)
{
	struct sheet *sheet = report->sheet;
	guint shown = MIN(marks->len, report->rows);

	sheet_table(sheet, "Lrrr");
	sheet_row(sheet, "Marks", "count", "first at", "last at");
	for (guint i = 0; i < shown; i++) {
		const struct series_row *mark = marks->pdata[i];
		sheet_row(sheet, sheet_format(sheet, "  %s", sheet_name(sheet, mark->name)),
			  sheet_count(sheet, mark->count), sheet_duration(sheet, mark->first_time),
			  sheet_duration(sheet, mark->last_time));
	}
	sheet_more(sheet, marks->len - shown, "mark", "");
	sheet_table_end(sheet);
}

void text_series(const struct text_report *report)
{
	if (report->summary->values && report->summary->values->len)
		put_values(report, report->summary->values);
	if (report->summary->marks && report->summary->marks->len)
		put_marks(report, report->summary->marks);
}
