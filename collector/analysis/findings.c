/* Gathers evidence during the replay, runs each search in findings/, and ranks what they find. */
#include "analysis/findings.h"

#include "analysis/deadlocks.h"
#include "analysis/findings/inquiry.h"
#include "analysis/lock_order.h"

enum {
	/* With their costs in a replay, these steps take 60 MB and 480 MB. */
	STEP_LIMIT = 3 << 19,
	BUSY_STEP_LIMIT = 12 << 20,
	/* Of a cycle of locks. */
	MEMBERS_NAMED = 4,
};

struct finder {
	struct builder *builder;
	GHashTable *by_object, *by_stack;
	GHashTable *waited_at; /* by stack and thread */
	GHashTable *last_waits;
	struct timeline_filter filter;
};

const char *finding_kind_name(enum finding_kind kind)
{
	static const char *const names[] = {
#define X(id, name) name,
		FINDING_KINDS(X)
#undef X
	};
	return names[kind];
}

static void note_wait(void *context, const struct wait *wait)
{
	struct finder *finder = context;
	struct instance instance = {wait->begin, wait->end, wait->thread->index};
	uint64_t length = wait->end - wait->begin;
	if (wait_could_hang(wait)) {
		struct last_wait *last =
			pair_table_entry(finder->last_waits, wait->thread->index, sizeof *last);
		*last = (struct last_wait){last->key, instance, wait->call, wait->class,
					   wait->stack};
	}
	if (!wait->thread->selected)
		return;
	if (wait->class == WAIT_LOCK || wait->class == WAIT_BARRIER) {
		struct evidence *evidence =
			evidence_add(finder->by_object, wait->object, wait->class, instance);
		if (wait->unfinished)
			evidence->unfinished_ns = MAX(evidence->unfinished_ns, length);
	} else if (wait->waker_index != NO_THREAD && wait->class != WAIT_JOIN) {
		struct evidence *evidence =
			evidence_add(finder->by_stack, wait->stack, wait->class, instance);
		bool same = evidence->count == 1 || evidence->futex == wait->object;
		evidence->futex = wait->class == WAIT_FUTEX && same ? wait->object : 0;
		uint64_t waker = pair_key(wait->stack, wait->waker_index);
		evidence->mutual_ns +=
			g_hash_table_contains(finder->waited_at, &waker) ? length : 0;
		pair_table_entry(finder->waited_at, pair_key(wait->stack, wait->thread->index),
				 sizeof(uint64_t));
	}
}

struct finder *finder_new(struct trace *trace, const struct timeline_filter *filter)
{
	struct finder *finder = g_new0(struct finder, 1);
	finder->builder = builder_new(trace, &(struct model_options){.step_limit = STEP_LIMIT,
								     .busy_limit = BUSY_STEP_LIMIT,
								     .on_wait = note_wait,
								     .context = finder});
	finder->by_object = pair_table_new(g_free);
	finder->by_stack = pair_table_new(g_free);
	finder->waited_at = pair_table_new(g_free);
	finder->last_waits = pair_table_new(g_free);
	finder->filter = *filter;
	return finder;
}

struct timeline_observer finder_observer(struct finder *finder)
{
	return builder_observer(finder->builder);
}

static const char *wanted_name(const struct inquiry *inquiry, const struct deadlock_member *member)
{
	return member->wanted ? definitions_object(inquiry->definitions, member->wanted)->name
			      : "a join";
}

static void add_deadlock(struct inquiry *inquiry, const struct deadlock *deadlock)
{
	const struct deadlock_member *members = (const void *)deadlock->members->data;
	guint count = deadlock->members->len;
	g_autoptr(GString) subject = g_string_new(NULL);
	GString *text = g_string_new("Deadlock: ");
	for (guint i = 0; i < MIN(count, MEMBERS_NAMED); i++) {
		g_string_append_printf(subject, "%s%s", i ? ", " : "",
				       wanted_name(inquiry, &members[i]));
		g_string_append(text, i ? "; " : "");
		say_thread(text, inquiry, members[i].thread_index);
		if (members[i].held) {
			g_string_append(text, " holds ");
			say_object(text, inquiry, members[i].held);
			g_string_append(text, " and");
		}
		g_string_append(text, members[i].wanted ? " waits for " : " waits for a join");
		if (members[i].wanted)
			say_object(text, inquiry, members[i].wanted);
		g_string_append(text, " in ");
		say_frame(text, definitions_site(inquiry->definitions, members[i].stack));
	}
	if (count > MEMBERS_NAMED)
		g_string_append_printf(text, "; and so on, round %u threads", count);
	g_string_append_c(text, '.');
	uint64_t end = inquiry->summary->totals.to;
	struct finding *finding =
		inquiry_add(inquiry, FINDING_DEADLOCK, subject->str, members->stack,
			    (struct instance){deadlock->time, end, members->thread_index});
	finding->text = g_string_free(text, false);
	finding->object = members->wanted;
	finding->delay_ns = excess(end, deadlock->time) * count;
}

static void add_inversion(struct inquiry *inquiry, const struct inversion *inversion)
{
	const struct inversion_step *steps = (const void *)inversion->steps->data;
	GString *text = g_string_new("Locks are taken in an order that could deadlock: ");

	for (guint i = 0; i < MIN(inversion->steps->len, MEMBERS_NAMED); i++) {
		g_string_append(text, i ? "; " : "");
		say_frame(text, definitions_site(inquiry->definitions, steps[i].wanted_stack));
		g_string_append(text, " takes ");
		say_object(text, inquiry, steps[i].wanted);
		g_string_append(text, " inside ");
		say_object(text, inquiry, steps[i].held);
	}
	g_string_append(text, inversion->steps->len > MEMBERS_NAMED ? "; and so on." : ".");
	struct finding *finding = inquiry_add(
		inquiry, FINDING_INVERSION,
		definitions_object(inquiry->definitions, steps->wanted)->name, steps->wanted_stack,
		(struct instance){steps->time, steps->time, steps->thread_index});
	finding->text = g_string_free(text, false);
	finding->object = steps->wanted;
	g_clear_pointer(&inquiry->findings->verdict, g_free);
}

/* A prediction is for the window that was reported on. */
static void add_window(struct findings *findings, const struct timeline_filter *filter)
{
	for (guint i = 0; i < findings->items->len; i++) {
		struct finding *finding = &g_array_index(findings->items, struct finding, i);
		if (!finding->whatif)
			continue;
		g_autofree char *change = finding->whatif;
		GString *flags = g_string_new(change);
		if (filter->from)
			g_string_append_printf(flags, " --from %.12gs", (double)filter->from / 1e9);
		if (filter->to != UINT64_MAX)
			g_string_append_printf(flags, " --to %.12gs", (double)filter->to / 1e9);
		finding->whatif = g_string_free(flags, false);
	}
}

static int most_important_first(const void *a, const void *b)
{
	const struct finding *left = a, *right = b;
	if ((left->kind == FINDING_HANG) != (right->kind == FINDING_HANG))
		return left->kind == FINDING_HANG ? -1 : 1;
	if (left->predicted_speedup != right->predicted_speedup)
		return left->predicted_speedup < right->predicted_speedup ? 1 : -1;
	return compare_numbers(right->delay_ns, left->delay_ns);
}

/* The replay has the program's own threads only, so what it saves was lost to others. */
static void say_other_load(GString *text, const struct inquiry *inquiry)
{
	const struct critical_path *path = inquiry->path;
	if (!path || !path->length_ns)
		return;
	double share = (double)path->activity_ns[PATH_PREEMPTED] / (double)path->length_ns;
	if (share >= 0.5 && inquiry->baseline.replay.length_ns <= inquiry->model->wall_ns / 2)
		g_string_append_printf(text,
				       " But other programs had the cores: %.0f%% of the critical "
				       "path was spent waiting for one.",
				       100 * share);
}

static char *verdict(const struct inquiry *inquiry)
{
	if (!inquiry->summary->activity.lifetime_ns)
		return g_strdup("No findings, but no thread's time was recorded. A paused "
				"recording starts with `weft ctl PID resume` or weft_resume().");
	if (inquiry->summary->totals.lost_events)
		return g_strdup(
			"No findings, but events were lost, so a problem may have been missed.");
	if (!summary_saw(inquiry->summary, GROUP_LOCK))
		return g_strdup(
			"No findings, but locks were not recorded, so little could be found.");
	if (inquiry->model->threads->len < 2)
		return g_strdup(
			"No findings: the run has one thread, which nothing else holds up.");
	GString *text = g_string_new("No findings: the run looks healthy. ");
	if (inquiry->by_delay)
		g_string_append(text,
				"A timer or outside input sets its length, and threads that had "
				"work were hardly delayed.");
	else if (model_has_samples(inquiry->model))
		g_string_append(text, "No lock, barrier or serial work holds it back.");
	else
		g_string_append(text, "No lock or barrier holds it back.");
	say_other_load(text, inquiry);
	return g_string_free(text, false);
}

static void add_notes(struct inquiry *inquiry)
{
	struct findings *findings = inquiry->findings;
	findings->ranked_by_delay = inquiry->by_delay;
	if (!findings->items->len) {
		findings->verdict = verdict(inquiry);
		if (inquiry->model->threads->len > 1 && !inquiry->by_delay &&
		    inquiry->summary->activity.lifetime_ns)
			baseline_warn_of_gaps(&inquiry->baseline, findings->notes);
	} else if (inquiry->by_delay) {
		g_ptr_array_add(
			findings->notes,
			g_strdup("A timer or outside input sets this run's length, as for a "
				 "server, so no speed-up is predicted. Findings are ranked by "
				 "the delay caused to threads that had work."));
	} else {
		baseline_warn(&inquiry->baseline, findings->notes);
	}
}

static void search(struct inquiry *inquiry)
{
	inquiry->baseline = baseline_of(inquiry->model);
	inquiry->by_delay = baseline_is_paced(&inquiry->baseline);
	find_locks(inquiry);
	find_barriers(inquiry);
	find_turns(inquiry);
	find_serial_work(inquiry);
	find_core_shortage(inquiry);
	g_array_sort(inquiry->findings->items, most_important_first);
	add_notes(inquiry);
}

static void finding_clear(void *data)
{
	struct finding *finding = data;
	g_free(finding->subject);
	g_free(finding->text);
	g_free(finding->whatif);
}

struct findings *finder_finish(struct finder *finder, const struct summary *summary,
			       const struct critical_path *path, const struct deadlocks *deadlocks,
			       const struct inversions *inversions)
{
	struct findings *findings = g_new0(struct findings, 1);
	findings->items = g_array_new(false, false, sizeof(struct finding));
	g_array_set_clear_func(findings->items, finding_clear);
	findings->notes = g_ptr_array_new_with_free_func(g_free);
	struct inquiry inquiry = {.definitions = trace_definitions(summary->trace),
				  .summary = summary,
				  .path = path,
				  .by_object = finder->by_object,
				  .by_stack = finder->by_stack,
				  .last_waits = finder->last_waits,
				  .model = builder_finish(finder->builder, &summary->totals),
				  .findings = findings};
	/* How fast a run is that never ends is beside the point. */
	for (guint i = 0; deadlocks && i < deadlocks->cycles->len; i++)
		add_deadlock(&inquiry, &g_array_index(deadlocks->cycles, struct deadlock, i));
	if (!findings->items->len && find_hangs(&inquiry) <= summary->totals.recorded_ns / 2)
		search(&inquiry);
	add_window(findings, &finder->filter);
	for (guint i = 0; inversions && i < MIN(inversions->cycles->len, MOST_SUSPECTS); i++)
		add_inversion(&inquiry, &g_array_index(inversions->cycles, struct inversion, i));

	model_free(inquiry.model);
	g_hash_table_unref(finder->by_object);
	g_hash_table_unref(finder->by_stack);
	g_hash_table_unref(finder->waited_at);
	g_hash_table_unref(finder->last_waits);
	g_free(finder);
	return findings;
}

void findings_free(struct findings *findings)
{
	if (!findings)
		return;
	g_array_unref(findings->items);
	g_ptr_array_unref(findings->notes);
	g_free(findings->verdict);
	g_free(findings);
}
