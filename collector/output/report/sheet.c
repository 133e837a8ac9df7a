/* Lines, paragraphs and tables. */
#include "output/report/sheet.h"

enum {
	COLUMN_GAP = 2,
	NARROWEST_CUT = 12
};

struct sheet *sheet_new(const struct terminal *terminal)
{
	struct sheet *sheet = g_new0(struct sheet, 1);
	sheet->terminal = *terminal;
	sheet->text = g_string_new(NULL);
	sheet->strings = g_ptr_array_new_with_free_func(g_free);
	sheet->lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	return sheet;
}

void sheet_free(struct sheet *sheet)
{
	g_string_free(sheet->text, TRUE);
	g_ptr_array_unref(sheet->strings);
	g_ptr_array_unref(sheet->lines);
	g_free(sheet);
}

/* Our own two signs have plain twins of the same width. The program's names stay as they are. */
static void append_plain(GString *out, const char *line)
{
	for (const char *c = line; *c; c = g_utf8_next_char(c)) {
		gunichar character = g_utf8_get_char(c);
		g_string_append_unichar(out, character == U'µ'   ? 'u'
					     : character == U'×' ? 'x'
								 : character);
	}
}

static void put(struct sheet *sheet, const char *line)
{
	g_autofree char *trimmed = g_strchomp(g_strdup(line));

	if (sheet->terminal.unicode)
		g_string_append(sheet->text, trimmed);
	else
		append_plain(sheet->text, trimmed);
	g_string_append_c(sheet->text, '\n');
	sheet->line_count++;
}

void sheet_gap(struct sheet *sheet)
{
	if (sheet->line_count)
		put(sheet, "");
}

static void hold(struct sheet *sheet, const char *const *cells, size_t count)
{
	GPtrArray *line = g_ptr_array_new();
	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(line, (void *)cells[i]);
	g_ptr_array_add(sheet->lines, line);
}

static void put_or_hold(struct sheet *sheet, const char *line)
{
	if (sheet->alignments)
		hold(sheet, &line, 1);
	else
		put(sheet, line);
}

void sheet_line(struct sheet *sheet, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *line = sheet_keep(sheet, g_strdup_vprintf(format, arguments));
	va_end(arguments);
	put_or_hold(sheet, sheet_cut(sheet, line, sheet->terminal.width));
}

void sheet_command(struct sheet *sheet, const char *lead, const char *command)
{
	put_or_hold(sheet,
		    sheet_format(sheet, "%s%s", lead, sheet_styled(sheet, STYLE_CYAN, command)));
}

void sheet_paragraph(struct sheet *sheet, const char *lead, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	unsigned indent = sheet_width_of(lead), used = indent;
	g_autoptr(GString) line = g_string_new(lead);

	for (char **word = words; *word; word++) {
		unsigned width = sheet_width_of(*word);
		if (used > indent && used + 1 + width > sheet->terminal.width) {
			put_or_hold(sheet, sheet_format(sheet, "%s", line->str));
			g_string_printf(line, "%*s", (int)indent, "");
			used = indent;
		}
		g_string_append_printf(line, "%s%s", used > indent ? " " : "", *word);
		used += width + (used > indent);
	}
	put_or_hold(sheet, sheet_format(sheet, "%s", line->str));
}

void sheet_more(struct sheet *sheet, guint left_out, const char *noun, const char *rest)
{
	if (!left_out)
		return;
	const char *more = sheet_plural(sheet, left_out, sheet_format(sheet, "more %s", noun));
	sheet_line(
		sheet, "  %s",
		sheet_styled(sheet, STYLE_FAINT,
			     sheet_join(sheet, sheet_format(sheet, "and %s", more), ", ", rest)));
}

void sheet_warning(struct sheet *sheet, const char *text)
{
	sheet_paragraph(sheet, sheet_styled(sheet, STYLE_YELLOW, "Warning: "),
			sheet_name(sheet, text));
}

void sheet_table(struct sheet *sheet, const char *alignments)
{
	sheet_gap(sheet);
	sheet->alignments = alignments;
}

void sheet_cells(struct sheet *sheet, const char *const *cells)
{
	hold(sheet, cells, strlen(sheet->alignments));
}

static unsigned *measure_columns(const struct sheet *sheet, size_t count)
{
	unsigned *widths = g_new0(unsigned, count);
	unsigned total = 0;

	for (guint i = 0; i < sheet->lines->len; i++) {
		const GPtrArray *line = sheet->lines->pdata[i];
		for (guint k = 0; line->len == count && k < count; k++)
			widths[k] = MAX(widths[k], sheet_width_of(line->pdata[k]));
	}
	for (size_t k = 0; k < count; k++)
		total += widths[k] + (k && widths[k] ? COLUMN_GAP : 0);
	while (total-- > sheet->terminal.width) {
		unsigned *widest = NULL;
		for (size_t k = 0; k < count; k++)
			if (sheet->alignments[k] == 'L' && (!widest || widths[k] > *widest))
				widest = &widths[k];
		if (!widest || *widest <= NARROWEST_CUT)
			break;
		--*widest;
	}
	return widths;
}

static void put_row(struct sheet *sheet, const GPtrArray *cells, const unsigned *widths,
		    bool heading)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (guint k = 0; k < cells->len; k++) {
		if (widths[k] == 0)
			continue;
		const char *cell = sheet_cut(sheet, cells->pdata[k], widths[k]);
		int padding = (int)(widths[k] - MIN(widths[k], sheet_width_of(cell)));
		int before = sheet->alignments[k] == 'r' ? padding : 0;
		if (heading && !strchr(cell, '\033'))
			cell = sheet_styled(sheet, k ? STYLE_FAINT : STYLE_BOLD, cell);
		g_string_append_printf(line, "%*s%s%*s", before + (k ? COLUMN_GAP : 0), "", cell,
				       padding - before, "");
	}
	put(sheet, line->str);
}

void sheet_table_end(struct sheet *sheet)
{
	size_t count = strlen(sheet->alignments);
	unsigned *widths = measure_columns(sheet, count);

	for (guint i = 0; i < sheet->lines->len; i++) {
		const GPtrArray *line = sheet->lines->pdata[i];
		if (line->len == count)
			put_row(sheet, line, widths, i == 0);
		else
			put(sheet, line->pdata[0]);
	}
	g_free(widths);
	g_ptr_array_set_size(sheet->lines, 0);
	sheet->alignments = NULL;
}
