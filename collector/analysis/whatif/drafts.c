/*
 * A large run is cut into slots, and each may fill its part of the limit. A window that has done
 * so closes, and stands for the rest of its slot too:
 *
 *   slots     |  dense  |  dense  | sparse  | sparse  |
 *   windows   [--]      [--]      [-------------------]
 */
#include "analysis/whatif/drafts.h"

#include "analysis/whatif/strands.h"
#include "base/numbers.h"
#include "base/search.h"
#include "timeline/gaps.h"

#define DRAFT(drafts, i) (&g_array_index((drafts)->windows, struct window_draft, i))

static void open_window(struct drafts *drafts, uint64_t time)
{
	struct window_draft window = {time, UINT64_MAX, 0, g_hash_table_new(NULL, NULL)};
	g_array_append_val(drafts->windows, window);
}

/* Half by time and half by events, so that a burst in a long silence or pause gets many. */
static void cut_slots(struct drafts *drafts, const struct trace *trace)
{
	uint64_t length = drafts->to - drafts->from + 1;
	uint64_t before = trace_events_before(trace, drafts->from);
	double events = (double)MAX(trace_events_before(trace, drafts->to + 1) - before, 1);

	for (unsigned slot = 1; slot < DRAFT_SLOTS; slot++)
		drafts->slot_ends[slot - 1] =
			drafts->from +
			FIRST_WHERE(ns, length,
				    (double)ns / (double)length +
						    (double)(trace_events_before(
								     trace, drafts->from + ns) -
							     before) /
							    events >=
					    2.0 * slot / DRAFT_SLOTS);
	drafts->slot_ends[DRAFT_SLOTS - 1] = drafts->from + length;
}

void drafts_init(struct drafts *drafts, struct trace *trace, const struct timeline_filter *filter,
		 size_t limit)
{
	*drafts = (struct drafts){.windows = g_array_new(false, false, sizeof(struct window_draft)),
				  .gaps = gaps_new(),
				  .limit = limit,
				  .is_whole = trace_event_count(trace) <= limit};
	timeline_window(trace, filter, &drafts->from, &drafts->to);
	if (!drafts->is_whole)
		cut_slots(drafts, trace);
	open_window(drafts, drafts->from);
}

struct strand_draft *drafts_strand(struct drafts *drafts, struct window_draft *window,
				   uint32_t thread)
{
	struct strand_draft *strand =
		g_hash_table_lookup(window->strands, GUINT_TO_POINTER(thread));

	if (!strand) {
		strand = g_new0(struct strand_draft, 1);
		strand->thread = thread;
		g_hash_table_insert(window->strands, GUINT_TO_POINTER(thread), strand);
		drafts->size += 4;
	}
	return strand;
}

struct strand_draft *drafts_now(struct drafts *drafts, uint32_t thread, uint64_t now)
{
	if (now < drafts->next_opening)
		return NULL;
	while (drafts->slot + 1 < DRAFT_SLOTS && now >= drafts->slot_ends[drafts->slot])
		drafts->slot++;
	size_t slots = drafts->slot + 1;
	struct window_draft *last = DRAFT(drafts, drafts->windows->len - 1);

	if (last->end != UINT64_MAX) {
		/* What came late for earlier windows must not starve this one. */
		drafts->size = MIN(drafts->size, drafts->limit * (slots - 1) / DRAFT_SLOTS);
		open_window(drafts, drafts->next_opening);
	} else if (!drafts->is_whole && drafts->size > drafts->limit * slots / DRAFT_SLOTS &&
		   now > last->begin) {
		last->end = now;
		last->stands_until = drafts->next_opening = drafts->slot_ends[drafts->slot];
		return NULL;
	}
	return drafts_strand(drafts, DRAFT(drafts, drafts->windows->len - 1), thread);
}

struct window_draft *drafts_next(const struct drafts *drafts, uint64_t begin, uint64_t end,
				 guint *place)
{
	if (!*place)
		*place = FIRST_WHERE(i, drafts->windows->len, DRAFT(drafts, i)->end > begin);
	return *place < drafts->windows->len && DRAFT(drafts, *place)->begin <= end
		       ? DRAFT(drafts, (*place)++)
		       : NULL;
}

void drafts_append(struct drafts *drafts, GArray **array, const void *item, size_t size)
{
	if (!*array)
		*array = g_array_new(false, false, (guint)size);
	g_array_append_vals(*array, item, 1);
	drafts->size++;
}

static int by_thread(const void *a, const void *b)
{
	return compare_numbers(((const struct strand_draft *)a)->thread,
			       ((const struct strand_draft *)b)->thread);
}

static void close_gaps(const GArray *gaps, uint64_t *time)
{
	*time = gaps_recorded_time(gaps, *time);
}

static void close_gaps_in_window(const GArray *gaps, struct window *window)
{
	close_gaps(gaps, &window->begin);
	close_gaps(gaps, &window->end);
	for (guint i = 0; i < window->steps->len; i++) {
		struct step *step = window_step(window, i);
		close_gaps(gaps, &step->begin);
		close_gaps(gaps, &step->end);
		if (step->kind == STEP_WAIT)
			close_gaps(gaps, &step->wait.wake_time);
	}
	EACH_STRAND (strand, window)
		for (guint i = 0; strand->samples && i < strand->samples->len; i++)
			close_gaps(gaps,
				   &g_array_index(strand->samples, struct graph_sample, i).time);
}

static struct window *finish_window(const struct graph *graph, struct window_draft *draft,
				    const GArray *gaps, uint64_t to)
{
	struct window *window = g_new(struct window, 1);
	g_autoptr(GList) strands = g_list_sort(g_hash_table_get_values(draft->strands), by_thread);
	uint64_t end = MAX(MIN(draft->end, to), draft->begin), first = end, last = draft->begin;

	*window = (struct window){.begin = draft->begin,
				  .end = end,
				  .steps = g_array_new(false, false, sizeof(struct step)),
				  .strands = g_array_new(false, false, sizeof(struct strand)),
				  .strand_of_thread = draft->strands};
	window->weight =
		1 + (double)gaps_recorded_between(gaps, end, MIN(draft->stands_until, to)) /
			    (double)MAX(gaps_recorded_between(gaps, draft->begin, end), 1);
	for (GList *link = strands; link; link = link->next) {
		struct strand_draft *strand = link->data;
		const struct graph_thread *thread = graph_thread(graph, strand->thread);
		first = MIN(first, MAX(thread->start, draft->begin));
		last = MAX(last, MIN(thread->end, end));
		strands_add(window, thread, strand);
		g_hash_table_insert(draft->strands, GUINT_TO_POINTER(strand->thread),
				    GUINT_TO_POINTER(window->strands->len));
		g_free(strand);
	}
	window->begin = MIN(first, last);
	window->wall_ns = (double)gaps_recorded_between(gaps, first, last);
	if (gaps->len)
		close_gaps_in_window(gaps, window);
	return window;
}

void drafts_finish(struct drafts *drafts, struct graph *graph, const struct timeline_totals *totals)
{
	for (guint i = 0; i < drafts->windows->len; i++)
		g_ptr_array_add(graph->windows,
				finish_window(graph, DRAFT(drafts, i), drafts->gaps, totals->to));
	for (guint i = 0; i < graph->threads->len; i++) {
		struct graph_thread *thread = graph_thread(graph, i);
		close_gaps(drafts->gaps, &thread->start);
		close_gaps(drafts->gaps, &thread->end);
		close_gaps(drafts->gaps, &thread->stop.time);
	}
	g_array_unref(drafts->gaps);
	g_array_unref(drafts->windows);
}
