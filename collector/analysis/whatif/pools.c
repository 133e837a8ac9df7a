/*
 * Workers that take jobs from one source end together, however unequally an unfair lock or the
 * scheduler dealt the jobs out. Replayed with the shares that they happened to get, the luckiest
 * would run on alone after a change. So the jobs of each are scaled to an equal share of the work.
 */
#include "analysis/whatif/builder.h"

/* Ends this close, as a share of the pool's life, are together. */
#define TOGETHER 0.03
/* The most by which the CPU time of one worker's jobs may exceed another's. */
#define ALIKE 1.3
/* Shares closer than this are equal already. */
#define UNEQUAL 1.05

enum {
	LEAST_STEPS = 16
};

struct range {
	double low, high;
};

static void widen(struct range *range, double value, bool first)
{
	range->low = first ? value : MIN(range->low, value);
	range->high = first ? value : MAX(range->high, value);
}

static void even_out(const GPtrArray *pool)
{
	struct range starts = {0}, ends = {0}, jobs = {0}, counts = {0};
	double mean = 0;
	for (guint i = 0; i < pool->len; i++) {
		const struct model_thread *thread = pool->pdata[i];
		widen(&starts, (double)thread->start, !i);
		widen(&ends, (double)thread->end, !i);
		widen(&jobs, thread->cpu / thread->steps->len, !i);
		widen(&counts, thread->steps->len, !i);
		mean += thread->cpu / pool->len;
	}
	double slack = TOGETHER * (ends.high - starts.low);
	if (ends.high - ends.low > slack || starts.high - starts.low > 3 * slack ||
	    jobs.high > ALIKE * jobs.low || counts.high < UNEQUAL * counts.low)
		return;
	for (guint i = 0; i < pool->len; i++) {
		struct model_thread *thread = pool->pdata[i];
		float scale = (float)(mean / thread->cpu);
		for (guint j = 0; j < thread->steps->len; j++)
			thread_step(thread, j)->cpu *= scale;
		thread->cpu = mean;
	}
}

/*
 * Only a lock deals jobs out unfairly. A thread that also waits for others is tied to them in
 * ways that scaling would break, and the holds that were only counted cannot be scaled.
 */
static bool only_takes_locks(const struct model *model, const struct model_thread *thread)
{
	guint others = 0;
	for (guint i = 0; i < thread->steps->len; i++) {
		const struct step *step = thread_step(thread, i);
		others += step->kind == STEP_AWAIT || step->kind == STEP_PAUSE;
		if (model_channel(model, step->channel)->counted)
			return false;
	}
	return others <= 2 + thread->steps->len / 100;
}

void pools_even_out(struct model *model)
{
	g_autoptr(GHashTable) pools =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	for (guint i = 0; i < model->threads->len; i++) {
		struct model_thread *thread = model_thread(model, i);
		if (!thread->entry_stack || thread->steps->len < LEAST_STEPS || thread->cpu <= 0 ||
		    !only_takes_locks(model, thread))
			continue;
		gpointer entry = GUINT_TO_POINTER(thread->entry_stack);
		if (!g_hash_table_contains(pools, entry))
			g_hash_table_insert(pools, entry, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(pools, entry), thread);
	}
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, pools);
	for (gpointer pool; g_hash_table_iter_next(&iterator, NULL, &pool);)
		even_out(pool);
}
