/*
 * The innermost function of a set of samples is often a helper that all of the program uses, and
 * the outermost says nothing. The one to name is in many of the set and few of the others.
 */
#include "analysis/findings/inquiry.h"

/* A deeper function is the better answer if it scores at least this share of the best. */
#define NEARLY 0.9

struct suspect {
	const struct frame *frame;
	uint64_t picked, all;
	uint64_t depths;       /* from the outermost frame, summed over those picked */
	uint64_t frame_weight; /* of the heaviest stack, which `frame` is from */
	uint32_t stack;
};

struct stack_count {
	uint64_t picked, all;
	struct instance first;
};

static uint64_t count_samples(const struct inquiry *inquiry, sample_picker picks,
			      const void *context, struct stack_count *counts, uint32_t limit)
{
	uint64_t picked = 0, period = model_sample_period(inquiry->model);
	for (guint i = 0; i < inquiry->model->threads->len; i++) {
		const struct model_thread *thread = model_thread(inquiry->model, i);
		for (guint j = 0; thread->selected && j < sample_count(thread); j++) {
			const struct model_sample *sample = sample_at(thread, j);
			struct stack_count *count =
				&counts[sample->stack < limit ? sample->stack : 0];
			count->all++;
			if (!picks(sample, context))
				continue;
			picked++;
			if (!count->picked++)
				count->first = (struct instance){excess(sample->time, period),
								 sample->time, i};
			else if (count->first.thread_index == i &&
				 sample->time <= count->first.end + 4 * period)
				count->first.end = sample->time;
		}
	}
	return picked;
}

static void charge_stack(const struct inquiry *inquiry, GHashTable *suspects, uint32_t id,
			 const struct stack_count *count)
{
	const struct stack *stack = definitions_stack(inquiry->definitions, id);
	g_autoptr(GHashTable) charged = g_hash_table_new(NULL, NULL);
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame =
			definitions_frame(inquiry->definitions, stack->frames[i]);
		struct suspect *suspect = g_hash_table_lookup(suspects, frame->function);
		if (!suspect) {
			suspect = g_new0(struct suspect, 1);
			g_hash_table_insert(suspects, (gpointer)frame->function, suspect);
		}
		if (!g_hash_table_add(charged, suspect))
			continue;
		suspect->picked += count->picked;
		suspect->all += count->all;
		suspect->depths += count->picked * (stack->depth - i);
		if (count->picked > suspect->frame_weight) {
			suspect->frame_weight = count->picked;
			suspect->frame = frame;
			suspect->stack = id;
		}
	}
}

static double score(const struct suspect *suspect)
{
	return (double)suspect->picked * (double)suspect->picked / (double)suspect->all;
}

/* The program's own code goes before the system's libraries, which the user cannot fix. */
static bool is_better(const struct suspect *a, const struct suspect *b)
{
	if (frame_is_system(a->frame) != frame_is_system(b->frame))
		return frame_is_system(b->frame);
	double depth_a = (double)a->depths / (double)a->picked;
	double depth_b = (double)b->depths / (double)b->picked;
	return depth_a != depth_b ? depth_a > depth_b : a->stack < b->stack;
}

static const struct suspect *best_suspect(GHashTable *suspects)
{
	g_autoptr(GList) all = g_hash_table_get_values(suspects);
	double top = 0;
	for (GList *link = all; link; link = link->next)
		top = MAX(top, score(link->data));
	const struct suspect *best = NULL;
	for (GList *link = all; link; link = link->next) {
		const struct suspect *suspect = link->data;
		if (suspect->picked && *suspect->frame->function &&
		    score(suspect) >= NEARLY * top && (!best || is_better(suspect, best)))
			best = suspect;
	}
	return best;
}

static uint64_t picked_in(const struct inquiry *inquiry, uint32_t index, const char *function,
			  sample_picker picks, const void *context)
{
	const struct model_thread *thread = model_thread(inquiry->model, index);
	uint64_t count = 0;
	for (guint i = 0; i < sample_count(thread); i++)
		count += picks(sample_at(thread, i), context) &&
			 stack_has_function(inquiry, sample_at(thread, i)->stack, UINT32_MAX,
					    function);
	return count;
}

struct culprit culprit_among(const struct inquiry *inquiry, sample_picker picks,
			     const void *context)
{
	uint32_t limit = definitions_limit(inquiry->definitions, DEFINITION_STACK);
	g_autofree struct stack_count *counts = g_new0(struct stack_count, limit + 1);
	uint64_t picked = count_samples(inquiry, picks, context, counts, limit);
	g_autoptr(GHashTable) suspects =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	for (uint32_t i = 1; picked && i < limit; i++)
		if (counts[i].all)
			charge_stack(inquiry, suspects, i, &counts[i]);
	const struct suspect *best = best_suspect(suspects);
	if (!best)
		return (struct culprit){0};
	return (struct culprit){.frame = best->frame,
				.share = (double)best->picked / (double)picked,
				.samples = best->picked,
				.instance = counts[best->stack].first,
				.one_thread =
					picked_in(inquiry, counts[best->stack].first.thread_index,
						  best->frame->function, picks,
						  context) >= best->picked * 9 / 10};
}
