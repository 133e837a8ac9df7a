/*
 * A loop of yields ends when some other thread stores to memory, which no event shows. But if just
 * one thread was working then, it was that one, and the loop is made to wait for it to get that
 * far.
 */
#include "analysis/whatif/builder.h"

enum {
	/* Work this close together cannot be told apart as the cause. */
	AMBIGUITY_NS = 50000,
	/* The search is loops times threads. Past this, the shortest loops are left out. */
	MOST_LOOKUPS = 1 << 20,
};

struct link {
	uint64_t time; /* in the thread that is waited for */
	struct step *loop;
};

static guint steps_before(const struct model_thread *thread, uint64_t time)
{
	guint low = 0, high = thread->steps->len;
	while (low < high) {
		guint middle = low + (high - low) / 2;
		if (thread_step(thread, middle)->time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The latest moment, up to `time`, at which the thread did anything but wait; or 0. */
static uint64_t last_work(const struct thread_draft *thread, uint64_t time)
{
	enum {
		STRETCHES_SEARCHED = 8
	};
	guint next = steps_before(thread->model, time);
	if (next && next < thread->model->steps->len &&
	    thread_step(thread->model, next)->kind == STEP_YIELD)
		time = thread_step(thread->model, next - 1)->time;
	const struct stretch *all =
		thread->stretches ? (const void *)thread->stretches->data : NULL;
	guint low = 0, high = all ? thread->stretches->len : 0;
	while (low < high) {
		guint middle = low + (high - low) / 2;
		if (all[middle].begin < time)
			low = middle + 1;
		else
			high = middle;
	}
	for (guint i = low; i-- && low - i <= STRETCHES_SEARCHED;)
		if (all[i].kind == STRETCH_WORK)
			return MIN(all[i].begin + all[i].length, MIN(time, thread->model->end));
	return 0;
}

static void find_cause(struct builder *builder, guint waiter, struct step *loop, GArray **links)
{
	uint64_t latest = 0, runner_up = 0;
	guint cause = 0;
	for (guint i = 0; i < builder->threads->len; i++) {
		uint64_t time = i == waiter ? 0 : last_work(builder_thread(builder, i), loop->time);
		runner_up = MAX(runner_up, MIN(time, latest));
		cause = time > latest ? i : cause;
		latest = MAX(latest, time);
	}
	if (latest > loop[-1].time &&
	    (runner_up <= loop[-1].time || runner_up + AMBIGUITY_NS < latest))
		builder_append(builder, &links[cause], &(struct link){latest, loop},
			       sizeof(struct link));
}

static bool is_long_loop(const struct model_thread *thread, guint index, uint64_t shortest)
{
	const struct step *step = thread_step(thread, index);
	return step->kind == STEP_YIELD && !(step->flags & STEP_DROPPED) &&
	       step->time - step[-1].time >= shortest;
}

static size_t count_loops(const struct model *model, uint64_t shortest)
{
	size_t count = 0;
	for (guint i = 0; i < model->threads->len; i++)
		for (guint j = 1; j < model_thread(model, i)->steps->len; j++)
			count += is_long_loop(model_thread(model, i), j, shortest);
	return count;
}

static int earliest_first(const void *a, const void *b)
{
	return compare_numbers(((const struct link *)a)->time, ((const struct link *)b)->time);
}

/* Returns the new channel. */
static uint32_t tie_loops(struct builder *builder, GArray *links)
{
	uint32_t channel = builder_add_channel(builder, 0, OBJECT_NONE);
	g_array_sort(links, earliest_first);
	for (guint i = 0; i < links->len; i++) {
		struct step *loop = g_array_index(links, struct link, i).loop;
		loop->channel = channel;
		loop->need = i + 1;
		loop->flags |= STEP_BRIEF;
	}
	return channel;
}

static void insert_signals(struct model_thread *thread, const GArray *links, uint32_t channel)
{
	GArray *merged = g_array_sized_new(false, false, sizeof(struct step),
					   thread->steps->len + links->len);
	guint copied = 0;
	for (guint i = 0; i < links->len; i++) {
		struct step signal = {.kind = STEP_SIGNAL,
				      .time = g_array_index(links, struct link, i).time,
				      .channel = channel};
		guint place = steps_before(thread, signal.time);
		g_array_append_vals(merged, thread_step(thread, copied), place - copied);
		g_array_append_val(merged, signal);
		copied = place;
	}
	g_array_append_vals(merged, thread_step(thread, copied), thread->steps->len - copied);
	g_array_unref(thread->steps);
	thread->steps = merged;
}

void yields_link(struct builder *builder)
{
	struct model *model = builder->model;
	guint threads = model->threads->len;
	uint64_t shortest = AMBIGUITY_NS;
	if (!builder->has_yield_loops)
		return;
	while (shortest < UINT64_MAX / 4 && count_loops(model, shortest) * threads > MOST_LOOKUPS)
		shortest *= 4;
	g_autofree GArray **links = g_new0(GArray *, threads);
	g_autofree uint32_t *channels = g_new0(uint32_t, threads);
	for (guint i = 0; i < threads; i++)
		for (guint j = 1; j < model_thread(model, i)->steps->len; j++)
			if (is_long_loop(model_thread(model, i), j, shortest))
				find_cause(builder, i, thread_step(model_thread(model, i), j),
					   links);
	/* All are tied before any steps move. */
	for (guint i = 0; i < threads; i++)
		channels[i] = links[i] ? tie_loops(builder, links[i]) : NO_CHANNEL;
	for (guint i = 0; i < threads; i++)
		if (links[i]) {
			model_channel(model, channels[i])->thread = i;
			insert_signals(model_thread(model, i), links[i], channels[i]);
			g_array_unref(links[i]);
		}
}
