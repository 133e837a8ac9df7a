/* The figures, names and bars that go on a sheet. */
#include "base/text.h"
#include "output/report/sheet.h"
#include "timeline/timeline.h"

#include <math.h>

const char *sheet_keep(struct sheet *sheet, char *text)
{
	g_ptr_array_add(sheet->strings, text);
	return text;
}

const char *sheet_format(struct sheet *sheet, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return sheet_keep(sheet, text);
}

const char *sheet_name(struct sheet *sheet, const char *name)
{
	return sheet_keep(sheet, text_printable(name));
}

const char *sheet_duration(struct sheet *sheet, uint64_t ns)
{
	return ns == UNMEASURED ? "-" : sheet_keep(sheet, format_duration(ns));
}

const char *sheet_count(struct sheet *sheet, uint64_t count)
{
	return count == UNMEASURED ? "-" : sheet_keep(sheet, format_count(count));
}

const char *sheet_size(struct sheet *sheet, uint64_t bytes)
{
	return bytes == UNMEASURED ? "-" : sheet_keep(sheet, format_size(bytes));
}

const char *sheet_plural(struct sheet *sheet, uint64_t count, const char *noun)
{
	const char *ending =
		g_str_has_suffix(noun, "s") || g_str_has_suffix(noun, "ch") ? "es" : "s";
	return sheet_format(sheet, "%s %s%s", sheet_count(sheet, count), noun,
			    count == 1 ? "" : ending);
}

const char *sheet_share(struct sheet *sheet, uint64_t part, uint64_t whole)
{
	if (whole == 0 || part == UNMEASURED)
		return "-";
	double percent = 100 * (double)part / (double)whole;
	if (part > 0 && percent <= 0.5)
		return "<1%";
	if (part < whole && percent >= 99.5)
		return ">99%";
	return sheet_format(sheet, "%.0f%%", percent);
}

const char *sheet_estimate(struct sheet *sheet, bool estimated, const char *figure)
{
	if (!estimated || strchr("-<>", *figure))
		return figure;
	sheet->has_estimates = true;
	return sheet_format(sheet, "~%s", figure);
}

const char *sheet_styled(struct sheet *sheet, enum style style, const char *text)
{
	return sheet->terminal.colour && *text
		       ? sheet_format(sheet, "\033[%dm%s\033[0m", style, text)
		       : text;
}

const char *sheet_join(struct sheet *sheet, const char *list, const char *separator,
		       const char *item)
{
	return sheet_format(sheet, "%s%s%s", list, *list && *item ? separator : "", item);
}

const char *sheet_shade(struct sheet *sheet, unsigned part, unsigned width)
{
	static const struct {
		const char *unicode, *ascii;
		enum style style;
	} shades[] = {{"█", "#", STYLE_GREEN}, {"▒", "=", STYLE_YELLOW}, {"░", ".", STYLE_BLUE}};
	GString *text = g_string_new(NULL);

	while (width--)
		g_string_append(text, sheet->terminal.unicode ? shades[part].unicode
							      : shades[part].ascii);
	return sheet_styled(sheet, shades[part].style,
			    sheet_keep(sheet, g_string_free(text, FALSE)));
}

const char *sheet_bar(struct sheet *sheet, unsigned width, const uint64_t *parts, unsigned count,
		      uint64_t whole)
{
	const char *bar = "";
	unsigned drawn = 0;
	double sum = 0;

	/* Rounding the edges, not the lengths, makes the parts fill the bar exactly. */
	for (unsigned i = 0; i < count && whole; i++) {
		sum += (double)parts[i];
		unsigned edge = (unsigned)round(width * fmin(sum / (double)whole, 1));
		bar = sheet_join(sheet, bar, "", sheet_shade(sheet, i, edge - drawn));
		drawn = edge;
	}
	return sheet_format(sheet, "%s%*s", bar, (int)(width - drawn), "");
}

/* Steps over one character or one of our colour codes, and gives the columns that it takes. */
static unsigned advance(const char **text)
{
	if (**text == '\033') {
		*text += strcspn(*text, "m");
		*text += **text != '\0';
		return 0;
	}
	gunichar character = g_utf8_get_char(*text);
	*text = g_utf8_next_char(*text);
	return g_unichar_iszerowidth(character) ? 0 : 1U + (g_unichar_iswide(character) != 0);
}

unsigned sheet_width_of(const char *text)
{
	unsigned width = 0;
	while (*text)
		width += advance(&text);
	return width;
}

/* Drops the outermost scope of the last name that has two or more: "a::b::c" becomes "b::c". */
static bool drop_scope(GString *text)
{
	static const char letters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_";
	const char *found = NULL;

	for (const char *c = text->str; *c; c++) {
		const char *inner = c + strspn(c, letters);
		bool starts_name = inner > c && (c == text->str || c[-1] == ' ');
		if (starts_name && g_str_has_prefix(inner, "::") &&
		    g_str_has_prefix(inner + 2 + strspn(inner + 2, letters), "::"))
			found = c;
	}
	if (found)
		g_string_erase(text, found - text->str, (gssize)strspn(found, letters) + 2);
	return found;
}

const char *sheet_cut(struct sheet *sheet, const char *text, unsigned width)
{
	if (sheet_width_of(text) > width) {
		GString *shorter = g_string_new(text);
		while (sheet_width_of(shorter->str) > width && drop_scope(shorter))
			continue;
		text = sheet_keep(sheet, g_string_free(shorter, FALSE));
	}
	if (sheet_width_of(text) <= width)
		return text;
	const char *dots = sheet->terminal.unicode ? "…" : "..";
	const char *end = text, *next = text;

	for (unsigned used = sheet_width_of(dots); (used += advance(&next)) <= width && *next;)
		end = next;
	return sheet_format(sheet, "%.*s%s%s", (int)(end - text), text, dots,
			    strchr(text, '\033') ? "\033[0m" : "");
}
