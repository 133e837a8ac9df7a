/*
 * Loops that only pass the time. Replayed as they were recorded, they would pin the run to its
 * recorded length, and no change could gain anything.
 */
#include "analysis/whatif/builder.h"

enum {
	/* Threads that end this soon after their process's main thread were ended with it. */
	EXIT_SLACK_NS = 2000000,
	LEAST_TURNS = 3,
	/* How many other steps one turn of a polling loop may have. */
	TURN_STEPS = 8,
};

/* A wait that timed out polled for a signal, unless it is the thread's only one there: a timer. */
static void drop_timeouts(struct model_thread *thread, uint32_t *waits)
{
	for (guint i = 0; i < thread->steps->len; i++) {
		const struct step *step = thread_step(thread, i);
		waits[step->channel] += step->kind == STEP_AWAIT || step->flags & STEP_TIMED_OUT;
	}
	for (guint i = 0; i < thread->steps->len; i++) {
		struct step *step = thread_step(thread, i);
		if (step->flags & STEP_TIMED_OUT && waits[step->channel] > 1)
			step->kind = STEP_NOTHING;
	}
	for (guint i = 0; i < thread->steps->len; i++)
		waits[thread_step(thread, i)->channel] = 0;
}

struct loop {
	guint first, last; /* steps */
	uint32_t turns;
	uint64_t period; /* the longest turn */
};

static bool is_pause(const struct step *step)
{
	return step->kind == STEP_PAUSE || step->kind == STEP_YIELD;
}

/* The pauses from one stack that come last before step `end`. A yield loop is its own turns. */
static struct loop loop_before(const struct model_thread *thread, guint end)
{
	struct loop loop = {0};
	for (guint i = end, others = 0; i-- && others <= TURN_STEPS;) {
		const struct step *step = thread_step(thread, i);
		if (!is_pause(step)) {
			others++;
			continue;
		}
		if (step->flags & STEP_DROPPED ||
		    (loop.turns && step->stack != thread_step(thread, loop.last)->stack))
			break;
		uint64_t before = i ? thread_step(thread, i - 1)->time : thread->start;
		loop.period = MAX(loop.period, step->time - before);
		loop.last = loop.turns ? loop.last : i;
		loop.first = i;
		loop.turns += step->kind == STEP_YIELD ? LEAST_TURNS : 1;
		others = 0;
	}
	return loop;
}

/* It slept in a loop for most of its life, and stopped at about the time that it was joined. */
static bool was_told_to_stop(const struct model_thread *thread, uint64_t join_begin)
{
	struct loop loop = loop_before(thread, thread->steps->len);
	if (loop.turns < 2)
		return false;
	const struct step *first = thread_step(thread, loop.first);
	uint64_t life = thread->end - thread->start;
	uint64_t looping = thread_step(thread, loop.last)->time - first->time + loop.period;
	uint64_t distance = MAX(thread->end, join_begin) - MIN(thread->end, join_begin);
	uint64_t slack = first->kind == STEP_YIELD ? EXIT_SLACK_NS : loop.period * 5 / 4;
	return looping >= life / 2 && distance <= MAX(slack, life / 50);
}

/* A loop of sleeps that ends as soon as the thread joined next is done was waiting for that. */
static void drop_polling(struct model_thread *thread, guint join, uint64_t other_end)
{
	struct loop loop = loop_before(thread, join);
	if (loop.turns < LEAST_TURNS)
		return;
	const struct step *last = thread_step(thread, loop.last);
	uint64_t period = last->kind == STEP_YIELD ? EXIT_SLACK_NS : loop.period;
	bool ended_first = other_end <= last->time + (last->kind == STEP_YIELD ? period : 0);
	if (!ended_first || other_end + 2 * period < last->time)
		return;
	for (guint i = loop.first; i <= loop.last; i++)
		if (is_pause(thread_step(thread, i)))
			thread_step(thread, i)->flags |= STEP_DROPPED;
}

static void examine_joins(struct model *model, struct model_thread *thread)
{
	for (guint i = 0; i < thread->steps->len; i++) {
		struct step *step = thread_step(thread, i);
		if (!(step->flags & STEP_JOIN))
			continue;
		struct model_thread *other =
			model_thread(model, model_channel(model, step->channel)->thread);
		/* `blocked` still holds the length of the join itself. */
		uint64_t begin = step->time - MIN(step->time, (uint64_t)step->blocked);
		if (was_told_to_stop(other, begin)) {
			other->background = true;
			step->kind = STEP_PAUSE;
		} else {
			drop_polling(thread, i, other->end);
		}
	}
}

static bool is_main(const struct model *model, const struct model_thread *thread)
{
	const struct definitions *definitions = trace_definitions(model->trace);
	return thread->tid == definitions_process(definitions, thread->process)->pid;
}

/* A thread that nobody joined, and that lived until its process exited, kept nobody waiting. */
static void find_bystanders(struct builder *builder)
{
	struct model *model = builder->model;
	g_autoptr(GHashTable) mains = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < model->threads->len; i++) {
		struct thread_draft *thread = builder_thread(builder, i);
		gpointer process = GUINT_TO_POINTER(thread->model->process);
		if (is_main(model, thread->model)) {
			g_hash_table_insert(mains, process, thread);
			model->interrupted |= i == 0 && thread->stuck;
			continue;
		}
		const struct thread_draft *main = g_hash_table_lookup(mains, process);
		if (main && !main->stuck && !thread->joined &&
		    thread->model->end >= main->model->end &&
		    thread->model->end <= main->model->end + EXIT_SLACK_NS)
			thread->model->background = true;
	}
}

void loops_find(struct builder *builder)
{
	struct model *model = builder->model;
	g_autofree uint32_t *waits = g_new0(uint32_t, model->channels->len);
	for (guint i = 0; i < model->threads->len; i++)
		drop_timeouts(model_thread(model, i), waits);
	for (guint i = 0; i < model->threads->len; i++)
		examine_joins(model, model_thread(model, i));
	find_bystanders(builder);
}
