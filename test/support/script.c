#include "support/script.h"

#include "base/numbers.h"
#include "support/harness.h"
#include "trace/writer.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum {
	FIRST_TID = 1000,
	CORES = 4
};

/* Numbers for texts, from 1. */
struct names {
	GHashTable *numbers;
	GPtrArray *texts;
};

struct script {
	struct run *run;
	GPtrArray *events; /* the PAUSE and RESUME of a gap have no thread */
	struct names strings, frames, stacks, objects;
	GArray *object_entries, *processes;
	uint32_t thread_count;
};

static struct names names_new(void)
{
	return (struct names){g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new()};
}

static uint32_t names_add(struct names *names, const char *text)
{
	char *copy = g_strdup(text);
	g_ptr_array_add(names->texts, copy);
	g_hash_table_replace(names->numbers, copy, GUINT_TO_POINTER(names->texts->len));
	return names->texts->len;
}

static uint32_t names_find(const struct names *names, const char *text)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, text));
}

static uint32_t names_number(struct names *names, const char *text)
{
	if (!text)
		return 0;
	uint32_t number = names_find(names, text);
	return number ? number : names_add(names, text);
}

struct script *script_new(void)
{
	struct script *script = g_new(struct script, 1);
	*script = (struct script){
		.run = run_new(),
		.events = g_ptr_array_new(),
		.strings = names_new(),
		.frames = names_new(),
		.stacks = names_new(),
		.objects = names_new(),
		.object_entries = g_array_new(false, false, sizeof(struct object)),
		.processes = g_array_new(false, false, sizeof(struct process)),
	};
	struct run_host host = {.name = g_strdup("host"),
				.cpu_count = CORES,
				.usable_cpus = CORES,
				.has_switches = true,
				.has_samples = true};
	g_array_append_val(script->run->hosts, host);
	g_strfreev(script->run->command);
	script->run->command = g_strsplit("./scripted", " ", 0);
	script->run->sample_hz = 1000;
#define X(id, name, is_default, ...) script->run->groups |= is_default ? GROUP_BIT(GROUP_##id) : 0;
	EVENT_GROUPS(X)
#undef X
	return script;
}

struct run *script_run(struct script *script)
{
	return script->run;
}

struct run_host *script_host(struct script *script)
{
	return &g_array_index(script->run->hosts, struct run_host, 0);
}

void script_counter(struct script *script, const char *name)
{
	uint32_t first = 3 * script->run->counters->len;
	struct run_counter counter = {.name = g_strdup(name),
				      .source = COUNTER_READ,
				      .times_index = first,
				      .value_index = first + 2};
	g_array_append_val(script->run->counters, counter);
}

uint32_t script_string(struct script *script, const char *text)
{
	return names_number(&script->strings, text);
}

uint32_t script_stack(struct script *script, const char *stack)
{
	return names_number(&script->stacks, stack);
}

static uint32_t add_object(struct script *script, const char *name, enum object_kind kind,
			   enum object_naming naming)
{
	uint32_t id = names_add(&script->objects, name);
	struct object object = {.kind = kind,
				.naming = naming,
				.name = script->objects.texts->pdata[id - 1],
				.process = 1,
				.address = 0x1000 + 64 * (uint64_t)id};
	g_array_append_val(script->object_entries, object);
	return id;
}

uint32_t script_object(struct script *script, const char *name, enum object_kind kind)
{
	if (!name)
		return 0;
	uint32_t id = names_find(&script->objects, name);
	return id ? id : add_object(script, name, kind, NAMED_BY_VARIABLE);
}

uint32_t script_another_object(struct script *script, const char *name, enum object_kind kind)
{
	return add_object(script, name, kind, NAMED_BY_SITE);
}

static struct event *add_event(struct script *script, uint64_t time, enum event_kind kind)
{
	struct event *event = g_new(struct event, 1);
	*event = (struct event){.time = time, .kind = kind};
	g_ptr_array_add(script->events, event);
	return event;
}

struct event *script_event(struct actor *actor, uint64_t time, enum event_kind kind)
{
	struct event *event = add_event(actor->script, time, kind);
	event->thread = actor->id;
	if (kind == EVENT_SWITCH_IN || kind == EVENT_SWITCH_OUT || kind == EVENT_SAMPLE)
		event->other = actor->cpu;
	return event;
}

static struct actor *start_actor(struct script *script, uint64_t time, const char *name,
				 const struct actor *creator, uint32_t process)
{
	struct actor *actor = g_new(struct actor, 1);
	uint32_t index = script->thread_count++;
	*actor = (struct actor){.script = script,
				.id = index + 1,
				.tid = FIRST_TID + index,
				.process = process,
				.cpu = (int)(index % script_host(script)->cpu_count)};
	struct event *start = script_event(actor, time, EVENT_THREAD_START);
	actor->start = start;
	start->object = process;
	start->value = actor->tid;
	start->other = creator ? creator->id : 0;
	script_named(actor, time, EVENT_THREAD_NAME, name, 0);
	script_event(actor, time, EVENT_SWITCH_IN);
	return actor;
}

struct actor *script_process(struct script *script, uint64_t time, const char *name,
			     const struct actor *creator)
{
	struct process process = {.pid = FIRST_TID + script->thread_count,
				  .parent = creator ? creator->process : 0,
				  .name = g_strdup(name),
				  .traced = true};
	g_array_append_val(script->processes, process);
	return start_actor(script, time, name, creator, script->processes->len);
}

struct actor *script_thread(struct script *script, uint64_t time, const char *name,
			    const struct actor *creator)
{
	if (!script->processes->len)
		return script_process(script, time, name, creator);
	return start_actor(script, time, name, creator, creator ? creator->process : 1);
}

void script_exit(struct actor *actor, uint64_t time)
{
	script_event(actor, time, EVENT_THREAD_END);
}

struct event *script_value_array(struct actor *actor, uint64_t time, enum event_kind kind,
				 const uint64_t *values, size_t count)
{
	struct event *event = script_event(actor, time, kind);
	event->values = memcpy(g_new(uint64_t, count), values, count * sizeof *values);
	event->value_count = count;
	return event;
}

struct event *script_named(struct actor *actor, uint64_t time, enum event_kind kind,
			   const char *name, int64_t value)
{
	struct event *event = script_event(actor, time, kind);
	event->object = script_string(actor->script, name);
	event->value = value;
	return event;
}

struct event *script_call_event(struct actor *actor, uint64_t time, enum event_kind kind,
				enum call call, const char *object, const char *stack)
{
	struct event *event = script_event(actor, time, kind);
	event->call = call;
	event->object = script_object(actor->script, object, call_info(call)->object_kind);
	event->stack = script_stack(actor->script, stack);
	return event;
}

void script_blocked(struct actor *actor, uint64_t begin, uint64_t end)
{
	script_event(actor, begin, EVENT_SWITCH_OUT);
	script_event(actor, end, EVENT_SWITCH_IN);
}

void script_preempted(struct actor *actor, uint64_t begin, uint64_t end)
{
	script_event(actor, begin, EVENT_SWITCH_OUT)->flags = FLAG_PREEMPTED;
	script_event(actor, end, EVENT_SWITCH_IN);
}

struct event *script_call(struct actor *actor, uint64_t time, enum call call, const char *object,
			  const char *stack)
{
	return script_call_event(actor, time, EVENT_CALL, call, object, stack);
}

struct event *script_wait_ending(struct actor *actor, uint64_t begin, uint64_t end, enum call call,
				 const char *object, const char *stack, struct event **ending)
{
	struct event *first =
		script_call_event(actor, begin, EVENT_WAIT_BEGIN, call, object, stack);
	script_blocked(actor, begin, end);
	struct event *last = script_call_event(actor, end, EVENT_WAIT_END, call, object, NULL);
	if (ending)
		*ending = last;
	return first;
}

struct event *script_wait(struct actor *actor, uint64_t begin, uint64_t end, enum call call,
			  const char *object, const char *stack)
{
	return script_wait_ending(actor, begin, end, call, object, stack, NULL);
}

void script_sleep(struct actor *actor, uint64_t begin, uint64_t end, const char *stack)
{
	script_wait(actor, begin, end, CALL_nanosleep, NULL, stack)->value =
		end == SCRIPT_NEVER ? 0 : (int64_t)(end - begin);
}

void script_join(struct actor *actor, uint64_t begin, uint64_t end, const struct actor *other)
{
	struct event *ending;
	enum call call = other->process == actor->process ? CALL_pthread_join : CALL_waitpid;
	struct event *first = script_wait_ending(actor, begin, end, call, NULL, NULL, &ending);
	first->value_count = 1;
	first->values = memcpy(g_new(uint64_t, 1), &(uint64_t){other->tid}, sizeof(uint64_t));
	ending->other = other->id;
}

struct event *script_acquire(struct actor *actor, uint64_t time, const char *lock,
			     const char *stack)
{
	return script_call_event(actor, time, EVENT_ACQUIRE, CALL_pthread_mutex_lock, lock, stack);
}

struct event *script_release(struct actor *actor, uint64_t time, const char *lock,
			     const char *stack)
{
	return script_call_event(actor, time, EVENT_RELEASE, CALL_pthread_mutex_unlock, lock,
				 stack);
}

struct event *script_hold(struct actor *actor, uint64_t begin, uint64_t end, const char *lock,
			  const char *stack)
{
	struct event *acquire = script_acquire(actor, begin, lock, stack);
	script_release(actor, end, lock, NULL);
	return acquire;
}

struct event *script_lock_wait(struct actor *actor, uint64_t begin, uint64_t end, const char *lock,
			       const char *stack)
{
	struct event *first = script_wait(actor, begin, end, CALL_pthread_mutex_lock, lock, stack);
	script_acquire(actor, end, lock, stack)->flags = FLAG_WAITED;
	return first;
}

struct event *script_condition_wait(struct actor *actor, uint64_t begin, uint64_t end,
				    const char *condition, const char *mutex, const char *stack)
{
	script_release(actor, begin, mutex, NULL)->call = CALL_pthread_cond_wait;
	struct event *first =
		script_wait(actor, begin, end, CALL_pthread_cond_wait, condition, stack);
	first->other = script_object(actor->script, mutex, OBJECT_MUTEX);
	script_acquire(actor, end, mutex, stack)->call = CALL_pthread_cond_wait;
	return first;
}

void script_region(struct actor *actor, uint64_t begin, uint64_t end, const char *name)
{
	script_named(actor, begin, EVENT_REGION_BEGIN, name, 0);
	script_event(actor, end, EVENT_REGION_END);
}

void script_task(struct actor *actor, uint64_t begin, uint64_t end, int64_t id, const char *name)
{
	script_named(actor, begin, EVENT_TASK_BEGIN, name, id);
	script_event(actor, end, EVENT_TASK_END)->value = id;
}

void script_task_depends(struct actor *actor, uint64_t time, int64_t id, int64_t earlier)
{
	script_values(actor, time, EVENT_TASK_DEPENDS, earlier)->value = id;
}

void script_samples(struct actor *actor, uint64_t begin, uint64_t end, uint64_t period,
		    const char *stack)
{
	for (uint64_t time = begin + period; time <= end; time += period) {
		struct event *sample = script_event(actor, time, EVENT_SAMPLE);
		sample->stack = script_stack(actor->script, stack);
		sample->value = (int64_t)period;
	}
}

void script_gap(struct script *script, uint64_t begin, uint64_t end)
{
	add_event(script, begin, EVENT_PAUSE);
	if (end != SCRIPT_NEVER)
		add_event(script, end, EVENT_RESUME);
}

static void define_frame(struct trace_writer *writer, uint32_t id, const char *text)
{
	g_autofree char *function = g_strdup(text);
	struct frame frame = {.function = function,
			      .file = "",
			      .module = "/bin/scripted",
			      .address = 16 * (uint64_t)id};
	char *space = strrchr(function, ' ');
	char *colon = space ? strrchr(space, ':') : NULL;
	if (colon && g_ascii_isdigit(colon[1])) {
		*space = *colon = '\0';
		frame.file = space + 1;
		frame.line = strtoul(colon + 1, NULL, 10);
	}
	trace_writer_define_frame(writer, id, &frame);
}

static void define_stack(struct script *script, struct trace_writer *writer, uint32_t id,
			 const char *text)
{
	bool site_only = text[0] == '@';
	g_auto(GStrv) parts = g_strsplit(text + site_only, " < ", 0);
	uint32_t depth = g_strv_length(parts);
	g_autofree uint32_t *frames = g_new(uint32_t, depth);
	for (uint32_t i = 0; i < depth; i++)
		frames[i] = names_number(&script->frames, parts[i]);
	struct stack stack = {site_only ? STACK_SITE_ONLY : STACK_WHOLE, depth, frames};
	trace_writer_define_stack(writer, id, &stack);
}

static void define_all(struct script *script, struct trace_writer *writer)
{
	for (uint32_t i = 0; i < script->strings.texts->len; i++)
		trace_writer_define_string(writer, i + 1, script->strings.texts->pdata[i]);
	for (uint32_t i = 0; i < script->stacks.texts->len; i++)
		define_stack(script, writer, i + 1, script->stacks.texts->pdata[i]);
	for (uint32_t i = 0; i < script->frames.texts->len; i++)
		define_frame(writer, i + 1, script->frames.texts->pdata[i]);
	for (uint32_t i = 0; i < script->object_entries->len; i++)
		trace_writer_define_object(
			writer, i + 1, &g_array_index(script->object_entries, struct object, i));
	for (uint32_t i = 0; i < script->processes->len; i++)
		trace_writer_define_process(writer, i + 1,
					    &g_array_index(script->processes, struct process, i));
}

static int compare_times(const void *left, const void *right)
{
	const struct event *const *a = left, *const *b = right;
	return compare_numbers((*a)->time, (*b)->time);
}

static void write_event(struct script *script, struct trace_writer *writer,
			const struct event *event)
{
	bool is_switch = event->kind == EVENT_SWITCH_IN || event->kind == EVENT_SWITCH_OUT;
	if (!event->thread && (event->kind == EVENT_PAUSE || event->kind == EVENT_RESUME))
		trace_writer_set_paused(writer, event->time, event->kind == EVENT_PAUSE);
	else if (!is_switch || script_host(script)->has_switches)
		trace_writer_event(writer, event);
}

void script_write(struct script *script, uint64_t end, const char *path)
{
	GError *error = NULL;
	scratch();
	struct trace_writer *writer =
		trace_writer_new(path, &(struct trace_writer_options){0}, &error);
	cr_assert(writer, "%s", error->message);
	trace_writer_set_run(writer, script->run);
	define_all(script, writer);

	g_ptr_array_sort(script->events, compare_times); /* which is stable */
	for (uint32_t i = 0; i < script->events->len; i++) {
		const struct event *event = script->events->pdata[i];
		if (event->time <= end)
			write_event(script, writer, event);
	}
	struct trace_totals totals;
	cr_assert(trace_writer_finish(writer, end, &totals, &error), "%s", error->message);
}

struct trace *script_open(struct script *script, uint64_t end)
{
	GError *error = NULL;
	script_write(script, end, "script.weft");
	struct trace *trace = trace_open("script.weft", &error);
	cr_assert(trace, "%s", error->message);
	return trace;
}
