#include "output/report/json_sink.h"

static void write_value(json_t *value, FILE *out)
{
	g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
	fputs(text, out);
	json_decref(value);
}

static void start_line(const struct sink *sink, const char *after, int deeper)
{
	fprintf(sink->out, "%s\n%*s", after, 2 * (sink->depth + deeper), "");
}

static void write_key(struct sink *sink, const char *key)
{
	start_line(sink, sink->started ? "," : "{", 1);
	fprintf(sink->out, "\"%s\": ", key);
	sink->started = true;
}

void sink_add(struct sink *sink, const char *key, json_t *value)
{
	write_key(sink, key);
	write_value(value, sink->out);
}

void sink_rows(struct sink *sink, const char *key, const GPtrArray *rows, unsigned top,
	       json_row_maker make)
{
	if (!rows || !rows->len) {
		sink_add(sink, key, rows ? json_array() : json_null());
		return;
	}
	write_key(sink, key);
	for (guint i = 0; i < json_row_count(rows->len, top) && !ferror(sink->out); i++) {
		start_line(sink, i ? "," : "[", 2);
		write_value(make(sink->summary, rows->pdata[i], top), sink->out);
	}
	start_line(sink, "", 1);
	fputc(']', sink->out);
}

void sink_elements(struct sink *sink, const char *key, GArray *rows, unsigned top,
		   json_row_maker make)
{
	g_autoptr(GPtrArray) pointers = json_pointers_to(rows);
	sink_rows(sink, key, pointers, top, make);
}

struct sink sink_open(struct sink *sink, const char *key)
{
	write_key(sink, key);
	return (struct sink){.summary = sink->summary, .out = sink->out, .depth = sink->depth + 1};
}

void sink_close(struct sink *sink)
{
	start_line(sink, "", 0);
	fputc('}', sink->out);
}
