#include "analysis/task_graph.h"

#include "base/numbers.h"

static guint task_hash(const void *key)
{
	const struct task *task = key;
	return pair_hash(&task->id) + task->process;
}

static gboolean task_equal(const void *left, const void *right)
{
	const struct task *a = left, *b = right;
	return a->id == b->id && a->process == b->process;
}

static void task_free(void *pointer)
{
	struct task *task = pointer;
	g_clear_pointer(&task->earlier, g_ptr_array_unref);
	g_free(task);
}

GHashTable *task_graph_new(void)
{
	return g_hash_table_new_full(task_hash, task_equal, task_free, NULL);
}

static struct task *task_of(GHashTable *graph, uint32_t process, int64_t id)
{
	struct task key = {
		.id = id, .process = process, .thread_index = NO_THREAD, .end = UINT64_MAX};
	struct task *task = g_hash_table_lookup(graph, &key);
	if (!task) {
		task = g_new(struct task, 1);
		*task = key;
		g_hash_table_add(graph, task);
	}
	return task;
}

void task_graph_declare(GHashTable *graph, uint32_t process, const struct event *event)
{
	if (!event->value_count || (int64_t)event->values[0] == event->value)
		return;
	struct task *task = task_of(graph, process, event->value);
	if (!task->earlier)
		task->earlier = g_ptr_array_new();
	g_ptr_array_add(task->earlier, task_of(graph, process, (int64_t)event->values[0]));
}

struct task *task_graph_begin(GHashTable *graph, const struct timeline_thread *thread,
			      const struct event *event)
{
	struct task *task = task_of(graph, thread->process, event->value);
	task->thread_index = thread->index;
	task->end = UINT64_MAX;
	return task;
}

GPtrArray *task_end(struct task *task, uint64_t time)
{
	task->end = time;
	return g_steal_pointer(&task->earlier);
}
