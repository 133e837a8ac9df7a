/* Each core's time: work against the overhead of synchronising and scheduling it. */
#include "output/report/text.h"

#include <math.h>

enum {
	BAR_WIDTH = 20
};

static const struct core_work *work_of(const struct text_report *report, const struct cpu_row *cpu)
{
	static const struct core_work unknown = {.units = UNMEASURED,
						 .work_ns = UNMEASURED,
						 .sync_ns = UNMEASURED,
						 .scheduling_ns = UNMEASURED,
						 .queued_ns = UNMEASURED,
						 .ipc = NAN};
	const struct work_summary *work = report->analysis->work;

	for (guint i = 0; i < work->cores->len; i++) {
		const struct core_work *core = &g_array_index(work->cores, struct core_work, i);
		if (core->host == cpu->host && core->cpu == (int)cpu->cpu)
			return core;
	}
	return &unknown;
}

static void put_core(const struct text_report *report, const struct cpu_row *cpu)
{
	struct sheet *sheet = report->sheet;
	const struct run *run = trace_run(report->analysis->trace);
	const struct core_work *work = work_of(report, cpu);
	uint64_t wall_ns = report->summary->totals.recorded_ns;
	const char *host =
		run->hosts->len > 1 ? sheet_name(sheet, run_host(run, cpu->host)->name) : "";

	sheet_row(
		sheet,
		sheet_format(sheet, "  %s",
			     sheet_join(sheet, host, " ", sheet_format(sheet, "cpu %u", cpu->cpu))),
		sheet_share(sheet, cpu->busy_ns, wall_ns),
		sheet_bar(sheet, BAR_WIDTH, &cpu->busy_ns, 1, wall_ns),
		sheet_count(sheet, work->units), sheet_duration(sheet, work->work_ns),
		sheet_duration(sheet, work->sync_ns), sheet_duration(sheet, work->scheduling_ns),
		sheet_duration(sheet, work->queued_ns),
		isfinite(work->ipc) ? sheet_format(sheet, "%.2f", work->ipc) : "");
}

static int by_busy_time(const void *left, const void *right)
{
	const struct cpu_row *a = *(void *const *)left, *b = *(void *const *)right;
	return compare_numbers(b->busy_ns, a->busy_ns);
}

void text_cores(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	if (!report->summary->cpus || report->summary->cpus->len == 0)
		return;
	g_autoptr(GPtrArray) cpus = g_ptr_array_new();
	guint shown = MIN(report->summary->cpus->len, report->options->top ?: report->rows + 1);
	uint64_t rest_ns = 0;

	g_ptr_array_extend(cpus, report->summary->cpus, NULL, NULL);
	if (shown < cpus->len)
		g_ptr_array_sort(cpus, by_busy_time);
	sheet_table(sheet, "Lrlrrrrrr");
	sheet_row(sheet, "Cores", "busy", "", "units", "work", "sync", "scheduling", "queued",
		  isfinite(work_of(report, cpus->pdata[0])->ipc) ? "IPC" : "");
	for (guint i = 0; i < cpus->len; i++) {
		if (i < shown)
			put_core(report, cpus->pdata[i]);
		else
			rest_ns += ((struct cpu_row *)cpus->pdata[i])->busy_ns;
	}
	sheet_more(sheet, cpus->len - shown, "core",
		   sheet_format(
			   sheet, "%s busy on average",
			   sheet_share(sheet, rest_ns,
				       report->summary->totals.recorded_ns * (cpus->len - shown))));
	sheet_table_end(sheet);
}
