/* The critical path's second replay: clips spans, holds and samples to its legs. */
#include "analysis/path_route.h"
#include "base/numbers.h"
#include "base/search.h"

enum {
	MAX_PIECES = 1 << 21,
	/* A thread that ran for fewer sampling periods than this may well have no sample. */
	PERIODS_TO_A_SAMPLE = 4,
};

struct visit {
	const struct leg *leg;
	uint64_t earlier_ns; /* the thread's time on the path before it */
};

struct surveyed_thread {
	GArray *visits;        /* in order of time; NULL if the path never comes here */
	guint at_span;         /* the first visit that is not yet all in pieces */
	guint at_event;        /* the first that was not over at its latest event */
	uint64_t done_until;   /* pieces reach to here */
	uint64_t preempted_ns; /* on the path, since its last sample or wait */
	uint64_t on_path_at_switch;
	bool sampled, is_preempted;
	struct path_thread totals;
};

struct holding {
	uint64_t key; /* the lock and the stack */
	uint64_t ns, contended_ns, handover_ns;
};

struct survey {
	struct critical_path *path;
	const struct run *run;
	struct surveyed_thread *threads;
	uint32_t thread_count;
	GHashTable *holdings;
	struct holding *last_holding;
	struct path_profile *profile;
	uint64_t unsampled_ns;
};

#define VISIT(surveyed, i) g_array_index((surveyed)->visits, struct visit, i)

static struct surveyed_thread *surveyed_of(const struct survey *survey,
					   const struct timeline_thread *thread)
{
	if (thread->index >= survey->thread_count || !survey->threads[thread->index].visits)
		return NULL;
	return &survey->threads[thread->index];
}

static struct holding *holding_of(struct survey *survey, uint32_t lock, uint32_t stack)
{
	uint64_t key = pair_key(lock, stack);
	if (!survey->last_holding || survey->last_holding->key != key)
		survey->last_holding =
			pair_table_entry(survey->holdings, key, sizeof(struct holding));
	return survey->last_holding;
}

static void store_piece(struct critical_path *path, const struct path_piece *piece)
{
	GArray *pieces = path->pieces;
	struct path_piece *last =
		pieces->len ? &g_array_index(pieces, struct path_piece, pieces->len - 1) : NULL;
	if (piece->begin == piece->end)
		return;
	if (last && last->end == piece->begin && last->thread_index == piece->thread_index &&
	    last->activity == piece->activity && last->lock == piece->lock &&
	    last->holder_stack == piece->holder_stack)
		last->end = piece->end;
	else if (pieces->len < MAX_PIECES)
		g_array_append_vals(pieces, piece, 1);
	else
		path->pieces_cut = true;
}

static void add_piece(struct survey *survey, const struct leg *leg, uint64_t begin, uint64_t end,
		      enum path_activity activity)
{
	uint64_t held = leg->held_lock ? CLAMP(leg->held_since, begin, end) : end;
	store_piece(survey->path,
		    &(struct path_piece){begin, held, leg->thread_index, activity, 0, 0});
	store_piece(survey->path, &(struct path_piece){held, end, leg->thread_index, activity,
						       leg->held_lock, leg->holder_stack});
	survey->path->activity_ns[activity] += end - begin;
	if (leg->thread_index == NO_THREAD || activity == PATH_PAUSED)
		return;
	struct path_thread *totals = &survey->threads[leg->thread_index].totals;
	totals->ns += end - begin;
	totals->activity_ns[activity] += end - begin;
}

static enum path_activity activity_of(const struct span *span, const struct leg *leg,
				      uint64_t begin)
{
	if (span->state != STATE_BLOCKED)
		return span->state == STATE_RUNNING ? PATH_RUNNING : PATH_PREEMPTED;
	if (span->wait_class == WAIT_SLEEP || span->wait_class == WAIT_IO)
		return span->wait_class == WAIT_IO ? PATH_IO : PATH_SLEEP;
	if (begin < leg->woken_until && span->wait_class != WAIT_NONE)
		return leg->timed_out ? PATH_SLEEP : PATH_PREEMPTED;
	return PATH_UNKNOWN;
}

/* Makes pieces up to `until`: of the span if there is one, else of `filler`. */
static void advance(struct survey *survey, struct surveyed_thread *surveyed, uint64_t until,
		    const struct span *span, enum path_activity filler)
{
	for (; surveyed->at_span < surveyed->visits->len; surveyed->at_span++) {
		const struct leg *leg = VISIT(surveyed, surveyed->at_span).leg;
		uint64_t begin = MAX(leg->begin, surveyed->done_until), end = MIN(leg->end, until);
		if (begin < end) {
			enum path_activity activity = span ? activity_of(span, leg, begin) : filler;
			add_piece(survey, leg, begin, end, activity);
			if (span)
				path_profile_add_span(survey->profile, span, activity, end - begin);
		}
		if (leg->end > until)
			break;
	}
	surveyed->done_until = until;
}

static void on_thread_start(void *context, const struct timeline_thread *thread,
			    const struct timeline_thread *creator)
{
	struct surveyed_thread *surveyed = surveyed_of(context, thread);
	(void)creator;
	if (surveyed) /* from its creator's call until it first ran */
		advance(context, surveyed, thread->start, NULL, PATH_PREEMPTED);
}

static void on_span(void *context, const struct span *span)
{
	struct surveyed_thread *surveyed = surveyed_of(context, span->thread);
	if (!surveyed)
		return;
	if (span->begin > surveyed->done_until)
		advance(context, surveyed, span->begin, NULL, PATH_PAUSED);
	advance(context, surveyed, span->end, span, PATH_UNKNOWN);
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	struct survey *survey = context;
	struct surveyed_thread *surveyed = surveyed_of(survey, thread);
	if (!surveyed)
		return;
	advance(survey, surveyed, thread->end, NULL, PATH_PAUSED);
	advance(survey, surveyed, UINT64_MAX, NULL, PATH_UNKNOWN);

	struct path_thread *totals = &surveyed->totals;
	totals->thread_index = thread->index;
	totals->process = thread->process;
	totals->tid = thread->tid;
	totals->name = thread->name;
	g_array_append_vals(survey->path->threads, totals, 1);

	uint64_t period = UINT64_C(1000000000) / MAX(survey->run->sample_hz, 1);
	if (!surveyed->sampled && thread->state_ns[STATE_RUNNING] < PERIODS_TO_A_SAMPLE * period)
		survey->unsampled_ns += totals->activity_ns[PATH_RUNNING];
}

/* The first visit that ends at or after `time`, which never decreases; or else the last. */
static const struct visit *visit_now(struct surveyed_thread *surveyed, uint64_t time)
{
	while (surveyed->at_event + 1 < surveyed->visits->len &&
	       VISIT(surveyed, surveyed->at_event).leg->end < time)
		surveyed->at_event++;
	return &VISIT(surveyed, surveyed->at_event);
}

static const struct visit *visit_then(const struct surveyed_thread *surveyed, uint64_t time)
{
	guint latest = surveyed->at_event;
	if (latest == 0 || VISIT(surveyed, latest - 1).leg->end < time)
		return &VISIT(surveyed, latest);
	return &VISIT(surveyed, FIRST_WHERE(i, latest, VISIT(surveyed, i).leg->end >= time));
}

static uint64_t on_path_until(const struct visit *visit, uint64_t time)
{
	return visit->earlier_ns + excess(MIN(time, visit->leg->end), visit->leg->begin);
}

static void on_hold(void *context, const struct hold *hold)
{
	struct surveyed_thread *surveyed = surveyed_of(context, hold->thread);
	if (!surveyed)
		return;
	uint64_t ns = on_path_until(visit_now(surveyed, hold->end), hold->end);
	ns -= on_path_until(visit_then(surveyed, hold->begin), hold->begin);
	if (!ns)
		return;
	struct holding *holding = holding_of(context, hold->object, hold->stack);
	holding->ns += ns;
	holding->contended_ns += hold->contended ? ns : 0;
}

static void take_sample(struct survey *survey, struct surveyed_thread *surveyed,
			const struct event *event)
{
	const struct leg *leg = visit_now(surveyed, event->time)->leg;
	if (event->time > leg->begin && event->time <= leg->end && event->value > 0)
		path_profile_add_sample(survey->profile, event->stack,
					MIN((uint64_t)event->value, survey->path->length_ns),
					surveyed->preempted_ns);
	surveyed->sampled = true;
	surveyed->preempted_ns = 0;
}

/* A preempted thread is taken to have been where its next sample finds it, unless a wait is first.
 */
static void on_event(void *context, const struct timeline_thread *thread, int cpu,
		     const struct event *event)
{
	struct surveyed_thread *surveyed = surveyed_of(context, thread);
	(void)cpu;
	if (!surveyed)
		return;
	if (event->kind == EVENT_SAMPLE) {
		take_sample(context, surveyed, event);
		return;
	}
	uint64_t on_path = on_path_until(visit_now(surveyed, event->time), event->time);
	if (event->kind == EVENT_WAIT_END)
		surveyed->preempted_ns = 0;
	else if (event->kind == EVENT_SWITCH_IN && surveyed->is_preempted)
		surveyed->preempted_ns += on_path - surveyed->on_path_at_switch;
	surveyed->is_preempted = event->kind == EVENT_SWITCH_OUT && event->flags & FLAG_PREEMPTED;
	surveyed->on_path_at_switch = on_path;
}

static void plan_visit(struct survey *survey, const struct leg *leg)
{
	if (leg->thread_index == NO_THREAD) {
		add_piece(survey, leg, leg->begin, leg->end, PATH_UNKNOWN);
		return;
	}
	struct surveyed_thread *surveyed = &survey->threads[leg->thread_index];
	struct visit visit = {.leg = leg};
	if (surveyed->visits)
		visit.earlier_ns =
			on_path_until(&VISIT(surveyed, surveyed->visits->len - 1), UINT64_MAX);
	else
		surveyed->visits = g_array_new(false, false, sizeof visit);
	g_array_append_val(surveyed->visits, visit);
	if (leg->taken_lock)
		holding_of(survey, leg->taken_lock, 0)->handover_ns +=
			excess(leg->woken_until, leg->begin);
}

static int by_begin(const void *a, const void *b)
{
	return compare_numbers(((const struct path_piece *)a)->begin,
			       ((const struct path_piece *)b)->begin);
}

static int longest_thread_first(const void *a, const void *b)
{
	return compare_numbers(((const struct path_thread *)b)->ns,
			       ((const struct path_thread *)a)->ns);
}

static int longest_lock_first(const void *a, const void *b)
{
	return compare_numbers(((const struct path_lock *)b)->ns,
			       ((const struct path_lock *)a)->ns);
}

static int longest_holder_first(const void *a, const void *b)
{
	return compare_numbers(((const struct path_holder *)b)->ns,
			       ((const struct path_holder *)a)->ns);
}

/* A holder known only by its site joins the heaviest whole stack that has that site. */
static void fold_sites(GArray *holders, const struct definitions *definitions)
{
	g_autoptr(GHashTable) whole = g_hash_table_new(NULL, NULL);
	struct path_holder *all = (void *)holders->data;

	g_array_sort(holders, longest_holder_first);
	for (guint i = holders->len; i-- > 0;) {
		const struct stack *stack = definitions_stack(definitions, all[i].stack);
		if (stack->depth && stack->extent != STACK_SITE_ONLY)
			g_hash_table_insert(whole, GUINT_TO_POINTER(stack->frames[0]), &all[i]);
	}
	for (guint i = 0; i < holders->len; i++) {
		const struct stack *stack = definitions_stack(definitions, all[i].stack);
		if (!stack->depth || stack->extent != STACK_SITE_ONLY)
			continue;
		struct path_holder *into =
			g_hash_table_lookup(whole, GUINT_TO_POINTER(stack->frames[0]));
		if (!into || frame_is_wrapper(definitions_site(definitions, all[i].stack)))
			continue;
		into->ns += all[i].ns;
		into->contended_ns += all[i].contended_ns;
		all[i].ns = 0;
	}
	g_array_sort(holders, longest_holder_first);
	while (holders->len && !all[holders->len - 1].ns)
		g_array_set_size(holders, holders->len - 1);
}

static void total_locks(GArray *locks, GHashTable *holdings, const struct definitions *definitions)
{
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(holdings), compare_keys);
	for (const GList *link = sorted; link;) {
		struct path_lock lock = {
			.object = (uint32_t)(((const struct holding *)link->data)->key >> 32),
			.holders = g_array_new(false, false, sizeof(struct path_holder))};
		for (; link; link = link->next) {
			const struct holding *holding = link->data;
			struct path_holder holder = {(uint32_t)holding->key, holding->ns,
						     holding->contended_ns};
			if (holding->key >> 32 != lock.object)
				break;
			lock.ns += holding->ns;
			lock.contended_ns += holding->contended_ns;
			lock.handover_ns += holding->handover_ns;
			if (holder.ns)
				g_array_append_val(lock.holders, holder);
		}
		if (lock.holders->len > 1)
			fold_sites(lock.holders, definitions);
		g_array_append_val(locks, lock);
	}
	g_array_sort(locks, longest_lock_first);
}

void path_survey(struct critical_path *path, struct trace *trace,
		 const struct timeline_filter *window, const GArray *legs, uint32_t thread_count)
{
	struct survey survey = {.path = path,
				.run = trace_run(trace),
				.threads = g_new0(struct surveyed_thread, thread_count + 1),
				.thread_count = thread_count,
				.holdings = pair_table_new(g_free),
				.profile = path_profile_new()};
	struct timeline_observer observer = {
		.context = &survey,
		.thread_start = on_thread_start,
		.thread_end = on_thread_end,
		.span = on_span,
		.hold = on_hold,
		.event = on_event,
		.event_kinds = EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_SWITCH_IN) |
			       EVENT_BIT(EVENT_SWITCH_OUT) | EVENT_BIT(EVENT_WAIT_END),
		.all_threads = true};

	path->pieces = g_array_new(false, false, sizeof(struct path_piece));
	path->threads = g_array_new(false, false, sizeof(struct path_thread));
	path->locks = g_array_new(false, false, sizeof(struct path_lock));
	for (guint i = legs->len; i-- > 0;)
		plan_visit(&survey, &g_array_index(legs, struct leg, i));
	timeline_replay(trace, window, &observer, 1, NULL);
	for (uint32_t i = 0; i < thread_count; i++)
		g_clear_pointer(&survey.threads[i].visits, g_array_unref);
	g_free(survey.threads);

	g_array_sort(path->pieces, by_begin);
	g_array_sort(path->threads, longest_thread_first);
	total_locks(path->locks, survey.holdings, trace_definitions(trace));
	g_hash_table_unref(survey.holdings);
	path->functions = path_profile_finish(
		survey.profile, trace_definitions(trace), path,
		timeline_samples_system_time(trace) ? UINT64_MAX : survey.unsampled_ns);
	if (!timeline_has_samples(trace))
		g_clear_pointer(&path->functions, g_array_unref);
}
