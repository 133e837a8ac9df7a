/* Notes where each thread was let go by another, then walks those crossings back from the end. */
#include "analysis/path_route.h"
#include "analysis/task_graph.h"
#include "base/numbers.h"

enum {
	MAX_TASK_DEPTH = 256,
	/* How long other threads may go on after a main thread's exit has doomed them. */
	EXIT_GRACE_NS = 20000000,
	EXIT_GRACE_SHARE = 50,
};

/* A thread could go on at `cause`, and did at `end`. */
struct crossing {
	uint64_t cause, end, held_since;
	uint32_t from; /* NO_THREAD: the wait began at `cause` and timed out */
	uint32_t lock, holder_stack;
};

struct open_task {
	struct task *task;
	uint64_t begin, idle_since;
};

struct walker {
	GArray *crossings; /* by their ends */
	GArray *tasks;     /* struct open_task */
	uint64_t last_task_event;
	uint64_t start, end, created_at;
	uint64_t last_work; /* the end of its last running outside a wait */
	uint32_t creator;
	bool selected, is_main;
};

struct path_finder {
	struct trace *trace;
	struct timeline_filter window;
	GArray *walkers; /* by thread index */
	GHashTable *tasks;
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

static void on_thread_start(void *context, const struct timeline_thread *thread,
			    const struct timeline_thread *creator)
{
	struct path_finder *finder = context;
	const struct process *process =
		definitions_process(trace_definitions(finder->trace), thread->process);
	struct walker walker = {.crossings = g_array_new(false, false, sizeof(struct crossing)),
				.start = thread->start,
				.last_work = thread->start,
				.last_task_event = thread->start,
				.created_at = thread->created_at,
				.creator = thread->creator_index,
				.selected = thread->selected,
				.is_main = thread->tid == process->pid};
	(void)creator;
	g_array_append_val(finder->walkers, walker);
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	walker_at(context, thread->index)->end = thread->end;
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

/* The dependency that ended last, if the task's thread was idle by then. */
static const struct task *gating_task(const GPtrArray *earlier, const struct open_task *open)
{
	const struct task *last = NULL;
	for (guint i = 0; earlier && i < earlier->len; i++) {
		const struct task *task = earlier->pdata[i];
		if (task->end <= open->begin && (!last || task->end > last->end))
			last = task;
	}
	return last && last->end > open->idle_since ? last : NULL;
}

static void cross_to_task(struct walker *walker, const struct task *gate, uint64_t begin)
{
	guint place = walker->crossings->len;
	while (place && CROSSING(walker, place - 1).end > begin)
		place--;
	/* If a third thread had yet to hand the task over, that is what it waited for. */
	for (guint i = place; i-- > 0 && CROSSING(walker, i).cause > gate->end;) {
		const struct crossing *later = &CROSSING(walker, i);
		if (!later->lock && later->from != NO_THREAD && later->from != gate->thread_index)
			return;
	}
	struct crossing crossing = {.cause = gate->end, .end = begin, .from = gate->thread_index};
	g_array_insert_val(walker->crossings, place, crossing);
}

static void end_task(struct walker *walker, uint64_t time)
{
	if (!walker->tasks || !walker->tasks->len)
		return;
	struct open_task open =
		g_array_index(walker->tasks, struct open_task, walker->tasks->len - 1);
	g_array_set_size(walker->tasks, walker->tasks->len - 1);
	walker->last_task_event = time;

	g_autoptr(GPtrArray) earlier = task_end(open.task, time);
	const struct task *gate = gating_task(earlier, &open);
	if (gate)
		cross_to_task(walker, gate, open.begin);
}

static void begin_task(struct walker *walker, struct task *task, uint64_t time)
{
	struct open_task open = {task, time, walker->last_task_event};
	if (!walker->tasks)
		walker->tasks = g_array_new(false, false, sizeof open);
	if (walker->tasks->len == MAX_TASK_DEPTH)
		g_array_remove_index(walker->tasks, 0);
	g_array_append_val(walker->tasks, open);
	walker->last_task_event = time;
}

static void on_event(void *context, const struct timeline_thread *thread, int cpu,
		     const struct event *event)
{
	struct path_finder *finder = context;
	struct walker *walker = walker_at(finder, thread->index);

	(void)cpu;
	if (event->kind == EVENT_TASK_DEPENDS)
		task_graph_declare(finder->tasks, thread->process, event);
	else if (event->kind == EVENT_TASK_BEGIN)
		begin_task(walker, task_graph_begin(finder->tasks, thread, event), event->time);
	else if (event->kind == EVENT_TASK_END)
		end_task(walker, event->time);
	else
		while (walker->tasks && walker->tasks->len)
			end_task(walker, event->time);
}

struct path_finder *path_finder_new(struct trace *trace, const struct timeline_filter *filter)
{
	struct path_finder *finder = g_new(struct path_finder, 1);
	*finder = (struct path_finder){.trace = trace,
				       .window = {.from = filter->from, .to = filter->to},
				       .walkers = g_array_new(false, false, sizeof(struct walker)),
				       .tasks = task_graph_new()};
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
		.event = on_event,
		.event_kinds = EVENT_BIT(EVENT_TASK_BEGIN) | EVENT_BIT(EVENT_TASK_END) |
			       EVENT_BIT(EVENT_TASK_DEPENDS) | EVENT_BIT(EVENT_PAUSE) |
			       EVENT_BIT(EVENT_LOST) | EVENT_BIT(EVENT_THREAD_END),
		.all_threads = true,
	};
}

/* The thread that worked last, but a main thread rather than one that its exit cut short. */
static uint32_t last_worker(const struct path_finder *finder, uint64_t length)
{
	uint64_t grace = MIN(EXIT_GRACE_NS, length / EXIT_GRACE_SHARE), latest = 0;
	uint32_t best = NO_THREAD;
	for (uint32_t i = 0; i < finder->walkers->len; i++) {
		const struct walker *walker = walker_at(finder, i);
		uint64_t time = walker->last_work + (walker->is_main ? grace : 0);
		if (walker->selected && (best == NO_THREAD || time > latest)) {
			best = i;
			latest = time;
		}
	}
	return best;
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
	struct leg leg = {.end = to, .thread_index = last_worker(finder, to - from)};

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
	for (uint32_t i = 0; i < finder->walkers->len; i++) {
		g_array_unref(walker_at(finder, i)->crossings);
		g_clear_pointer(&walker_at(finder, i)->tasks, g_array_unref);
	}
	g_array_unref(finder->walkers);
	g_hash_table_unref(finder->tasks);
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
