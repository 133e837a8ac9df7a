/* What was recorded, how far to trust it, and what is missing. */
#include "output/report/text.h"

#include <math.h>

static const char *command_of(const struct text_report *report)
{
	char **command = trace_run(report->analysis->trace)->command;
	g_autofree char *joined = command && *command ? g_strjoinv(" ", command) : NULL;
	return sheet_name(report->sheet, joined ?: trace_name(report->analysis->trace));
}

static const char *extent_of(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const struct timeline_totals *totals = &report->summary->totals;
	uint64_t wall_ns = totals->to - totals->from;
	const char *text = sheet_duration(sheet, wall_ns);

	if (wall_ns < trace_end_time(report->analysis->trace))
		text = sheet_format(sheet, "%s (from %s to %s)", text,
				    sheet_duration(sheet, totals->from),
				    sheet_duration(sheet, totals->to));
	if (totals->recorded_ns < wall_ns)
		text = sheet_format(sheet, "%s, %s of it recorded", text,
				    sheet_duration(sheet, totals->recorded_ns));
	return text;
}

static const char *population_of(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const GPtrArray *threads = report->summary->threads;
	guint host_count = trace_run(report->analysis->trace)->hosts->len;
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < threads->len; i++) {
		const struct thread_row *thread = threads->pdata[i];
		const struct process *process =
			definitions_process(report->definitions, thread->process);
		g_hash_table_add(pids, GSIZE_TO_POINTER(pair_key(process->host, process->pid)));
	}
	const char *text = sheet_plural(sheet, summary_thread_count(report->summary), "thread");
	if (report->analysis->filter.thread)
		text = sheet_format(sheet, "%s matching '%s'", text,
				    sheet_name(sheet, report->analysis->filter.thread));
	if (g_hash_table_size(pids) > 1)
		text = sheet_format(sheet, "%s in %s", text,
				    sheet_plural(sheet, g_hash_table_size(pids), "process"));
	return host_count > 1 ? sheet_format(sheet, "%s on %u hosts", text, host_count) : text;
}

static const char *load_of(const struct text_report *report)
{
	const struct summary *summary = report->summary;
	double busy = (double)summary->activity.state_ns[STATE_RUNNING] /
		      (double)MAX(summary->totals.recorded_ns, 1);
	double cores = summary_usable_cores(summary);

	return sheet_format(report->sheet, "%.2f of %.4g usable core%s busy", busy, cores,
			    cores == 1 ? "" : "s");
}

#define NOTABLE_OVERHEAD 0.05

static const char *cost_of(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const struct run *run = trace_run(report->analysis->trace);
	double share = analysis_overhead_share(report->analysis);
	const char *text = "";

	if (isfinite(share))
		text = sheet_format(sheet, "an estimated %.1f%% of the program's CPU time",
				    100 * share);
	else if (run->overhead_ns)
		text = sheet_format(sheet, "an estimated %s in the program",
				    sheet_duration(sheet, run->overhead_ns));
	if (run->collector_cpu_ns)
		text = sheet_join(sheet, text, ", and ",
				  sheet_format(sheet, "%s in its collector",
					       sheet_duration(sheet, run->collector_cpu_ns)));
	if (!*text)
		return "";
	double whole = share * (1 + (double)run->collector_cpu_ns / (double)run->overhead_ns);
	double recorded_ns = (double)report->summary->totals.recorded_ns;
	if (!(whole >= NOTABLE_OVERHEAD) ||
	    (double)(run->overhead_ns + run->collector_cpu_ns) < NOTABLE_OVERHEAD * recorded_ns)
		return sheet_format(sheet, "weft's own overhead: %s.", text);
	return sheet_format(sheet,
			    "weft's own overhead: %s; %.0f%% together. Threads that wait for one "
			    "another can slow by more than that.",
			    text, 100 * whole);
}

void text_heading(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const GPtrArray *warnings = report->analysis->warnings;

	sheet_line(sheet, "%s", sheet_styled(sheet, STYLE_BOLD, command_of(report)));
	sheet_paragraph(sheet, "",
			sheet_format(sheet, "%s, %s, %s, %s", extent_of(report),
				     population_of(report), load_of(report),
				     sheet_plural(sheet, report->summary->totals.events, "event")));
	g_autofree char *failure = run_describe_failure(trace_run(report->analysis->trace));
	if (failure)
		sheet_warning(sheet, sheet_format(sheet, "The program %s.", failure));
	if (!trace_is_complete(report->analysis->trace))
		sheet_warning(
			sheet,
			"The trace is incomplete; this is a report on the part that can be read.");
	for (guint i = 0; i < warnings->len; i++)
		sheet_warning(sheet, warnings->pdata[i]);
}

static const char *remedy_for(const struct text_report *report, enum event_group group,
			      const char *group_name)
{
	const struct run *run = trace_run(report->analysis->trace);

	if (!(run->groups & GROUP_BIT(group)))
		return sheet_format(report->sheet, "record with -e default,%s", group_name);
	if (group == GROUP_LOCK)
		return "libweft was not loaded into the program";
	if (group == GROUP_SAMPLE && !run->sample_hz && report->summary->cpus)
		return "record with a --sample-hz above 0";
	return "`weft doctor` says why, and what to do";
}

/* Neighbours with one remedy share a sentence. */
static const char *missing_of(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const struct summary *summary = report->summary;
	const struct {
		const char *what, *remedy;
	} parts[] = {
		{"locks", summary->locks ? NULL : remedy_for(report, GROUP_LOCK, "lock")},
		{"the per-core view",
		 summary->cpus ? NULL : remedy_for(report, GROUP_SWITCH, "switch")},
		{"CPU samples",
		 summary->functions ? NULL : remedy_for(report, GROUP_SAMPLE, "sample")},
		{0},
	};
	const char *text = "", *subjects = "";

	for (size_t i = 0; parts[i].what; i++) {
		if (!parts[i].remedy)
			continue;
		subjects = sheet_join(sheet, subjects, " and ", parts[i].what);
		if (g_strcmp0(parts[i].remedy, parts[i + 1].remedy) == 0)
			continue;
		text = sheet_join(sheet, text, "; ",
				  sheet_format(sheet, "%s (%s)", subjects, parts[i].remedy));
		subjects = "";
	}
	return text;
}

void text_missing(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const char *missing = missing_of(report), *footer = cost_of(report);

	if (*missing)
		sheet_paragraph(sheet, text_lead(report, "Unavailable"), missing);
	if (*footer)
		sheet_paragraph(sheet, "", sheet_styled(sheet, STYLE_FAINT, footer));
	footer = sheet_join(
		sheet, sheet->has_estimates ? "~ marks an estimate." : "", " ",
		report->options->top ? "" : "More: --top N, --per-thread, --json, weft html.");
	if (*footer)
		sheet_line(sheet, "%s", sheet_styled(sheet, STYLE_FAINT, footer));
}
