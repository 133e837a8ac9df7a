/*
 * Locks and queues that a program builds itself, out of yields, futexes or conditions. Their
 * objects are often made for one wait, so they are told by their call sites.
 *
 * An idle worker is woken by a thread that does something else. Threads that wake one another at
 * the very stack where they all wait are taking turns at something, and had work meanwhile.
 */
#include "analysis/findings/inquiry.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

enum {
	LEAST_TURNS = 20,
	/* A wait this few calls below a yield loop is where that loop gives up and sleeps. */
	FALLBACK_DEPTH = 8,
	CALLERS_NAMED = 2,
};

/* The waiting in one function. */
struct queue {
	const char *function;
	GArray *stacks;
	uint32_t futex;     /* as in evidence */
	uint32_t top_stack; /* the one with the most time */
	uint64_t top_ns, yield_ns, sleep_ns, sleeps;
	struct instance worst;
	bool many_threads;
	bool is_lock;
};

/* Where the locks of Rust, parking_lot and GLib sleep. Nobody is idle there, whoever wakes it. */
static bool is_futex_lock(const struct inquiry *inquiry, const struct evidence *evidence)
{
	static const char *const slow_paths[] = {"*::lock_contended", "*::read_contended",
						 "*::write_contended", "parking_lot::*::lock_*slow",
						 "g_mutex_lock*"};
	const struct stack *stack =
		definitions_stack(inquiry->definitions, (uint32_t)evidence->key);

	for (uint32_t i = 0; evidence->class == WAIT_FUTEX && i < MIN(stack->depth, FALLBACK_DEPTH);
	     i++) {
		const struct frame *frame =
			definitions_frame(inquiry->definitions, stack->frames[i]);
		for (size_t j = 0; j < G_N_ELEMENTS(slow_paths); j++)
			if (fnmatch(slow_paths[j], frame->function, FNM_NOESCAPE) == 0)
				return true;
	}
	return false;
}

static void queue_free(void *data)
{
	g_array_unref(((struct queue *)data)->stacks);
	g_free(data);
}

static struct queue *queue_at(const struct inquiry *inquiry, GPtrArray *queues,
			      const struct evidence *evidence)
{
	uint32_t stack = (uint32_t)evidence->key;
	const char *function = definitions_site(inquiry->definitions, stack)->function;
	for (guint i = 0; i < queues->len; i++) {
		struct queue *queue = queues->pdata[i];
		if (g_str_equal(queue->function, function) ||
		    (queue->yield_ns && evidence->class != WAIT_YIELD &&
		     stack_has_function(inquiry, stack, FALLBACK_DEPTH, queue->function)))
			return queue;
	}
	struct queue *queue = g_new0(struct queue, 1);
	queue->function = function;
	queue->stacks = g_array_new(false, false, sizeof(uint32_t));
	g_ptr_array_add(queues, queue);
	return queue;
}

static void add_waits(struct queue *queue, const struct evidence *evidence)
{
	uint32_t stack = (uint32_t)evidence->key;
	bool yields = evidence->class == WAIT_YIELD;
	queue->futex = !queue->stacks->len || queue->futex == evidence->futex ? evidence->futex : 0;
	queue->many_threads |= evidence->many_threads;
	g_array_append_val(queue->stacks, stack);
	/* The yield loop's function gave the queue its name, so its place is there too. */
	if (evidence->ns > queue->top_ns && (yields || !queue->yield_ns)) {
		queue->top_ns = evidence->ns;
		queue->top_stack = stack;
		queue->worst = evidence->worst;
	}
	*(yields ? &queue->yield_ns : &queue->sleep_ns) += evidence->ns;
	queue->sleeps += yields ? 0 : evidence->count;
}

static GHashTable *yield_loops(const struct inquiry *inquiry)
{
	GHashTable *loops = pair_table_new(g_free);
	for (guint i = 0; i < inquiry->model->threads->len; i++) {
		const struct model_thread *thread = model_thread(inquiry->model, i);
		for (guint j = 1; thread->selected && j < thread->steps->len; j++) {
			const struct step *step = thread_step(thread, j);
			if (step->kind == STEP_YIELD)
				evidence_add(loops, step->stack, WAIT_YIELD,
					     (struct instance){step[-1].time, step->time, i});
		}
	}
	return loops;
}

static GPtrArray *find_queues(const struct inquiry *inquiry)
{
	GPtrArray *queues = g_ptr_array_new_with_free_func(queue_free);
	g_autoptr(GHashTable) loops = yield_loops(inquiry);
	GHashTable *tables[] = {loops, inquiry->by_stack};
	for (size_t table = 0; table < G_N_ELEMENTS(tables); table++) {
		g_autoptr(GPtrArray) all = evidence_by_time(tables[table]);
		for (guint i = 0; i < MIN(all->len, 64); i++) {
			const struct evidence *evidence = all->pdata[i];
			bool is_lock = is_futex_lock(inquiry, evidence);
			bool takes_turns = evidence->count >= LEAST_TURNS &&
					   evidence->mutual_ns >= evidence->ns / 4 * 3;
			if (evidence->class != WAIT_YIELD && !is_lock && !takes_turns)
				continue;
			struct queue *queue = queue_at(inquiry, queues, evidence);
			add_waits(queue, evidence);
			queue->is_lock |= is_lock;
		}
	}
	return queues;
}

static void say_place(GString *text, const struct inquiry *inquiry, uint32_t id)
{
	const struct frame *site = definitions_site(inquiry->definitions, id);
	const struct stack *stack = definitions_stack(inquiry->definitions, id);
	say_frame(text, site);
	bool past_site = false;
	for (uint32_t i = 0, named = 0; i < stack->depth && named < CALLERS_NAMED; i++) {
		const struct frame *frame =
			definitions_frame(inquiry->definitions, stack->frames[i]);
		if (past_site && strstr(frame->module, "/libc.so"))
			break;
		if (past_site && !frame_is_wrapper(frame))
			g_string_append_printf(text, "%s %s", named++ ? " in" : ", called from",
					       frame->function);
		past_site |= frame == site;
	}
}

static GString *opening(const struct inquiry *inquiry, const struct queue *queue)
{
	if (!queue->is_lock)
		return g_string_new(queue->sleep_ns ? "Threads queue behind one another in "
						    : "Threads wait by yielding in ");
	const struct object *futex = definitions_object(inquiry->definitions, queue->futex);
	GString *text = g_string_new(NULL);
	g_string_printf(text, "Threads wait for %s in ",
			queue->futex && futex->naming == NAMED_BY_VARIABLE ? futex->name
									   : "a lock");
	return text;
}

static void say_waiting(GString *text, const struct queue *queue)
{
	g_string_append(text, ": ");
	if (queue->yield_ns) {
		say_duration(text, queue->yield_ns);
		g_string_append(text, " in a loop of yields");
	}
	if (queue->sleep_ns) {
		g_autofree char *count = format_count(queue->sleeps);
		g_string_append(text, queue->yield_ns ? ", and " : "");
		say_duration(text, queue->sleep_ns);
		g_string_append_printf(text, " asleep in %s waits", count);
	}
	g_string_append_c(text, '.');
}

static double gain_without(const struct inquiry *inquiry, const struct queue *queue)
{
	g_auto(Change)
		change = {.stack_count = definitions_limit(inquiry->definitions, DEFINITION_STACK)};
	change.skipped_stacks = g_new0(bool, change.stack_count + 1);
	for (guint i = 0; i < queue->stacks->len; i++)
		change.skipped_stacks[MIN(g_array_index(queue->stacks, uint32_t, i),
					  change.stack_count)] = true;
	change.skipped_stacks[0] = false;
	return inquiry_gain(inquiry, &change);
}

static void examine(struct inquiry *inquiry, const struct queue *queue)
{
	/* One thread that waits alone is in no queue: what it waits for would still take its time.
	 */
	double gain = queue->many_threads || queue->is_lock ? gain_without(inquiry, queue) : 0;
	bool burns_cpu = (double)queue->yield_ns >= inquiry->model->wall_ns / 10;
	if (gain < LEAST_SERIAL_GAIN && !burns_cpu && !inquiry->by_delay)
		return;
	struct finding *finding =
		inquiry_add(inquiry, queue->yield_ns ? FINDING_YIELD : FINDING_WAIT,
			    *queue->function ? queue->function : "unknown code", queue->top_stack,
			    queue->worst);
	GString *text = opening(inquiry, queue);
	say_place(text, inquiry, queue->top_stack);
	say_waiting(text, queue);
	if (gain >= LEAST_GAIN) {
		g_string_append(text, " At best, with no waiting there, the run would be ");
		say_gain(text, gain);
		g_string_append_c(text, '.');
		finding->predicted_speedup = gain;
		finding->whatif =
			queue->futex ? g_strdup_printf("--lock %u --remove", queue->futex) : NULL;
	} else if (burns_cpu) {
		g_string_append(text,
				" That keeps a core busy; a condition or a futex would free it.");
	}
	finding->text = g_string_free(text, false);
	finding->object = queue->futex;
	finding->delay_ns = queue->yield_ns + queue->sleep_ns;
}

static int longest_first(const void *a, const void *b)
{
	const struct queue *left = *(struct queue *const *)a, *right = *(struct queue *const *)b;
	return compare_numbers(right->yield_ns + right->sleep_ns, left->yield_ns + left->sleep_ns);
}

void find_turns(struct inquiry *inquiry)
{
	g_autoptr(GPtrArray) queues = find_queues(inquiry);
	g_ptr_array_sort(queues, longest_first);
	for (guint i = 0; i < MIN(queues->len, MOST_SUSPECTS); i++) {
		const struct queue *queue = queues->pdata[i];
		if (inquiry_delay_matters(inquiry, queue->yield_ns + queue->sleep_ns))
			examine(inquiry, queue);
	}
}
