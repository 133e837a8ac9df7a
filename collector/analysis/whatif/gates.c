/*
 * A critical section that did not wait in the recording may have to in a replay: a consumer made
 * faster finds its queue empty. The trace does not hold the queue, so sections are gated by count.
 *
 * Let seen(k) be the signals that other threads had sent with a mutex before a thread's section k
 * on it, from 0, and r their ratio to its sections over the run. With d = min(seen(k) - rk),
 * section k needs floor(rk + d) of them. For a queue, r is 1, and d is 1 for the consumer and
 * about minus the capacity for the producer. The recorded order passes every gate.
 */
#include "analysis/whatif/builder.h"

#include <math.h>

/* One thread's dealings with one mutex. */
struct gate {
	uint32_t sections, signals; /* its own, over the run */
	uint32_t section, sent;     /* the same, so far */
	double ratio, offset, seen;
	bool waited;
	struct step *open; /* the acquisition that began the section it is in */
};

/* The mutex that a step counts towards, or NO_CHANNEL. */
static uint32_t mutex_of(const struct step *step)
{
	if (step->kind == STEP_SIGNAL)
		return step->need;
	return step->kind == STEP_ACQUIRE || step->kind == STEP_RELEASE ? step->channel
									: NO_CHANNEL;
}

/* Points each signal at its mutex, and lists each mutex's signals by time. */
static void collect_signals(struct builder *builder, struct model_thread *thread, GArray **times)
{
	for (guint i = 0; i < thread->steps->len; i++) {
		struct step *step = thread_step(thread, i);
		if (step->kind == STEP_ACQUIRE &&
		    !model_channel(builder->model, step->channel)->counted)
			step->need = 0;
		if (step->kind != STEP_SIGNAL)
			continue;
		uint32_t mutex = builder_channel(builder, step->channel)->mutex;
		step->need = mutex ? mutex : step->need;
		const struct channel *channel = model_channel(builder->model, step->need);
		if (channel->counted || channel->kind != OBJECT_MUTEX)
			step->need = NO_CHANNEL;
		else
			builder_append(builder, &times[step->need], &step->time,
				       sizeof(step->time));
	}
}

static bool begins_section(const struct step *step)
{
	return step->kind == STEP_ACQUIRE && !(step->flags & STEP_CONDITION);
}

static void count_step(struct gate *gate, struct step *step, G_GNUC_UNUSED const GArray *times)
{
	gate->sections += begins_section(step);
	gate->signals += step->kind == STEP_SIGNAL;
	gate->waited |= step->flags & STEP_CONDITION;
	gate->offset = INFINITY;
}

/* The signals of other threads until this step. Its own next ones may bear the same time. */
static uint32_t seen_at(const struct gate *gate, const struct step *step, const GArray *times)
{
	enum {
		MOST_TIES = 8
	};
	uint32_t own = gate->sent;
	/* Every thread ends with a signal that has no mutex. */
	for (const struct step *next = step + 1;
	     next <= step + MOST_TIES && next->time == step->time &&
	     (next->kind != STEP_SIGNAL || next->need);
	     next++)
		own += next->kind == STEP_SIGNAL && next->need == step->channel;
	return times_up_to(times, step->time) - own;
}

/* A section is measured where it last took the mutex, which is after its waits. */
static void fit_step(struct gate *gate, struct step *step, const GArray *times)
{
	gate->ratio = (double)(times->len - gate->signals) / MAX(gate->sections, 1);
	if (step->kind == STEP_SIGNAL) {
		gate->sent++;
	} else if (step->kind == STEP_ACQUIRE) {
		gate->section += begins_section(step);
		gate->seen = seen_at(gate, step, times);
	} else if (!(step->flags & STEP_CONDITION) && gate->section) {
		gate->offset = MIN(gate->offset, gate->seen - gate->ratio * (gate->section - 1));
	}
}

static void rewind_step(struct gate *gate, G_GNUC_UNUSED struct step *step,
			G_GNUC_UNUSED const GArray *times)
{
	gate->section = gate->sent = 0;
}

static void gate_step(struct gate *gate, struct step *step, const GArray *times)
{
	if (step->kind == STEP_SIGNAL) {
		gate->sent++;
	} else if (begins_section(step)) {
		/* The margin keeps a product that should be whole from falling just short. */
		double need = floor(gate->ratio * gate->section++ + gate->offset + 1e-6);
		gate->open = step;
		if (need > 0 && isfinite(need) && (gate->waited || gate->offset > 0))
			step->need = (uint32_t)MIN(need, seen_at(gate, step, times)) + gate->sent;
	} else if (step->flags & STEP_CONDITION && gate->open) {
		/* It waited, so it has a dependency of its own. */
		gate->open->need = 0;
	}
}

static void clear_step(struct gate *gate, G_GNUC_UNUSED struct step *step,
		       G_GNUC_UNUSED const GArray *times)
{
	*gate = (struct gate){0};
}

static void gate_thread(struct model_thread *thread, struct gate *gates, GArray **times)
{
	static void (*const passes[])(struct gate *, struct step *, const GArray *) = {
		count_step, fit_step, rewind_step, gate_step, clear_step};
	for (size_t pass = 0; pass < G_N_ELEMENTS(passes); pass++)
		for (guint i = 0; i < thread->steps->len; i++) {
			struct step *step = thread_step(thread, i);
			uint32_t mutex = mutex_of(step);
			if (times[mutex])
				passes[pass](&gates[mutex], step, times[mutex]);
		}
}

static int compare_times(const void *a, const void *b)
{
	return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

void gates_place(struct builder *builder)
{
	struct model *model = builder->model;
	g_autofree GArray **times = g_new0(GArray *, model->channels->len);
	g_autofree struct gate *gates = g_new0(struct gate, model->channels->len);
	bool any = false;
	for (guint i = 0; i < model->threads->len; i++)
		collect_signals(builder, model_thread(model, i), times);
	for (guint i = 0; i < model->channels->len; i++)
		if (times[i]) {
			g_array_sort(times[i], compare_times);
			any = true;
		}
	for (guint i = 0; any && i < model->threads->len; i++)
		gate_thread(model_thread(model, i), gates, times);
	for (guint i = 0; i < model->channels->len; i++)
		g_clear_pointer(&times[i], g_array_unref);
}
