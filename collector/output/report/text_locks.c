/* The locks, with who waited for each and who made them wait. */
#include "output/report/text.h"

/* What the figures of a row take at most. */
enum {
	FIGURES_WIDTH = 68
};

static const char *label_of(const struct text_report *report, const struct lock_row *lock)
{
	struct sheet *sheet = report->sheet;
	const struct object *object = definitions_object(report->definitions, lock->object);
	enum object_kind kind = object->kind;
	const char *suffix = "";

	if (lock->lock_count > 1)
		suffix = sheet_format(sheet, " ×%s", sheet_count(sheet, lock->lock_count));
	else if (report->options->per_lock)
		suffix = sheet_format(sheet, " #%u", lock->object);
	if (kind != OBJECT_MUTEX && !object_is_gil(object))
		suffix = sheet_format(sheet, "%s (%s)", suffix, object_kind_name(kind));
	const char *name = sheet_cut(sheet, text_lock_name(report, lock->object, lock->name),
				     sheet->terminal.width - 2 - sheet_width_of(suffix));
	return sheet_format(sheet, "  %s%s", sheet_styled(sheet, STYLE_CYAN, name), suffix);
}

/* The first row of a lock has a `label`, and its counts. */
static void put_times(const struct text_report *report, const struct lock_row *lock, bool waits,
		      const char *label)
{
	struct sheet *sheet = report->sheet;
	const struct histogram *histogram = waits ? &lock->waits : &lock->holds;
	bool has_losses = report->summary->totals.lost_events > 0 || lock->is_sampled;
	bool is_sampled = waits ? lock->is_sampled : lock->holds_estimated;
	const char *total =
		sheet_estimate(sheet, has_losses || is_sampled,
			       sheet_duration(sheet, waits ? lock->wait_ns : lock->hold_ns));
	const char *acquired = sheet_estimate(
		sheet, lock->acquisitions_estimated,
		sheet_count(sheet, lock->is_sampled ? UNMEASURED : lock->acquisitions));
	const char *contended =
		sheet_estimate(sheet, has_losses, sheet_count(sheet, lock->contentions));
	const char *longest = text_percentile(report, histogram, 1);

	sheet_row(sheet, label ?: "", label ? acquired : "", label ? contended : "",
		  waits ? "wait" : "hold", total,
		  sheet_estimate(sheet, is_sampled, text_percentile(report, histogram, 0.5)),
		  sheet_estimate(sheet, is_sampled, text_percentile(report, histogram, 0.99)),
		  is_sampled && waits              ? sheet_estimate(sheet, true, longest)
		  : is_sampled && histogram->count ? sheet_format(sheet, "≥%s", longest)
						   : longest);
}

/* What kept a holder off its core, where that was a fair part of the waiting that it caused. */
static const char *excuses_of(struct sheet *sheet, const struct site_row *holder)
{
	const struct {
		const char *name;
		uint64_t ns;
	} parts[] = {{"asleep", holder->asleep_ns},
		     {"in I/O", holder->io_ns},
		     {"preempted", holder->preempted_ns}};
	const char *text = "";

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (parts[i].ns > holder->ns / 10)
			text = sheet_join(
				sheet, text, ", ",
				sheet_format(sheet, "%s %s", parts[i].name,
					     sheet_share(sheet, parts[i].ns, holder->ns)));
	return *text ? sheet_format(sheet, "  [%s]", sheet_styled(sheet, STYLE_YELLOW, text)) : "";
}

static void put_sites(const struct text_report *report, const struct lock_row *lock,
		      const GPtrArray *sites, const char *role, unsigned count)
{
	struct sheet *sheet = report->sheet;
	g_autoptr(GPtrArray) places = text_places(report, sites);

	for (guint i = 0; i < MIN(places->len, count); i++) {
		const struct site_row *place = places->pdata[i];
		if (i > 0 && !report->options->top && place->ns < lock->wait_ns / 20)
			break;
		const char *lead = sheet_format(sheet, "      %-10s %4s  ", i ? "" : role,
						sheet_share(sheet, place->ns, lock->wait_ns));
		const char *excuses = excuses_of(sheet, place);
		unsigned taken = sheet_width_of(lead) + sheet_width_of(excuses);
		unsigned room = MAX(sheet->terminal.width, taken + 20) - taken;
		sheet_line(sheet, "%s%s%s", lead,
			   sheet_cut(sheet, text_place(report, place->stack), room), excuses);
	}
}

static void put_lock(const struct text_report *report, const struct lock_row *lock, unsigned sites)
{
	struct sheet *sheet = report->sheet;

	const char *label = label_of(report, lock);

	if (sheet_width_of(label) + FIGURES_WIDTH > sheet->terminal.width) {
		sheet_line(sheet, "%s", label);
		label = "";
	}
	if (lock->contentions)
		put_times(report, lock, true, label);
	if (!lock->is_sampled)
		put_times(report, lock, false, lock->contentions ? NULL : label);
	if (!sites)
		return;
	put_sites(report, lock, lock->waiters, "waiting in", sites);
	put_sites(report, lock, lock->holders, "held by", sites);
	if (lock->handoff_ns > lock->wait_ns / 4)
		sheet_line(sheet,
			   "      %-10s %4s  the lock was free, and the waiter not yet running",
			   "hand-over", sheet_share(sheet, lock->handoff_ns, lock->wait_ns));
	if (lock->unknown_ns > lock->wait_ns / 10)
		sheet_line(sheet, "      %-10s %4s  no holder was seen%s", "unknown",
			   sheet_share(sheet, lock->unknown_ns, lock->wait_ns),
			   lock->counted_acquisitions ? "; --detail all logs every hold" : "");
	if (!lock->is_sampled && (lock->failed_tries > lock->acquisitions / 10 || lock->timeouts))
		sheet_line(sheet, "      failed tries: %s, timed out: %s",
			   sheet_count(sheet, lock->failed_tries),
			   sheet_count(sheet, lock->timeouts));
}

/* Throttling stops a lock's holder with all the rest, so it belongs beside these figures. */
static void put_throttling(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const GArray *hosts = trace_run(report->analysis->trace)->hosts;

	for (guint i = 0, shown = 0; i < hosts->len && shown < report->rows; i++) {
		const struct run_host *host = &g_array_index(hosts, struct run_host, i);
		if (!host->throttled_ns)
			continue;
		shown++;
		sheet_paragraph(
			sheet, "  ",
			sheet_format(sheet,
				     "A CPU quota of %.3g cores throttled %s for %s, which "
				     "stretches waits and holds.",
				     host->cpu_quota,
				     hosts->len > 1 ? sheet_name(sheet, host->name) : "the run",
				     sheet_duration(sheet, host->throttled_ns)));
	}
}

static void put_locks(const struct text_report *report, const GPtrArray *locks)
{
	struct sheet *sheet = report->sheet;
	const struct lock_row *first = locks->pdata[0];
	guint shown = MIN(locks->len, text_is_notable(report, first->wait_ns)
					      ? report->rows
					      : text_minor_rows(report)),
	      rest = 0;
	uint64_t all_ns = 0, rest_ns = 0;

	for (guint i = 0; i < locks->len; i++) {
		const struct lock_row *lock = locks->pdata[i];
		all_ns += lock->wait_ns;
		rest_ns += i < shown ? 0 : lock->wait_ns;
		rest += i < shown ? 0 : lock->lock_count;
	}
	sheet_table(sheet, "Lrrlrrrr");
	sheet_row(sheet, text_lead(report, "Locks"), "acquired", "contended", "", "total", "median",
		  "p99", "max");
	for (guint i = 0; i < shown; i++) {
		const struct lock_row *lock = locks->pdata[i];
		bool matters =
			text_is_notable(report, lock->wait_ns) && lock->wait_ns > all_ns / 20;
		unsigned sites = i == 0 && matters ? text_minor_rows(report) : i == 0 || matters;
		put_lock(report, lock, report->options->top ?: sites);
	}
	sheet_more(
		sheet, rest, "lock",
		rest_ns ? sheet_format(sheet, "with %s of waiting", sheet_duration(sheet, rest_ns))
			: "never waited for");
	put_throttling(report);
	sheet_table_end(sheet);
}

static bool has_futex_waits(const struct text_report *report)
{
	const GPtrArray *waits = report->summary->waits;

	for (guint i = 0; waits && i < waits->len; i++)
		if (((const struct wait_row *)waits->pdata[i])->class == WAIT_FUTEX)
			return true;
	return false;
}

void text_locks(const struct text_report *report)
{
	const GPtrArray *locks =
		report->options->per_lock ? report->summary->locks : report->summary->lock_groups;

	if (locks && locks->len) {
		put_locks(report, locks);
	} else if (locks) {
		sheet_gap(report->sheet);
		sheet_line(
			report->sheet, "%snone was taken%s", text_lead(report, "Locks"),
			has_futex_waits(report)
				? "; those built on futexes, such as Rust's, are under Other waits"
				: "");
		put_throttling(report);
	}
}
