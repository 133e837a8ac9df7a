#include "record/processes/process_table.h"

#include "base/secrets.h"
#include "record/host/machine.h"
#include "record/host/sockets.h"
#include "record/processes/channels.h"
#include "record/processes/objects.h"
#include "record/processes/stacks.h"

enum {
	UNTRACED_WARNINGS_MAX = 8,
	/* Children that nobody waits for would else be remembered for ever. */
	UNREAPED_MAX = 1 << 16,
	RECENT_SIZE = 256,
};

struct process_table {
	struct sink *sink;
	struct thread_listener listener;
	struct stack_table *stacks;
	struct object_table *objects;
	struct channel_table *channels;
	GHashTable *processes, *threads;            /* by pid and by tid */
	struct tracked_thread *recent[RECENT_SIZE]; /* the latest to start, by tid */
	GHashTable *unreaped;                       /* pid -> the id of its last thread */
	GHashTable *untraced;                       /* names */
	struct module_cache *modules;
	uint32_t last_process, last_thread;
	uint64_t end_time; /* of the thread that ended last */
};

static void clear_process(gpointer pointer)
{
	struct tracked_process *process = pointer;
	g_free((char *)process->definition.name);
	g_free(process->program);
	g_free((char *)process->definition.title);
	g_clear_pointer(&process->regions, g_hash_table_unref);
	g_hash_table_unref(process->handles);
	address_space_free(process->space);
	process_stacks_free(process->stacks);
	process_objects_free(process->objects);
}

static void release_process(gpointer process)
{
	g_rc_box_release_full(process, clear_process);
}

static void clear_thread(gpointer pointer)
{
	struct tracked_thread *thread = pointer;
	if (!thread->ended)
		g_queue_unlink(&thread->process->threads, &thread->link);
	g_clear_pointer(&thread->readings.counter_fds, g_array_unref);
	g_clear_pointer(&thread->kept_stacks, thread_stacks_free);
	release_process(thread->process);
}

void tracked_thread_release(struct tracked_thread *thread)
{
	g_rc_box_release_full(thread, clear_thread);
}

struct process_table *process_table_new(struct sink *sink, struct session *session,
					uint32_t stack_depth, struct thread_listener listener)
{
	struct process_table *table = g_new(struct process_table, 1);

	session->settings.may_query_sockets = sockets_may_be_queried();
	*table = (struct process_table){
		.sink = sink,
		.listener = listener,
		.stacks = stack_table_new(sink, session, stack_depth),
		.objects = object_table_new(sink),
		.channels = channel_table_new(sink, session->settings.may_query_sockets),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, release_process),
		.threads = g_hash_table_new_full(NULL, NULL, NULL,
						 (GDestroyNotify)tracked_thread_release),
		.unreaped = g_hash_table_new(NULL, NULL),
		.untraced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.modules = module_cache_new(),
	};
	return table;
}

void process_table_free(struct process_table *table)
{
	g_hash_table_unref(table->threads);
	g_hash_table_unref(table->processes);
	g_hash_table_unref(table->unreaped);
	g_hash_table_unref(table->untraced);
	stack_table_free(table->stacks);
	object_table_free(table->objects);
	channel_table_free(table->channels);
	module_cache_free(table->modules);
	g_free(table);
}

struct tracked_process *processes_find_process(const struct process_table *table, uint32_t pid)
{
	return g_hash_table_lookup(table->processes, GUINT_TO_POINTER(pid));
}

struct tracked_thread *processes_find_thread(const struct process_table *table, uint32_t tid)
{
	struct tracked_thread *recent = table->recent[tid % RECENT_SIZE];

	return G_LIKELY(recent && recent->tid == tid)
		       ? recent
		       : g_hash_table_lookup(table->threads, GUINT_TO_POINTER(tid));
}

GPtrArray *processes_threads(const struct process_table *table)
{
	GPtrArray *threads = g_ptr_array_new_with_free_func((GDestroyNotify)tracked_thread_release);
	GHashTableIter iterator;
	gpointer thread;

	g_hash_table_iter_init(&iterator, table->threads);
	while (g_hash_table_iter_next(&iterator, NULL, &thread))
		g_ptr_array_add(threads, g_rc_box_acquire(thread));
	return threads;
}

GList *processes_list(const struct process_table *table)
{
	return g_hash_table_get_values(table->processes);
}

uint64_t processes_end_time(const struct process_table *table)
{
	return g_hash_table_size(table->threads) || !table->end_time ? table->sink->time
								     : table->end_time;
}

struct channel_table *processes_channels(const struct process_table *table)
{
	return table->channels;
}

void processes_share_objects(struct process_table *table)
{
	objects_begin_sharing(table->objects, table->processes);
}

void processes_sweep_ids(struct process_table *table)
{
	g_autoptr(GList) processes = processes_list(table);

	objects_keep_ids(table->objects, processes);
	ids_take_back(table->sink->ids);
	ids_forget_in(table->sink->ids, DEFINITION_STRING, table->sink->strings);
	stacks_forget(table->stacks, processes);
	objects_forget(table->objects, processes);
	channels_forget(table->channels);
}

void processes_redefine_process(struct process_table *table, struct tracked_process *process,
				const char *name, bool traced)
{
	char *copy = g_strdup(name);
	g_free((char *)process->definition.name);
	process->definition.name = copy;
	process->definition.traced = traced;
	trace_writer_define_process(table->sink->writer, process->id, &process->definition);
}

static struct tracked_process *add_process(struct process_table *table, uint32_t pid,
					   uint32_t parent_id, struct address_space *space)
{
	struct tracked_process *process = g_rc_box_new0(struct tracked_process);

	*process = (struct tracked_process){
		.id = ++table->last_process,
		.definition = {.pid = pid, .parent = parent_id},
		.handles = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.space = space,
		.stacks = process_stacks_new(table->stacks),
		.objects = process_objects_new(table->objects),
	};
	g_hash_table_insert(table->processes, GUINT_TO_POINTER(pid), process);
	return process;
}

struct tracked_process *processes_fork(struct process_table *table, uint32_t pid,
				       struct tracked_process *parent)
{
	struct tracked_process *stale = processes_find_process(table, pid);

	if (stale == parent)
		parent = NULL;
	if (stale)
		processes_end_process(table, stale);
	struct tracked_process *child =
		add_process(table, pid, parent ? parent->id : 0,
			    parent ? address_space_fork(parent->space, (pid_t)pid)
				   : address_space_new(table->modules, (pid_t)pid));
	processes_redefine_process(table, child, parent ? parent->definition.name : "",
				   !parent || parent->definition.traced);
	if (parent) {
		child->unloads = parent->unloads;
		child->program = g_strdup(parent->program);
		process_objects_inherit(child->objects, parent->objects);
	}
	return child;
}

static void warn_untraced(struct process_table *table, const char *name, const char *program)
{
	GHashTable *untraced = table->untraced;

	if (g_hash_table_size(untraced) >= UNTRACED_WARNINGS_MAX ||
	    !g_hash_table_add(untraced, g_strdup(name)))
		return;
	g_autofree char *reason = program ? machine_inspect_program(program) : NULL;
	if (reason)
		run_warn(table->sink->run, "%s", reason);
	else
		run_warn(table->sink->run,
			 "%s ran without libweft.so, so its locks and waits were not observed. "
			 "Keep LD_PRELOAD and " SESSION_VARIABLE
			 " in its environment, and the library readable to it.",
			 name);
}

static void warn_if_untraced(struct process_table *table, const struct tracked_process *process)
{
	if (table->sink->run->is_attached)
		return;
	if (!process->definition.traced) {
		warn_untraced(table, process->definition.name, process->program);
	} else if (process->exec_pending) {
		g_autofree char *name = g_strdup_printf("A program that %s started with exec",
							process->definition.name);
		warn_untraced(table, name, NULL);
	}
}

void processes_warn_of_untraced(struct process_table *table)
{
	g_autoptr(GList) processes = processes_list(table);
	for (GList *item = processes; item; item = item->next)
		warn_if_untraced(table, item->data);
}

void processes_end_process(struct process_table *table, struct tracked_process *process)
{
	gpointer pid = GUINT_TO_POINTER(process->definition.pid);

	if (process->ended)
		return;
	process->ended = true;
	/* The first thread last: it is the one that the parent's wait follows. */
	while (process->threads.tail)
		processes_end_thread(table, process->threads.tail->data);
	warn_if_untraced(table, process);
	if (g_hash_table_size(table->unreaped) >= UNREAPED_MAX)
		g_hash_table_remove_all(table->unreaped);
	if (!process->replaced)
		g_hash_table_insert(table->unreaped, pid, GUINT_TO_POINTER(process->last_thread));
	g_hash_table_remove(table->processes, pid);
}

void processes_warn_if_unknown(struct process_table *table, const struct tracked_process *parent,
			       uint32_t pid)
{
	if (g_hash_table_contains(table->unreaped, GUINT_TO_POINTER(pid)))
		return;
	g_autofree char *name = g_strdup_printf("A child of %s", parent->definition.name);
	warn_untraced(table, name, NULL);
}

uint32_t processes_reap(struct process_table *table, uint32_t pid)
{
	uint32_t thread =
		GPOINTER_TO_UINT(g_hash_table_lookup(table->unreaped, GUINT_TO_POINTER(pid)));
	/* It stays known, since WNOWAIT lets a parent wait twice. */
	g_hash_table_insert(table->unreaped, GUINT_TO_POINTER(pid), NULL);
	return thread;
}

static struct tracked_thread *add_thread(struct process_table *table,
					 struct tracked_process *process, uint32_t tid,
					 struct event start, bool is_newborn)
{
	struct tracked_thread *stale = processes_find_thread(table, tid);
	struct tracked_thread *thread = g_rc_box_new0(struct tracked_thread);

	*thread = (struct tracked_thread){
		.id = ++table->last_thread,
		.tid = tid,
		.process = g_rc_box_acquire(process),
		.link.data = thread,
		.has_run_since_poll = true,
	};
	for (size_t i = 0; i < USAGE_VALUE_COUNT; i++)
		thread->readings.base[i] = is_newborn ? 0 : USAGE_UNKNOWN;
	thread->readings.counter_base[0] = is_newborn ? 0 : USAGE_UNKNOWN;
	g_queue_push_tail_link(&process->threads, &thread->link);
	if (stale)
		processes_end_thread(table, stale);
	g_hash_table_insert(table->threads, GUINT_TO_POINTER(tid), thread);
	table->recent[tid % RECENT_SIZE] = thread;
	table->sink->tallies.threads++;

	start.kind = EVENT_THREAD_START;
	start.thread = thread->id;
	start.object = process->id;
	start.value = tid;
	sink_emit(table->sink, &start);
	if (!is_newborn)
		table->listener.adopted(table->listener.context, thread);
	return thread;
}

static void set_name(struct process_table *table, struct tracked_thread *thread, uint32_t name)
{
	if (name == thread->name)
		return;
	thread->name = name;
	sink_emit(table->sink,
		  &(struct event){.kind = EVENT_THREAD_NAME, .thread = thread->id, .object = name});
}

void processes_name_thread(struct process_table *table, struct tracked_thread *thread,
			   const char *given)
{
	/* A process's title, which may hold a password, becomes the name of its first thread. */
	bool is_title = thread->tid == thread->process->definition.pid && strpbrk(given, ":=") &&
			table->sink->run->arguments != ARGUMENTS_ALL;
	g_autofree char *valid = is_title ? g_utf8_make_valid(given, -1) : NULL;
	g_autofree char *masked = is_title ? secrets_mask_within(valid) : NULL;
	const char *name = masked ?: given;

	set_name(table, thread, sink_intern_string(table->sink, name));
	if (!*thread->process->definition.name)
		processes_redefine_process(table, thread->process, name,
					   thread->process->definition.traced);
}

struct tracked_thread *processes_start_thread(struct process_table *table,
					      struct tracked_process *process, uint32_t tid,
					      struct tracked_thread *creator, bool is_newborn)
{
	struct event start = {0};
	uint64_t since_call;

	if (creator && (creator->ended || creator->tid == tid))
		creator = NULL;
	if (creator)
		start.other = creator->id;
	if (creator && creator->creating.is_pending) {
		creator->creating.is_pending = false;
		since_call = table->sink->time - creator->creating.time;
		start.stack = creator->creating.entry_stack;
		start.values = &since_call;
		start.value_count = 1;
	}
	uint32_t name = creator ? creator->name : 0;
	struct tracked_thread *thread = add_thread(table, process, tid, start, is_newborn);
	set_name(table, thread, name);
	return thread;
}

struct tracked_thread *processes_exec(struct process_table *table, uint32_t pid, const char *name)
{
	struct tracked_process *old = processes_find_process(table, pid);
	uint32_t old_id = 0, old_thread = 0;

	if (old) {
		g_rc_box_acquire(old);
		old->replaced = true;
		old->exec_pending = false;
		processes_end_process(table, old);
		old_id = old->id;
		old_thread = old->last_thread;
		release_process(old);
	}
	struct tracked_process *process =
		add_process(table, pid, old_id, address_space_new(table->modules, (pid_t)pid));
	processes_redefine_process(table, process, name, false);
	struct tracked_thread *thread =
		add_thread(table, process, pid, (struct event){.other = old_thread}, false);
	if (*name)
		processes_name_thread(table, thread, name);
	return thread;
}

void processes_end_thread(struct process_table *table, struct tracked_thread *thread)
{
	struct tracked_process *process = thread->process;

	if (thread->ended)
		return;
	table->listener.ending(table->listener.context, thread);
	sink_emit(table->sink, &(struct event){.kind = EVENT_THREAD_END, .thread = thread->id});
	thread->ended = true;
	table->end_time = table->sink->time;
	process->last_thread = thread->id;
	g_queue_unlink(&process->threads, &thread->link);
	table->recent[thread->tid % RECENT_SIZE] = NULL;
	g_hash_table_remove(table->threads, GUINT_TO_POINTER(thread->tid));
}

void processes_set_handle(struct tracked_thread *thread, uint64_t handle)
{
	struct thread_handle *entry = g_new(struct thread_handle, 1);
	*entry = (struct thread_handle){thread->id, thread->tid};
	g_hash_table_insert(thread->process->handles, (gpointer)handle, entry);
}

struct thread_handle processes_find_handle(const struct tracked_process *process, uint64_t handle)
{
	const struct thread_handle *entry = g_hash_table_lookup(process->handles, (gpointer)handle);
	return entry ? *entry : (struct thread_handle){0};
}

struct tracked_thread *processes_thread_of_handle(const struct process_table *table,
						  const struct tracked_process *process,
						  uint64_t handle)
{
	struct thread_handle known = processes_find_handle(process, handle);
	struct tracked_thread *thread = processes_find_thread(table, known.tid);
	return thread && thread->id == known.id ? thread : NULL;
}
