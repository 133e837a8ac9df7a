/*
 * Cuts threads into units as their waits and tasks go by. A thread's spans come later than those,
 * so each stretch of a unit is queued until the spans have covered it.
 */
#include "analysis/core_work.h"
#include "base/numbers.h"

enum {
	TRACKED_CORES = 4,       /* of one unit, to find where most of it ran */
	REMEMBERED_UNITS = 1024, /* of a thread, to find which of them was a waker */
	REMEMBERED_AFTER_END = 16,
};

struct unit {
	struct work_unit info;
	GArray *dependencies;
	GArray *first_reading; /* NULL if there is none; empty at a thread's start */
	struct {
		int cpu;
		uint64_t ns;
	} cores[TRACKED_CORES];
	struct counter_delta counters[];
};

/* A time in which one unit was the thread's innermost. */
struct stretch {
	uint64_t begin, end;
	struct unit *unit;
	bool is_last;
};

struct unit_start {
	uint64_t time, id;
};

struct worker {
	uint32_t host;
	GQueue stretches;
	GPtrArray *open; /* units, innermost last */
	GArray *starts;  /* struct unit_start */
	uint64_t first_task, queued_ns;
	GArray *reading, *wait_reading; /* the latest, and that at the open wait's begin */
	uint64_t reading_time;
	bool wait_was_read;
};

struct unit_cutter {
	const struct run *run;
	const struct definitions *definitions;
	void (*each)(void *context, const struct work_unit *unit);
	void *context;
	GPtrArray *workers; /* by thread index */
	GArray *task_units; /* their ids by the task's serial, if units are wanted */
	struct core_table *cores;
	uint64_t last_id;
};

const char *dependency_kind_name(enum dependency_kind kind)
{
	static const char *const names[] = {"sequence", "wake", "create", "declared"};
	return names[kind];
}

static struct unit *innermost(const struct worker *worker)
{
	return worker->open->len ? worker->open->pdata[worker->open->len - 1] : NULL;
}

static const GArray *reading_at(const struct worker *worker, uint64_t time)
{
	return worker->reading_time == time ? worker->reading : NULL;
}

/* The unit that a thread was last in at `time`, or 0. */
static uint64_t unit_at(const struct unit_cutter *cutter, uint32_t thread_index, uint64_t time)
{
	if (thread_index == NO_THREAD)
		return 0;
	const GArray *starts = ((struct worker *)cutter->workers->pdata[thread_index])->starts;
	for (guint i = starts->len; i-- > 0;)
		if (g_array_index(starts, struct unit_start, i).time <= time)
			return g_array_index(starts, struct unit_start, i).id;
	return 0;
}

static void depend(const struct unit_cutter *cutter, struct unit *unit, uint64_t id,
		   enum dependency_kind kind)
{
	struct unit_dependency dependency = {id, kind};
	if (!cutter->each || !id || id == unit->info.id)
		return;
	if (!unit->dependencies)
		unit->dependencies = g_array_new(false, false, sizeof dependency);
	guint count = unit->dependencies->len;
	if (!count ||
	    g_array_index(unit->dependencies, struct unit_dependency, count - 1).unit != id)
		g_array_append_val(unit->dependencies, dependency);
}

static void begin_stretch(struct worker *worker, struct unit *unit, uint64_t time)
{
	struct stretch *stretch = g_new(struct stretch, 1);
	*stretch = (struct stretch){.begin = time, .end = UINT64_MAX, .unit = unit};
	g_queue_push_tail(&worker->stretches, stretch);

	struct unit_start start = {time, unit->info.thread->selected ? unit->info.id : 0};
	if (worker->starts->len == 2 * REMEMBERED_UNITS)
		g_array_remove_range(worker->starts, 0, REMEMBERED_UNITS);
	g_array_append_val(worker->starts, start);
}

static void end_stretch(struct worker *worker, uint64_t time, bool is_last)
{
	struct stretch *stretch = g_queue_peek_tail(&worker->stretches);
	stretch->end = MAX(time, stretch->begin);
	stretch->is_last = is_last;
}

static struct unit *begin_unit(struct unit_cutter *cutter, const struct timeline_thread *thread,
			       uint64_t time, const GArray *reading)
{
	struct worker *worker = cutter->workers->pdata[thread->index];
	struct unit *unit =
		g_malloc0(sizeof *unit + cutter->run->counters->len * sizeof *unit->counters);

	unit->info = (struct work_unit){.id = ++cutter->last_id,
					.thread = thread,
					.begin = time,
					.cpu = -1,
					.name = "",
					.counters = unit->counters};
	unit->first_reading = reading ? g_array_copy((GArray *)reading) : NULL;
	if (innermost(worker))
		end_stretch(worker, time, false);
	g_ptr_array_add(worker->open, unit);
	begin_stretch(worker, unit, time);
	return unit;
}

static void end_unit(struct unit_cutter *cutter, struct worker *worker, uint64_t time,
		     const GArray *reading)
{
	struct unit *unit = g_ptr_array_remove_index(worker->open, worker->open->len - 1);
	const GArray *first = unit->first_reading;

	unit->info.end = MAX(time, unit->info.begin);
	for (guint i = 0; i < cutter->run->counters->len; i++)
		unit->counters[i] =
			first && reading
				? counter_delta_between(run_counter(cutter->run, i),
							(const void *)first->data, first->len,
							(const void *)reading->data, reading->len)
				: (struct counter_delta){.value = UNMEASURED};
	g_clear_pointer(&unit->first_reading, g_array_unref);

	end_stretch(worker, time, true);
	if (innermost(worker))
		begin_stretch(worker, innermost(worker), time);
}

static void end_all_units(struct unit_cutter *cutter, struct worker *worker, uint64_t time,
			  const GArray *reading)
{
	while (innermost(worker))
		end_unit(cutter, worker, time, reading);
}

static void publish_unit(struct unit_cutter *cutter, const struct worker *worker, struct unit *unit)
{
	uint64_t longest = 0;
	for (int i = 0; i < TRACKED_CORES; i++) {
		if (unit->cores[i].ns > longest) {
			longest = unit->cores[i].ns;
			unit->info.cpu = unit->cores[i].cpu;
		}
	}
	/* An I/O call counts as work until it turns out to be a wait, which ends the unit. */
	unit->info.running_ns = MIN(unit->info.running_ns, unit->info.end - unit->info.begin);
	if (unit->dependencies) {
		unit->info.dependencies = (const void *)unit->dependencies->data;
		unit->info.dependency_count = unit->dependencies->len;
	}
	if (unit->info.thread->selected) {
		core_table_add_unit(cutter->cores, worker->host, &unit->info);
		if (cutter->each)
			cutter->each(cutter->context, &unit->info);
	}
	g_clear_pointer(&unit->dependencies, g_array_unref);
	g_free(unit);
}

static void drop_stretch(struct unit_cutter *cutter, struct worker *worker)
{
	struct stretch *stretch = g_queue_pop_head(&worker->stretches);
	if (stretch->is_last)
		publish_unit(cutter, worker, stretch->unit);
	g_free(stretch);
}

static void add_running(struct unit *unit, int cpu, uint64_t ns)
{
	int slot = 0;
	for (int i = 1; i < TRACKED_CORES && unit->cores[slot].cpu != cpu; i++)
		if (unit->cores[i].cpu == cpu || unit->cores[i].ns < unit->cores[slot].ns)
			slot = i;
	unit->cores[slot].cpu = cpu;
	unit->cores[slot].ns += ns;
	unit->info.running_ns += ns;
}

/* Returns how much of the span lay in units. */
static uint64_t cover_stretches(struct unit_cutter *cutter, struct worker *worker,
				const struct span *span, bool is_work)
{
	uint64_t covered = 0;
	for (const struct stretch *stretch; (stretch = g_queue_peek_head(&worker->stretches));) {
		uint64_t ns = overlap_of(stretch->begin, stretch->end, span->begin, span->end);
		if (is_work && ns)
			add_running(stretch->unit, span->cpu, ns);
		covered += ns;
		if (stretch->end > span->end || stretch->end == UINT64_MAX)
			break;
		drop_stretch(cutter, worker);
	}
	return covered;
}

static void on_span(void *context, const struct span *span)
{
	struct unit_cutter *cutter = context;
	struct worker *worker = cutter->workers->pdata[span->thread->index];
	bool running = span->state == STATE_RUNNING;
	bool is_work = running && (span->wait_class == WAIT_NONE || span->wait_class == WAIT_IO);
	uint64_t ns = span->end - span->begin;
	uint64_t in_units = cover_stretches(cutter, worker, span, is_work);

	if (span->state == STATE_PREEMPTED)
		worker->queued_ns += ns;
	if (!running || !span->thread->selected)
		return;
	struct core_work *core = core_table_at(cutter->cores, worker->host, span->cpu);
	core->queued_ns += worker->queued_ns;
	worker->queued_ns = 0;
	if (is_work) {
		uint64_t between_tasks = span->end > worker->first_task ? ns - in_units : 0;
		core->work_ns += ns - between_tasks;
		core->scheduling_ns += between_tasks;
	} else if (span->wait_class == WAIT_YIELD) {
		core->scheduling_ns += ns;
	} else {
		core->sync_ns += ns;
	}
}

static void on_wait(void *context, const struct wait *wait)
{
	struct unit_cutter *cutter = context;
	struct worker *worker = cutter->workers->pdata[wait->thread->index];
	struct unit *unit = innermost(worker);
	uint64_t waker = wait->waker_index != NO_THREAD
				 ? unit_at(cutter, wait->waker_index, wait->wake_time)
				 : unit_at(cutter, wait->joined_index, wait->end);
	if (!unit)
		return;
	if (unit->info.is_task) {
		/* Tasks that only share a lock could have run in either order. */
		if (wait->class != WAIT_LOCK)
			depend(cutter, unit, waker, DEPENDS_WAKE);
		return;
	}
	uint64_t before = unit->info.id;
	unit->info.ended_by = wait->call;
	unit->info.object = wait->object;
	unit->info.stack = wait->stack;
	end_unit(cutter, worker, wait->begin, worker->wait_was_read ? worker->wait_reading : NULL);
	if (wait->unfinished)
		return;
	unit = begin_unit(cutter, wait->thread, wait->end, reading_at(worker, wait->end));
	depend(cutter, unit, before, DEPENDS_SEQUENCE);
	depend(cutter, unit, waker, DEPENDS_WAKE);
}

static void on_task_begin(void *context, const struct task *task)
{
	struct unit_cutter *cutter = context;
	struct worker *worker = cutter->workers->pdata[task->thread->index];
	const GArray *reading = reading_at(worker, task->begin);

	worker->first_task = MIN(worker->first_task, task->begin);
	if (innermost(worker) && !innermost(worker)->info.is_task)
		end_unit(cutter, worker, task->begin, reading);
	struct unit *unit = begin_unit(cutter, task->thread, task->begin, reading);
	uint64_t id = task->thread->selected ? unit->info.id : 0;
	if (cutter->each)
		g_array_append_val(cutter->task_units, id);
	unit->info.is_task = true;
	unit->info.task_id = task->id;
	unit->info.name = definitions_string(cutter->definitions, task->name);
}

/* A thread reads its counters once more as it exits. */
static const GArray *last_reading(const struct worker *worker, const struct timeline_thread *thread)
{
	const struct unit *unit = innermost(worker);
	bool read = unit && thread->exited && worker->reading_time != UINT64_MAX &&
		    worker->reading_time > unit->info.begin;
	return read ? worker->reading : NULL;
}

static void on_task(void *context, const struct task *task)
{
	struct unit_cutter *cutter = context;
	struct worker *worker = cutter->workers->pdata[task->thread->index];

	if (!innermost(worker))
		return;
	for (size_t i = 0; cutter->each && i < task->dependency_count; i++)
		depend(cutter, innermost(worker),
		       g_array_index(cutter->task_units, uint64_t,
				     task->dependencies[i].serial - 1),
		       DEPENDS_DECLARED);
	end_unit(cutter, worker, task->end,
		 task->unfinished ? last_reading(worker, task->thread)
				  : reading_at(worker, task->end));
}

static void set_values(GArray *array, const void *values, guint count)
{
	g_array_set_size(array, 0);
	g_array_append_vals(array, values, count);
}

static void on_event(void *context, const struct timeline_thread *thread, int cpu,
		     const struct event *event)
{
	struct unit_cutter *cutter = context;
	struct worker *worker = cutter->workers->pdata[thread->index];

	(void)cpu;
	switch (event->kind) {
	case EVENT_COUNTERS:
		set_values(worker->reading, event->values, event->value_count);
		worker->reading_time = event->flags & FLAG_CARRIED || !event->value_count
					       ? UINT64_MAX
					       : event->time;
		break;
	case EVENT_WAIT_BEGIN:
		worker->wait_was_read = reading_at(worker, event->time);
		if (worker->wait_was_read)
			set_values(worker->wait_reading, worker->reading->data,
				   worker->reading->len);
		break;
	case EVENT_THREAD_START: {
		bool is_born = !(event->flags & FLAG_CARRIED);
		uint64_t creator = unit_at(cutter, thread->creator_index, thread->created_at);
		depend(cutter,
		       begin_unit(cutter, thread, event->time, is_born ? worker->reading : NULL),
		       creator, DEPENDS_CREATE);
		break;
	}
	default: /* PAUSE, RESUME or LOST */
		end_all_units(cutter, worker, event->time, NULL);
		if (event->kind != EVENT_PAUSE && worker->first_task == UINT64_MAX)
			begin_unit(cutter, thread, event->time, NULL);
	}
}

static void on_thread_start(void *context, const struct timeline_thread *thread,
			    const struct timeline_thread *creator)
{
	struct unit_cutter *cutter = context;
	struct worker *worker = g_new(struct worker, 1);
	(void)creator;
	*worker = (struct worker){
		.host = definitions_process(cutter->definitions, thread->process)->host,
		.open = g_ptr_array_new(),
		.starts = g_array_new(false, false, sizeof(struct unit_start)),
		.first_task = UINT64_MAX,
		.reading = g_array_new(false, false, sizeof(uint64_t)),
		.wait_reading = g_array_new(false, false, sizeof(uint64_t)),
		.reading_time = UINT64_MAX,
	};
	g_ptr_array_add(cutter->workers, worker);
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	struct unit_cutter *cutter = context;
	struct worker *worker = cutter->workers->pdata[thread->index];

	end_all_units(cutter, worker, thread->end, last_reading(worker, thread));
	while (worker->stretches.length)
		drop_stretch(cutter, worker);
	/* Only its last units can still turn out to have ended a wait. */
	guint kept = MIN(worker->starts->len, REMEMBERED_AFTER_END);
	g_autoptr(GArray) all = worker->starts;
	worker->starts = g_array_new(false, false, sizeof(struct unit_start));
	set_values(worker->starts, &g_array_index(all, struct unit_start, all->len - kept), kept);
	g_ptr_array_unref(worker->open);
	g_array_unref(worker->reading);
	g_array_unref(worker->wait_reading);
}

static void worker_free(void *pointer)
{
	g_array_unref(((struct worker *)pointer)->starts);
	g_free(pointer);
}

struct unit_cutter *unit_cutter_new(struct trace *trace,
				    void (*each)(void *context, const struct work_unit *unit),
				    void *context)
{
	struct unit_cutter *cutter = g_new(struct unit_cutter, 1);
	*cutter = (struct unit_cutter){.run = trace_run(trace),
				       .definitions = trace_definitions(trace),
				       .each = each,
				       .context = context,
				       .workers = g_ptr_array_new_with_free_func(worker_free),
				       .task_units = g_array_new(false, false, sizeof(uint64_t)),
				       .cores = core_table_new(trace_run(trace))};
	return cutter;
}

struct timeline_observer unit_cutter_observer(struct unit_cutter *cutter)
{
	return (struct timeline_observer){
		.context = cutter,
		.thread_start = on_thread_start,
		.thread_end = on_thread_end,
		.span = on_span,
		.wait = on_wait,
		.task_begin = on_task_begin,
		.task = on_task,
		.event = on_event,
		.event_kinds = EVENT_BIT(EVENT_THREAD_START) | EVENT_BIT(EVENT_COUNTERS) |
			       EVENT_BIT(EVENT_WAIT_BEGIN) |

			       EVENT_BIT(EVENT_PAUSE) | EVENT_BIT(EVENT_RESUME) |
			       EVENT_BIT(EVENT_LOST),
		.all_threads = true};
}

struct work_summary *unit_cutter_finish(struct unit_cutter *cutter,
					const struct timeline_totals *totals)
{
	struct work_summary *summary = core_table_finish(cutter->cores, totals->recorded_ns);
	g_ptr_array_unref(cutter->workers);
	g_array_unref(cutter->task_units);
	g_free(cutter);
	return summary;
}
