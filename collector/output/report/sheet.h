/* Text for a terminal: aligned tables and wrapped sentences that keep within its width. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct terminal {
	unsigned width;
	bool colour, unicode;
};

enum style {
	STYLE_BOLD = 1,
	STYLE_FAINT = 2,
	STYLE_RED = 31,
	STYLE_GREEN = 32,
	STYLE_YELLOW = 33,
	STYLE_BLUE = 34,
	STYLE_CYAN = 36,
};

struct sheet {
	struct terminal terminal;
	GString *text;
	unsigned line_count;
	bool has_estimates; /* sheet_estimate() has marked something */
	GPtrArray *strings;
	GPtrArray *lines;       /* of the open table */
	const char *alignments; /* likewise */
};

struct sheet *sheet_new(const struct terminal *terminal);
void sheet_free(struct sheet *sheet);

/* These return strings that live as long as the sheet. What was not measured is "-". */
const char *sheet_keep(struct sheet *sheet, char *text);
const char *sheet_format(struct sheet *sheet, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Whatever came from the program goes through this, and can then no longer steer a terminal. */
const char *sheet_name(struct sheet *sheet, const char *name);
const char *sheet_duration(struct sheet *sheet, uint64_t ns);
const char *sheet_count(struct sheet *sheet, uint64_t count);
const char *sheet_size(struct sheet *sheet, uint64_t bytes);
/* "3 locks", given "lock". */
const char *sheet_plural(struct sheet *sheet, uint64_t count, const char *noun);
/* It never rounds to 0% or 100% what is not. */
const char *sheet_share(struct sheet *sheet, uint64_t part, uint64_t whole);
const char *sheet_estimate(struct sheet *sheet, bool estimated, const char *figure);
const char *sheet_styled(struct sheet *sheet, enum style style, const char *text);
/* `list`, `separator` and `item`; or just the one of the two that is not empty. */
const char *sheet_join(struct sheet *sheet, const char *list, const char *separator,
		       const char *item);
/* Up to three parts of `whole`, in ever lighter shades. */
const char *sheet_bar(struct sheet *sheet, unsigned width, const uint64_t *parts, unsigned count,
		      uint64_t whole);
const char *sheet_shade(struct sheet *sheet, unsigned part, unsigned width);
/* It gives up namespaces before it cuts off the end. */
const char *sheet_cut(struct sheet *sheet, const char *text, unsigned width);
unsigned sheet_width_of(const char *text);

/* An empty line, except at the top. */
void sheet_gap(struct sheet *sheet);
/* Cut to the width. Inside a table it spans the columns. */
void sheet_line(struct sheet *sheet, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Neither cut nor wrapped, so that it can be pasted. */
void sheet_command(struct sheet *sheet, const char *lead, const char *command);
/* Wrapped, and indented after its first line as far as `lead` reaches. */
void sheet_paragraph(struct sheet *sheet, const char *lead, const char *text);
void sheet_warning(struct sheet *sheet, const char *text);
/* "and 12 more locks", if any were left out. `rest` may be "". */
void sheet_more(struct sheet *sheet, guint left_out, const char *noun, const char *rest);

/*
 * `alignments` has a letter for each column: l or r, or L for one that is cut where the table is
 * too wide. The first row is the heading. A row has a string for each column.
 */
void sheet_table(struct sheet *sheet, const char *alignments);
void sheet_cells(struct sheet *sheet, const char *const *cells);
#define sheet_row(sheet, ...) sheet_cells(sheet, (const char *const[]){__VA_ARGS__})
void sheet_table_end(struct sheet *sheet);
