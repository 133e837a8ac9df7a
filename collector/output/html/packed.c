#include "output/html/packed.h"

#include <glib.h>
#include <zlib.h>

struct packed_column {
	GString *bytes;
	uint64_t previous;
};

struct packed {
	char **fields;
	size_t column_count;
	uint32_t rows;
	struct packed_column columns[];
};

struct packed *packed_new(const char *fields)
{
	char **names = g_strsplit(fields, " ", -1);
	size_t count = g_strv_length(names);
	struct packed *table = g_malloc0(sizeof *table + count * sizeof table->columns[0]);
	table->fields = names;
	table->column_count = count;
	for (size_t i = 0; i < count; i++)
		table->columns[i].bytes = g_string_new(NULL);
	return table;
}

static void append_zigzag(GString *bytes, uint64_t value)
{
	uint64_t rest = value >> 63 ? ~(value << 1) : value << 1;
	for (; rest >= 128; rest >>= 7)
		g_string_append_c(bytes, (char)(rest | 128));
	g_string_append_c(bytes, (char)rest);
}

uint32_t packed_add_row(struct packed *table, const int64_t *values, size_t count)
{
	g_assert(count == table->column_count);
	for (size_t i = 0; i < count; i++) {
		struct packed_column *column = &table->columns[i];
		append_zigzag(column->bytes, (uint64_t)values[i] - column->previous);
		if (table->fields[i][0] == '+')
			column->previous = (uint64_t)values[i];
	}
	return table->rows++;
}

uint32_t packed_rows(const struct packed *table)
{
	return table->rows;
}

static char *deflate_to_base64(const GString *bytes)
{
	uLongf size = compressBound(bytes->len);
	g_autofree Bytef *deflated = g_malloc(size);
	if (compress(deflated, &size, (const Bytef *)bytes->str, bytes->len) != Z_OK)
		g_error("out of memory");
	return g_base64_encode(deflated, size);
}

json_t *packed_finish(struct packed *table)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	json_t *fields = json_array();
	for (size_t i = 0; i < table->column_count; i++) {
		GString *column = table->columns[i].bytes;
		g_string_append_len(bytes, column->str, (gssize)column->len);
		g_string_free(column, TRUE);
		json_array_append_new(fields, json_string(table->fields[i]));
	}
	g_autofree char *data = deflate_to_base64(bytes);
	json_t *json = json_pack("{sI so ss}", "rows", (json_int_t)table->rows, "fields", fields,
				 "data", data);
	g_strfreev(table->fields);
	g_free(table);
	return json;
}
