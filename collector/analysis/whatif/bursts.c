/* Gives each step the CPU time and the blocked time that its thread's spans show before it. */
#include "analysis/whatif/builder.h"

/* False for time that a replay makes anew: waiting for a core, or for weft. */
static bool kind_of_span(const struct span *span, enum stretch_kind *kind)
{
	if (span->state == STATE_PREEMPTED || span->wait_class == WAIT_WEFT)
		return false;
	bool running = span->state == STATE_RUNNING;
	switch (span->wait_class) {
	case WAIT_NONE:
	case WAIT_SLEEP:
	case WAIT_YIELD:
	case WAIT_IO:
		*kind = running ? STRETCH_WORK : STRETCH_BLOCKED;
		break;
	default:
		running &= call_info(span->call)->object_kind != OBJECT_SPINLOCK;
		*kind = running ? STRETCH_OVERHEAD : STRETCH_WAITING;
	}
	return true;
}

void bursts_note_span(struct builder *builder, const struct span *span)
{
	enum stretch_kind kind;
	if (span->thread->index >= builder->threads->len || !kind_of_span(span, &kind))
		return;
	uint64_t length = span->end - span->begin;
	if (span->state == STATE_RUNNING && span->cpu >= 0 && span->cpu < TRACE_MAX_CPUS)
		builder->cpu_ns[span->cpu] += length;
	GArray **stretches = &builder_thread(builder, span->thread->index)->stretches;
	struct stretch *last =
		*stretches ? &g_array_index(*stretches, struct stretch, (*stretches)->len - 1)
			   : NULL;
	if (last && last->kind == kind && last->begin + last->length == span->begin)
		last->length = (last->length + length) & STRETCH_LENGTH_MASK;
	else
		builder_append(builder, stretches,
			       &(struct stretch){.begin = span->begin,
						 .length = length & STRETCH_LENGTH_MASK,
						 .kind = kind & 3U},
			       sizeof(struct stretch));
}

/* Sums the stretches between two times by kind, and moves `next` past those that end there. */
static void sum_stretches(const GArray *stretches, guint *next, uint64_t from, uint64_t to,
			  uint64_t *sums)
{
	for (; stretches && *next < stretches->len; ++*next) {
		const struct stretch *stretch = &g_array_index(stretches, struct stretch, *next);
		uint64_t begin = MAX(stretch->begin, from), end = stretch->begin + stretch->length;
		if (begin < MIN(end, to))
			sums[stretch->kind] += MIN(end, to) - begin;
		if (end > to)
			return;
	}
}

static void measure_thread(struct model *model, struct thread_draft *draft)
{
	struct model_thread *thread = draft->model;
	uint64_t from = thread->start;
	guint next = 0;
	for (guint i = 0; i < thread->steps->len; i++) {
		struct step *step = thread_step(thread, i);
		uint64_t sums[STRETCH_KIND_COUNT] = {0};
		sum_stretches(draft->stretches, &next, from, step->time, sums);
		step->cpu = (float)sums[STRETCH_WORK];
		step->blocked = (float)sums[STRETCH_BLOCKED];
		step->overhead = (uint16_t)MIN(sums[STRETCH_OVERHEAD], UINT16_MAX);
		if (step->kind == STEP_PAUSE) {
			step->blocked += (float)sums[STRETCH_WAITING];
		} else if (step->kind == STEP_YIELD) {
			step->cpu = 0;
			step->blocked = step->need ? 0 : (float)(step->time - from);
		}
		if (step->flags & STEP_DROPPED)
			step->blocked = 0;
		thread->cpu += step->cpu;
		if (!thread->background)
			*(step->kind == STEP_YIELD ? &model->yield_ns : &model->paused_ns) +=
				step->blocked;
		from = step->time;
	}
}

static void place_samples(struct model_thread *thread)
{
	guint step = 0, kept = 0;
	for (guint i = 0; i < thread->samples->len; i++) {
		struct model_sample sample = g_array_index(thread->samples, struct model_sample, i);
		while (step + 1 < thread->steps->len &&
		       thread_step(thread, step)->time < sample.time)
			step++;
		sample.step = step;
		if (thread_step(thread, step)->kind != STEP_YIELD)
			g_array_index(thread->samples, struct model_sample, kept++) = sample;
	}
	g_array_set_size(thread->samples, kept);
}

void bursts_measure(struct builder *builder)
{
	for (guint i = 0; i < builder->threads->len; i++) {
		struct thread_draft *thread = builder_thread(builder, i);
		builder->model->step_count += thread->model->steps->len;
		measure_thread(builder->model, thread);
		g_clear_pointer(&thread->stretches, g_array_unref);
		if (thread->model->samples)
			place_samples(thread->model);
	}
}
