/* Observes a replay, and makes the model of it. */
#include "analysis/whatif/builder.h"

#include <stdlib.h>

enum {
	THREAD_BYTES = 640,
	/* One wait in this many steps lets the model grow to its second bound. */
	BUSY_STEPS_PER_WAIT = 16,
	/* Measured on a virtual machine; used where no wake in the trace found a core idle. */
	USUAL_WAKE_NS = 40000,
};

void builder_append(struct builder *builder, GArray **array, const void *item, size_t size)
{
	if (!*array)
		*array = g_array_new(false, false, (guint)size);
	g_array_append_vals(*array, item, 1);
	builder->bytes += size;
}

void builder_add(struct builder *builder, struct thread_draft *thread, struct step step)
{
	if (thread->pending_count)
		sections_flush(builder, thread);
	const struct step *last = last_step(thread);
	step.time = MAX(step.time, last ? last->time : thread->model->start);
	builder_append(builder, &thread->model->steps, &step, sizeof(step));
}

uint32_t builder_add_channel(struct builder *builder, uint32_t object, enum object_kind kind)
{
	struct channel channel = {
		.object = object, .kind = kind, .units = object_kind_is_lock(kind)};
	builder_append(builder, &builder->model->channels, &channel, sizeof(channel));
	builder_append(builder, &builder->channels, &(struct channel_draft){0},
		       sizeof(struct channel_draft));
	return builder->channels->len - 1;
}

uint32_t builder_channel_of(struct builder *builder, uint32_t object)
{
	if (!object || object >= builder->object_limit)
		return NO_CHANNEL;
	struct object_use *use = &builder->objects[object];
	if (!use->channel) {
		const struct definitions *definitions = trace_definitions(builder->model->trace);
		use->channel = builder_add_channel(builder, object,
						   definitions_object(definitions, object)->kind);
	}
	return use->channel;
}

/* The call that made a thread shows only when that starts, and its maker may have moved on. */
static void link_creation(struct builder *builder, uint32_t creator_index,
			  struct thread_draft *child, uint64_t time)
{
	struct thread_draft *creator = builder_thread(builder, creator_index);
	struct step step = {.kind = STEP_SIGNAL,
			    .time = MAX(time, creator->model->start),
			    .channel = child->model->channel};
	if (creator->ended)
		step.time = MIN(step.time, creator->model->end);
	sections_flush(builder, creator);
	guint place = creator->model->steps->len;
	while (place && thread_step(creator->model, place - 1)->time > step.time)
		place--;
	g_array_insert_val(creator->model->steps, place, step);
	child->model->delay = 0;
	builder_add(builder, child,
		    (struct step){.kind = STEP_AWAIT,
				  .channel = child->model->channel,
				  .need = ++child->signals});
}

struct thread_draft *builder_thread_of_id(const struct builder *builder, uint32_t id)
{
	gpointer found = g_hash_table_lookup(builder->thread_of_id, GUINT_TO_POINTER(id));
	return found ? builder_thread(builder, GPOINTER_TO_UINT(found) - 1) : NULL;
}

static void on_thread_start(void *context, const struct timeline_thread *thread,
			    G_GNUC_UNUSED const struct timeline_thread *creator)
{
	struct builder *builder = context;
	struct model *model = builder->model;
	if (model->cut)
		return;
	struct model_thread added = {
		.process = thread->process,
		.tid = thread->tid,
		.entry_stack = thread->entry_stack,
		.channel = builder_add_channel(builder, 0, OBJECT_NONE),
		.start = thread->start,
		.steps = g_array_new(false, false, sizeof(struct step)),
	};
	if (model->threads->len)
		added.delay = (double)(thread->start - model_thread(model, 0)->start);
	model_channel(model, added.channel)->thread = model->threads->len;
	g_array_append_val(model->threads, added);
	g_array_set_size(builder->threads, model->threads->len);
	builder->bytes += THREAD_BYTES;
	builder->active++;
	g_hash_table_insert(builder->thread_of_id, GUINT_TO_POINTER(thread->id),
			    GUINT_TO_POINTER(thread->index + 1));
	if (thread->creator_index < thread->index)
		link_creation(builder, thread->creator_index,
			      builder_thread(builder, thread->index), thread->created_at);
}

static void end_thread(struct builder *builder, struct thread_draft *thread, uint64_t time)
{
	sections_drop_all(builder, thread, time);
	g_clear_pointer(&thread->held, g_free);
	builder_add(builder, thread,
		    (struct step){
			    .kind = STEP_SIGNAL, .time = time, .channel = thread->model->channel});
	thread->signals++;
	thread->model->end = time;
	thread->ended = true;
	builder->active -= !thread->waiting;
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	struct builder *builder = context;
	if (thread->index >= builder->threads->len)
		return;
	struct thread_draft *draft = builder_thread(builder, thread->index);
	builder->model->running_ns += thread->state_ns[STATE_RUNNING];
	if (thread->states_estimated)
		builder->model->unplaced_ns += thread->state_ns[STATE_PREEMPTED];
	draft->model->selected = thread->selected;
	if (draft->ended)
		return;
	draft->stuck |= !thread->exited;
	end_thread(builder, draft, thread->end);
}

static void cut_if_full(struct builder *builder)
{
	size_t steps = builder->bytes / sizeof(struct step);
	if (steps < builder->options.step_limit)
		return;
	if (steps < builder->options.busy_limit && builder->waits >= steps / BUSY_STEPS_PER_WAIT)
		return;
	builder->model->cut = true;
	for (guint i = 0; i < builder->threads->len; i++) {
		struct thread_draft *thread = builder_thread(builder, i);
		if (!thread->ended) {
			thread->stuck = true;
			end_thread(builder, thread, builder->now);
		}
	}
}

static uint32_t object_waited_for(struct builder *builder, const struct thread_draft *thread)
{
	for (uint32_t i = 0; i < thread->held_count; i++) {
		uint32_t object = thread->held[i].object;
		if (builder_channel(builder, builder->objects[object].channel)->waiters)
			return object;
	}
	if (builder_channel(builder, builder->barrier)->waiters)
		return model_channel(builder->model, builder->barrier)->object;
	/* Those who queue for it at other times may just be off their cores. */
	for (uint32_t i = 0; i < thread->held_count; i++) {
		uint32_t object = thread->held[i].object;
		if (builder_channel(builder, builder->objects[object].channel)->waiting_since)
			return object;
	}
	return 0;
}

static void note_sample(struct builder *builder, struct thread_draft *thread,
			const struct event *event)
{
	/* The CPU time of an I/O call is work; that of any other wait is not. */
	if (thread->waiting_on)
		return;
	struct model_sample sample = {.time = event->time,
				      .stack = event->stack,
				      .active = builder->active + builder->queued + thread->waiting,
				      .object = object_waited_for(builder, thread)};
	builder_append(builder, &thread->model->samples, &sample, sizeof(sample));
}

static void note_region(struct builder *builder, struct thread_draft *thread,
			const struct event *event)
{
	if (event->kind == EVENT_REGION_END) {
		if (thread->marked_depth && thread->marked_depth == thread->region_depth) {
			thread->marked_depth = 0;
			builder_add(builder, thread,
				    (struct step){.kind = STEP_LEAVE, .time = event->time});
		}
		thread->region_depth -= thread->region_depth > 0;
		return;
	}
	thread->region_depth++;
	const char *name =
		definitions_string(trace_definitions(builder->model->trace), event->object);
	g_hash_table_add(builder->model->regions, (gpointer)name);
	if (thread->marked_depth || !g_str_equal(name, builder->options.region))
		return;
	thread->marked_depth = thread->region_depth;
	builder_add(builder, thread, (struct step){.kind = STEP_ENTER, .time = event->time});
}

/* Nothing that was open before a gap in a thread's events can be trusted to end. */
static void note_gap(struct builder *builder, struct thread_draft *thread, uint64_t time)
{
	sections_drop_all(builder, thread, time);
	if (thread->marked_depth)
		builder_add(builder, thread, (struct step){.kind = STEP_LEAVE, .time = time});
	thread->marked_depth = thread->region_depth = 0;
}

static void note_event(struct builder *builder, struct thread_draft *thread,
		       const struct event *event)
{
	switch (event->kind) {
	case EVENT_WAIT_BEGIN:
		edges_wait_begin(builder, thread, event);
		break;
	case EVENT_WAIT_END:
		edges_wait_end(builder, thread);
		edges_join(builder, thread, event);
		break;
	case EVENT_CALL:
		edges_call(builder, thread, event);
		break;
	case EVENT_SAMPLE:
		note_sample(builder, thread, event);
		break;
	case EVENT_REGION_BEGIN:
	case EVENT_REGION_END:
		if (builder->options.region)
			note_region(builder, thread, event);
		break;
	case EVENT_TASK_BEGIN:
	case EVENT_TASK_END:
	case EVENT_TASK_DEPENDS:
		edges_task(builder, thread, event);
		break;
	case EVENT_LOST:
	case EVENT_PAUSE:
		note_gap(builder, thread, event->time);
		break;
	default:
		break;
	}
}

static void on_event(void *context, const struct timeline_thread *thread, G_GNUC_UNUSED int cpu,
		     const struct event *event)
{
	struct builder *builder = context;
	if (builder->model->cut || !thread || builder_thread(builder, thread->index)->ended)
		return;
	builder->now = event->time;
	if (event->kind == EVENT_ACQUIRE)
		sections_acquire(builder, thread->index, event);
	else if (event->kind == EVENT_RELEASE)
		sections_release(builder, thread->index, event);
	else if (event->kind == EVENT_COUNT)
		sections_count(builder, thread->index, event);
	else
		note_event(builder, builder_thread(builder, thread->index), event);
	cut_if_full(builder);
}

static void on_wait(void *context, const struct wait *wait)
{
	struct builder *builder = context;
	if (builder->options.on_wait)
		builder->options.on_wait(builder->options.context, wait);
	if (!builder->model->cut)
		edges_wait(builder, builder_thread(builder, wait->thread->index), wait);
}

static void on_span(void *context, const struct span *span)
{
	struct builder *builder = context;
	if (!builder->model->cut || span->begin < builder->now)
		bursts_note_span(builder, span);
}

struct timeline_observer builder_observer(struct builder *builder)
{
	return (struct timeline_observer){
		.context = builder,
		.thread_start = on_thread_start,
		.thread_end = on_thread_end,
		.event = on_event,
		.span = on_span,
		.wait = on_wait,
		.event_kinds = ~(EVENT_BIT(EVENT_SWITCH_IN) | EVENT_BIT(EVENT_SWITCH_OUT)),
		.all_threads = true};
}

struct builder *builder_new(struct trace *trace, const struct model_options *options)
{
	struct builder *builder = g_new0(struct builder, 1);
	struct model *model = builder->model = g_new0(struct model, 1);
	model->trace = trace;
	model->threads = g_array_new(false, false, sizeof(struct model_thread));
	model->regions = g_hash_table_new(g_str_hash, g_str_equal);
	const GArray *hosts = trace_run(trace)->hosts;
	for (guint i = 0; i < hosts->len; i++) {
		const struct run_host *host = &g_array_index(hosts, struct run_host, i);
		double cores = MAX(host->usable_cpus, 1);
		model->cores += host->cpu_quota > 0 ? MIN(host->cpu_quota, cores) : cores;
	}
	model->cores = model->cores >= 0.001 ? model->cores : 1;

	builder->options = *options;
	builder->threads = g_array_new(false, true, sizeof(struct thread_draft));
	builder->object_limit = definitions_limit(trace_definitions(trace), DEFINITION_OBJECT);
	builder->objects = g_new0(struct object_use, builder->object_limit + 1);
	builder->thread_of_id = g_hash_table_new(NULL, NULL);
	builder->tasks = edges_task_table();
	builder->cpu_ns = g_new0(uint64_t, TRACE_MAX_CPUS);
	builder_add_channel(builder, 0, OBJECT_NONE);
	return builder;
}

static int compare_wakes(const void *a, const void *b)
{
	return compare_numbers(*(const uint32_t *)a, *(const uint32_t *)b);
}

static double median_wake(struct builder *builder)
{
	size_t count = MIN(builder->wake_count, (size_t)WAKE_SAMPLES_KEPT);
	if (!count)
		return USUAL_WAKE_NS;
	qsort(builder->wake_samples, count, sizeof(uint32_t), compare_wakes);
	size_t middle = (count - 1) / 2;
	return builder->wake_samples[middle];
}

/* A program that sets its own affinity has the cores that it ran on, not those it began with. */
static void follow_affinity(struct builder *builder)
{
	const GArray *hosts = trace_run(builder->model->trace)->hosts;
	if (!builder->set_affinity || hosts->len != 1)
		return;
	uint64_t busiest = 0;
	for (size_t cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
		busiest = MAX(busiest, builder->cpu_ns[cpu]);
	double used = 0, quota = g_array_index(hosts, struct run_host, 0).cpu_quota;
	for (size_t cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
		used += builder->cpu_ns[cpu] > busiest / 50;
	if (used > 0)
		builder->model->cores = quota >= 0.001 ? MIN(quota, used) : used;
}

static void measure_wall(struct builder *builder, const struct timeline_totals *totals)
{
	struct model *model = builder->model;
	uint64_t end = totals->from, gaps = totals->to - totals->from - totals->recorded_ns;
	for (guint i = 0; i < model->threads->len; i++)
		if (!model_thread(model, i)->background)
			end = MAX(end, model_thread(model, i)->end);
	uint64_t length = model->threads->len ? end - MIN(end, model_thread(model, 0)->start) : 0;
	model->wall_ns = (double)(length > gaps ? length - gaps : length);
	model->recorded_ns = totals->recorded_ns;
	model->lost_events = totals->lost_events + totals->lost_kernel_events;
}

static void free_array(GArray *array)
{
	if (array)
		g_array_unref(array);
}

struct model *builder_finish(struct builder *builder, const struct timeline_totals *totals)
{
	struct model *model = builder->model;
	model->wake_ns = median_wake(builder);
	follow_affinity(builder);
	sections_finish(builder);
	loops_find(builder);
	yields_link(builder);
	bursts_measure(builder);
	pools_even_out(model);
	gates_place(builder);
	measure_wall(builder, totals);

	for (guint i = 0; i < builder->channels->len; i++)
		free_array(builder_channel(builder, i)->signal_times);
	g_array_unref(builder->channels);
	g_array_unref(builder->threads);
	g_hash_table_unref(builder->thread_of_id);
	g_hash_table_unref(builder->tasks);
	g_free(builder->objects);
	g_free(builder->cpu_ns);
	g_free(builder);
	return model;
}

void model_free(struct model *model)
{
	if (!model)
		return;
	for (guint i = 0; i < model->threads->len; i++) {
		struct model_thread *thread = model_thread(model, i);
		g_array_unref(thread->steps);
		free_array(thread->samples);
		free_array(thread->tallies);
		g_free(thread->burst_kinds);
	}
	g_array_unref(model->threads);
	g_array_unref(model->channels);
	g_hash_table_unref(model->regions);
	g_free(model);
}
