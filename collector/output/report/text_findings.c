#include "output/report/text.h"

static void put_finding(const struct text_report *report, const struct finding *finding, guint rank)
{
	struct sheet *sheet = report->sheet;

	sheet_paragraph(sheet, sheet_format(sheet, "  %u. ", rank),
			sheet_name(sheet, finding->text));
	if (finding->whatif)
		sheet_paragraph(sheet, "     ",
				sheet_styled(sheet, STYLE_CYAN,
					     sheet_format(sheet, "weft whatif %s",
							  sheet_name(sheet, finding->whatif))));
}

void text_findings(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const struct findings *findings = report->analysis->findings;
	if (!findings)
		return;
	guint shown = MIN(findings->items->len, report->rows);

	sheet_gap(sheet);
	sheet_line(sheet, "%s", sheet_styled(sheet, STYLE_BOLD, "Findings"));
	if (findings->verdict)
		sheet_paragraph(sheet, "  ", sheet_name(sheet, findings->verdict));
	for (guint i = 0; i < shown; i++)
		put_finding(report, &g_array_index(findings->items, struct finding, i), i + 1);
	sheet_more(sheet, findings->items->len - shown, "finding", "");
	for (guint i = 0; i < findings->notes->len; i++)
		sheet_paragraph(sheet, "  ", sheet_name(sheet, findings->notes->pdata[i]));
}
