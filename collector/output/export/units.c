/* The work units as a table in CSV, and as a graph for Graphviz. Both are written unit by unit. */
#include "analysis/work_units.h"
#include "base/text.h"
#include "output/export/export.h"

#include <inttypes.h>

enum {
	LABEL_CHARACTERS = 120, /* for one name */
	READABLE_UNITS = 2000,  /* beyond this, dot takes minutes */
};

struct unit_output {
	struct export_job *job;
	const struct run *run;
	const struct definitions *definitions;
	FILE *stream;
	uint64_t count;
};

static uint64_t write_units(struct export_job *job, FILE *stream,
			    void (*write)(void *context, const struct work_unit *unit))
{
	struct unit_output out = {job, trace_run(job->trace), trace_definitions(job->trace), stream,
				  0};
	struct unit_cutter *cutter = unit_cutter_new(job->trace, write, &out);
	export_replay(job, unit_cutter_observer(cutter), SHOWS_STATES);
	work_summary_free(unit_cutter_finish(cutter, &job->totals));
	return out.count;
}

static void write_text_field(FILE *stream, const char *text)
{
	g_autofree char *field = text_csv_field(text);
	fprintf(stream, ",%s", field);
}

static void write_number_field(FILE *stream, uint64_t number)
{
	if (number == UNMEASURED)
		fputc(',', stream);
	else
		fprintf(stream, ",%" PRIu64, number);
}

static void write_counter_fields(const struct unit_output *out, const struct work_unit *unit)
{
	g_autoptr(GString) estimated = g_string_new(NULL);
	for (guint i = 0; i < out->run->counters->len; i++)
		if (unit->counters[i].value != UNMEASURED && unit->counters[i].estimated)
			g_string_append_printf(estimated, "%s%s", estimated->len ? " " : "",
					       run_counter(out->run, i)->name);
	write_text_field(out->stream, estimated->str);
	for (guint i = 0; i < out->run->counters->len; i++)
		write_number_field(out->stream, unit->counters[i].value);
}

static void write_row(void *context, const struct work_unit *unit)
{
	const struct unit_output *out = context;
	FILE *stream = out->stream;
	const struct process *process =
		definitions_process(out->definitions, unit->thread->process);

	fprintf(stream, "%" PRIu64, unit->id);
	write_text_field(stream, run_host(out->run, process->host)->name);
	fprintf(stream, ",%" PRIu32 ",%" PRIu32, process->pid, unit->thread->tid);
	write_text_field(stream, unit->thread->name);
	write_number_field(stream, unit->cpu < 0 ? UNMEASURED : (uint64_t)unit->cpu);
	fprintf(stream, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",", unit->begin, unit->end,
		unit->running_ns);
	if (unit->is_task)
		fprintf(stream, "%" PRId64, unit->task_id);
	write_text_field(stream, unit->name);
	write_text_field(stream, unit->ended_by ? call_info(unit->ended_by)->name : "");
	write_text_field(stream, definitions_object(out->definitions, unit->object)->name);
	write_text_field(stream, export_site(out->job, unit->stack));

	fputc(',', stream);
	for (size_t i = 0; i < unit->dependency_count; i++)
		fprintf(stream, "%s%" PRIu64, i ? " " : "", unit->dependencies[i].unit);
	fputc(',', stream);
	for (size_t i = 0; i < unit->dependency_count; i++)
		fprintf(stream, "%s%s", i ? " " : "",
			dependency_kind_name(unit->dependencies[i].kind));
	write_counter_fields(out, unit);
	fputc('\n', stream);
}

bool export_units(struct export_job *job, FILE *stream, GError **error)
{
	(void)error;
	const struct run *run = trace_run(job->trace);
	fputs("unit,host,pid,tid,thread,cpu,begin_ns,end_ns,running_ns,task_id,task,ended_by,"
	      "object,"
	      "site,depends_on,dependency_kinds,estimated",
	      stream);
	for (guint i = 0; i < run->counters->len; i++)
		write_text_field(stream, run_counter(run, i)->name);
	fputc('\n', stream);
	write_units(job, stream, write_row);
	return true;
}

/* Inside quotes, Graphviz still expands backslashes and HTML's entities. */
static void write_label_text(FILE *stream, const char *name)
{
	g_autofree char *printable = text_printable(name);
	const char *end = g_utf8_offset_to_pointer(
		printable, MIN(g_utf8_strlen(printable, -1), LABEL_CHARACTERS));
	for (const char *at = printable; at < end; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', stream);
		if (*at == '&')
			fputs("&amp;", stream);
		else
			fputc(*at, stream);
	}
	if (*end)
		fputs("...", stream);
}

static void write_label(const struct unit_output *out, const struct work_unit *unit)
{
	FILE *stream = out->stream;
	if (unit->is_task) {
		write_label_text(stream, unit->name);
		fprintf(stream, " #%" PRId64 "\\n", unit->task_id);
	}
	write_label_text(stream, unit->thread->name);
	g_autofree char *running = format_duration(unit->running_ns);
	fprintf(stream, " (%" PRIu32 ")\\n%s", unit->thread->tid, running);
	if (unit->cpu >= 0)
		fprintf(stream, " on cpu %d", unit->cpu);
	if (unit->ended_by) {
		fprintf(stream, "\\nuntil %s%s", call_info(unit->ended_by)->name,
			unit->object ? " " : "");
		write_label_text(stream, definitions_object(out->definitions, unit->object)->name);
	}
}

static void write_node(void *context, const struct work_unit *unit)
{
	static const char *const edge_styles[] = {[DEPENDS_SEQUENCE] = "color=gray60",
						  [DEPENDS_WAKE] = "color=\"#d55e00\"",
						  [DEPENDS_CREATE] = "style=dashed",
						  [DEPENDS_DECLARED] = "style=bold"};
	struct unit_output *out = context;
	out->count++;
	fprintf(out->stream, "\tu%" PRIu64 " [label=\"", unit->id);
	write_label(out, unit);
	fprintf(out->stream, "\", style=\"%s\", fillcolor=%" PRIu32 ", group=%" PRIu32 "];\n",
		unit->is_task ? "filled" : "filled,rounded", unit->thread->index % 9 + 1,
		unit->thread->index);
	for (size_t i = 0; i < unit->dependency_count; i++) {
		const struct unit_dependency *dependency = &unit->dependencies[i];
		fprintf(out->stream, "\tu%" PRIu64 " -> u%" PRIu64 " [class=%s, %s];\n",
			dependency->unit, unit->id, dependency_kind_name(dependency->kind),
			edge_styles[dependency->kind]);
	}
}

bool export_dot(struct export_job *job, FILE *stream, GError **error)
{
	(void)error;
	/* The defaults are what remains for a unit that only an edge names. */
	fputs("digraph units {\n\tnode [shape=box, fontname=\"sans-serif\", colorscheme=pastel19, "
	      "style=dashed, label=\"not selected\"];\n",
	      stream);
	uint64_t count = write_units(job, stream, write_node);
	fputs("}\n", stream);
	if (count > READABLE_UNITS) {
		g_autofree char *units = format_count(count);
		export_note(job,
			    "the graph has %s units, which is much to lay out: --from, --to and "
			    "--thread choose a part",
			    units);
	}
	return true;
}
