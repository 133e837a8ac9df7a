/* Notes where each thread was let go by another, then walks those crossings back from the end. */
#include "analysis/path_route.h"
#include "base/numbers.h"
#include "base/search.h"

/* A thread could go on at `cause`, and did at `end`. */
struct crossing {
	uint64_t cause, end, held_since;
	uint32_t from; /* NO_THREAD: the wait began at `cause` and timed out */
	uint32_t lock, holder_stack;
};

struct walker {
	GArray *crossings; /* by their ends */
	uint64_t start, end, created_at;
	uint64_t last_work; /* the end of its last running outside a wait */
	uint32_t creator;
	bool selected, ended_by_exit;
	uint32_t timer_stack;   /* of its latest wait, if a timer ended that */
	struct crossing polled; /* from the last turn of such a loop, if `end` is not 0 */
};

struct progress {
	uint64_t process, time;
	uint32_t thread_index;
};

enum {
	/* A thread that runs for less than this part of its life does no work to wait for. */
	IDLE_PART = 100
};

struct path_finder {
	struct trace *trace;
	struct timeline_filter window;
	GArray *walkers;      /* by thread index */
	GHashTable *progress; /* by process */
};

#define CROSSING(walker, i) g_array_index((walker)->crossings, struct crossing, i)

const char *path_activity_name(enum path_activity activity)
{
	static const char *const names[PATH_ACTIVITY_COUNT] = {"running", "preempted", "sleep",
							       "io",      "unknown",   "paused"};
	return names[activity];
}

static struct walker *walker_at(const struct path_finder *finder, uint32_t index)
{
	return &g_array_index(finder->walkers, struct walker, index);
}

static void insert_crossing(struct walker *walker, struct crossing crossing)
{
	guint place =
		FIRST_WHERE(i, walker->crossings->len, CROSSING(walker, i).end > crossing.end);

	g_array_insert_val(walker->crossings, place, crossing);
}

/* Its exit may be what the sleeping threads of its process poll for. */
static void note_progress(struct path_finder *finder, const struct timeline_thread *thread)
{
	struct progress *progress =
		pair_table_entry(finder->progress, thread->process, sizeof *progress);

	*progress = (struct progress){progress->process, thread->end, thread->index};
}

/* A loop of timers that ends with the first turn after a worker's exit was polling for that. */
static void cross_from_poll(struct path_finder *finder, struct walker *walker,
			    const struct wait *wait)
{
	const struct progress *progress =
		g_hash_table_lookup(finder->progress, &(uint64_t){wait->thread->process});
	bool loops = walker->timer_stack == wait->stack;

	walker->timer_stack = wait->cause == CAUSE_TIMER ? wait->stack : 0;
	if (walker->polled.end && loops)
		walker->polled.end = 0;
	if (loops && walker->timer_stack && progress && progress->time >= wait->begin)
		walker->polled = (struct crossing){progress->time, wait->end,
						   .from = progress->thread_index};
}

static void on_thread_start(void *context, const struct timeline_thread *thread,
			    const struct timeline_thread *creator)
{
	struct path_finder *finder = context;
	struct walker walker = {.crossings = g_array_new(false, false, sizeof(struct crossing)),
				.start = thread->start,
				.last_work = thread->start,
				.created_at = thread->created_at,
				.creator = thread->creator_index,
				.selected = thread->selected};
	(void)creator;
	g_array_append_val(finder->walkers, walker);
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	struct walker *walker = walker_at(context, thread->index);

	walker->end = thread->end;
	walker->ended_by_exit = thread->ended_by_exit;
	if (walker->polled.end)
		insert_crossing(walker, walker->polled);
	/* It ended because it was told to, whatever it did until then. */
	if (thread->stop.work != WORK_FIXED && thread->stop.stopper_index != NO_THREAD &&
	    thread->stop.time <= thread->end)
		g_array_append_vals(walker->crossings,
				    &(struct crossing){thread->stop.time, thread->end,
						       .from = thread->stop.stopper_index},
				    1);
	else if (thread->state_ns[STATE_RUNNING] > thread_recorded_ns(thread) / IDLE_PART)
		note_progress(context, thread);
}

static void on_span(void *context, const struct span *span)
{
	if (span->state != STATE_BLOCKED && span->wait_class == WAIT_NONE)
		walker_at(context, span->thread->index)->last_work = span->end;
}

static void on_wait(void *context, const struct wait *wait)
{
	struct walker *walker = walker_at(context, wait->thread->index);
	struct crossing crossing = {.end = wait->end, .held_since = wait->held_since};

	if (wait->class != WAIT_LOCK)
		cross_from_poll(context, walker, wait);
	if (!wait->unfinished)
		walker->last_work = MAX(walker->last_work, wait->end);
	if (wait->releaser_index != NO_THREAD) {
		crossing.from = wait->releaser_index;
		crossing.cause = wait->release_time;
		crossing.lock = wait->mutex;
		crossing.holder_stack = wait->releaser_stack;
	} else if (wait->waker_index != NO_THREAD) {
		crossing.from = wait->waker_index;
		crossing.cause = wait->wake_time;
		crossing.lock = wait->class == WAIT_LOCK ? wait->object : 0;
		crossing.holder_stack = crossing.lock ? wait->waker_stack : 0;
	} else if (wait->result == RESULT_TIMED_OUT) {
		crossing.from = NO_THREAD;
		crossing.cause = wait->begin;
	} else {
		return;
	}
	g_array_append_val(walker->crossings, crossing);
}

/* The dependency that ended last, if the task's thread was free by then. */
static const struct task_dependency *last_dependency(const struct task *task)
{
	const struct task_dependency *last = NULL;
	for (size_t i = 0; i < task->dependency_count; i++) {
		const struct task_dependency *earlier = &task->dependencies[i];
		if (earlier->end <= task->begin && (!last || earlier->end > last->end))
			last = earlier;
	}
	return last && last->end > task->free_since ? last : NULL;
}

static void cross_to_task(struct walker *walker, const struct task_dependency *earlier,
			  uint64_t begin)
{
	guint place = walker->crossings->len;
	while (place && CROSSING(walker, place - 1).end > begin)
		place--;
	/* If a third thread had yet to hand the task over, that is what it waited for. */
	for (guint i = place; i-- > 0 && CROSSING(walker, i).cause > earlier->end;) {
		const struct crossing *later = &CROSSING(walker, i);
		if (!later->lock && later->from != NO_THREAD &&
		    later->from != earlier->thread_index)
			return;
	}
	struct crossing crossing = {
		.cause = earlier->end, .end = begin, .from = earlier->thread_index};
	g_array_insert_val(walker->crossings, place, crossing);
}

static void on_task(void *context, const struct task *task)
{
	const struct task_dependency *earlier = last_dependency(task);
	if (earlier)
		cross_to_task(walker_at(context, task->thread->index), earlier, task->begin);
}

struct path_finder *path_finder_new(struct trace *trace, const struct timeline_filter *filter)
{
	struct path_finder *finder = g_new(struct path_finder, 1);
	*finder = (struct path_finder){.trace = trace,
				       .window = {.from = filter->from, .to = filter->to},
				       .walkers = g_array_new(false, false, sizeof(struct walker)),
				       .progress = pair_table_new(g_free)};
	return finder;
}

struct timeline_observer path_finder_observer(struct path_finder *finder)
{
	return (struct timeline_observer){
		.context = finder,
		.thread_start = on_thread_start,
		.thread_end = on_thread_end,
		.span = on_span,
		.wait = on_wait,
		.task = on_task,
		.all_threads = true,
	};
}

/* The thread that worked last, of those that an exit did not cut short if there are any. */
static uint32_t last_worker(const struct path_finder *finder)
{
	const struct walker *best = NULL;
	for (uint32_t i = 0; i < finder->walkers->len; i++) {
		const struct walker *walker = walker_at(finder, i);
		if (walker->selected && (!best || (walker->ended_by_exit == best->ended_by_exit
							   ? walker->last_work > best->last_work
							   : best->ended_by_exit)))
			best = walker;
	}
	return best ? (uint32_t)(best - walker_at(finder, 0)) : NO_THREAD;
}

static uint32_t last_survivor(const struct path_finder *finder)
{
	uint32_t best = NO_THREAD;
	for (uint32_t i = 0; i < finder->walkers->len; i++)
		if (walker_at(finder, i)->selected &&
		    (best == NO_THREAD || walker_at(finder, i)->end > walker_at(finder, best)->end))
			best = i;
	return best;
}

/* Each crossing is used once at most, which is what ends the walk. */
static bool take_crossing(struct walker *walker, uint64_t time, struct crossing *crossing)
{
	for (guint count = walker->crossings->len; count > 0; count--) {
		*crossing = CROSSING(walker, count - 1);
		g_array_set_size(walker->crossings, count - 1);
		if (crossing->end <= time)
			return true;
	}
	return false;
}

/* Finds where the leg began, and returns the one before it, which lacks only its own begin. */
static struct leg step_back(struct path_finder *finder, struct leg *leg, uint64_t from)
{
	struct leg before = {.thread_index = NO_THREAD};
	struct crossing crossing;
	struct walker *walker = walker_at(finder, leg->thread_index);

	if (take_crossing(walker, leg->end, &crossing)) {
		leg->begin = crossing.cause;
		leg->woken_until = crossing.end;
		leg->taken_lock = before.held_lock = crossing.lock;
		leg->timed_out = crossing.from == NO_THREAD;
		before.thread_index = leg->timed_out ? leg->thread_index : crossing.from;
		before.holder_stack = crossing.holder_stack;
		before.held_since = crossing.held_since;
	} else {
		leg->begin = walker->creator == NO_THREAD ? walker->start : walker->created_at;
		before.thread_index = walker->creator;
	}
	before.end = leg->begin = CLAMP(leg->begin, from, leg->end);
	return before;
}

static void add_leg(GArray *legs, const struct leg *leg)
{
	if (leg->end > leg->begin)
		g_array_append_vals(legs, leg, 1);
}

static GArray *walk_back(struct path_finder *finder, uint64_t from, uint64_t to)
{
	GArray *legs = g_array_new(false, false, sizeof(struct leg));
	struct leg leg = {.end = to, .thread_index = last_worker(finder)};

	if (leg.thread_index != NO_THREAD) {
		uint32_t survivor = last_survivor(finder);
		uint64_t last_end = walker_at(finder, survivor)->end;
		leg.end = walker_at(finder, leg.thread_index)->end;
		add_leg(legs,
			&(struct leg){.begin = last_end, .end = to, .thread_index = NO_THREAD});
		add_leg(legs,
			&(struct leg){.begin = leg.end, .end = last_end, .thread_index = survivor});
	}
	while (leg.thread_index != NO_THREAD && leg.end > from) {
		struct leg before = step_back(finder, &leg, from);
		add_leg(legs, &leg);
		leg = before;
	}
	leg.begin = from;
	add_leg(legs, &leg);
	return legs;
}

static void path_finder_free(struct path_finder *finder)
{
	for (uint32_t i = 0; i < finder->walkers->len; i++)
		g_array_unref(walker_at(finder, i)->crossings);
	g_array_unref(finder->walkers);
	g_hash_table_unref(finder->progress);
	g_free(finder);
}

struct critical_path *path_finder_finish(struct path_finder *finder,
					 const struct timeline_totals *totals)
{
	struct trace *trace = finder->trace;
	struct timeline_filter window = finder->window;
	uint32_t thread_count = finder->walkers->len;
	g_autoptr(GArray) legs = walk_back(finder, totals->from, totals->to);
	path_finder_free(finder);

	struct critical_path *path = g_new0(struct critical_path, 1);
	path->from = totals->from;
	path->to = totals->to;
	path->length_ns = totals->to - totals->from;
	path_survey(path, trace, &window, legs, thread_count);
	return path;
}

void critical_path_free(struct critical_path *path)
{
	if (!path)
		return;
	for (guint i = 0; i < path->locks->len; i++)
		g_array_unref(g_array_index(path->locks, struct path_lock, i).holders);
	g_array_unref(path->pieces);
	g_array_unref(path->threads);
	g_array_unref(path->locks);
	g_clear_pointer(&path->functions, g_array_unref);
	g_free(path);
}
