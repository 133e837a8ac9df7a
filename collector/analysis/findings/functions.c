/*
 * Code that would be worth making faster. If it runs while most of the cores, and of the threads
 * that could use them, stand idle, it is a serial phase or the slowest stage of a pipeline.
 * Otherwise it is a hotspot: no fault, but the lever that is left.
 */
#include "analysis/findings/culprit.h"

/* Shares of the run. */
#define WORKER_SHARE 0.02
#define LEAST_SERIAL_SHARE 0.2

enum {
	LEAST_SAMPLES = 10,
	/* A thread that hands this many things to others is a stage. */
	STAGE_HANDOVERS = 10,
};

static bool runs_alone(const struct sampled *sampled, const void *most_active)
{
	return sampled->active <= *(const uint32_t *)most_active;
}

static bool any_sample(const struct sampled *sampled G_GNUC_UNUSED,
		       const void *context G_GNUC_UNUSED)
{
	return true;
}

/* How many threads could be running at once. Many short ones count as much as a long one. */
static double capacity(const struct summary *summary)
{
	double least = MAX(WORKER_SHARE * (double)summary->totals.recorded_ns, 1), workers = 0;

	for (guint i = 0; i < summary->all_threads->len; i++) {
		const struct thread_row *thread = summary->all_threads->pdata[i];
		workers += MIN((double)thread->activity.state_ns[STATE_RUNNING] / least, 1);
	}
	return MIN(workers, summary_usable_cores(summary));
}

/*
 * A thread also runs alone when it was kept off its core and has to catch up. The simulation has
 * no other load, so the cores must stand idle there too.
 */
static bool leaves_cores_idle(const struct search *search, double could_run)
{
	const struct activity *activity = &search->summary->activity;
	double work = (double)(activity->state_ns[STATE_RUNNING] - activity->spinning_ns);

	/* Nor is it known to be the others' cause, if most of the path has none. */
	return could_run >= 1.9 &&
	       search->path->activity_ns[PATH_UNKNOWN] <= path_recorded_ns(search->path) / 2 &&
	       !search->baseline->serves &&
	       work <= (1 - LEAST_SERIAL_SHARE / 2) * could_run * search->baseline->simulated_ns;
}

static void add_function(struct search *search, enum finding_kind kind,
			 const struct culprit *culprit, double share)
{
	const char *function = culprit->frame->function;
	struct finding *finding = suspect_add(search, kind, function, 0, culprit->instance);

	finding->site = culprit->frame;
	finding->object = culprit->object;
	finding->work = (struct work_details){MIN(share, 1), culprit->one_thread, true};
	suspect_add_fix(finding, FIX_HALVE_FUNCTION, function,
			kind == FINDING_HOTSPOT ? LEAST_GAIN : LEAST_SERIAL_GAIN);
}

static void detect_serial_work(struct search *search, double could_run)
{
	uint32_t most_active = (uint32_t)(could_run / 2 + 0.05);
	struct culprit culprit = culprit_among(search, runs_alone, &most_active);
	double share = (double)culprit.ns / MAX(search->baseline->simulated_ns, 1);

	if (culprit.samples < LEAST_SAMPLES || share < LEAST_SERIAL_SHARE)
		return;
	bool stage =
		evidence_of_thread(search->evidence, culprit.instance.thread_index)->handovers >=
		STAGE_HANDOVERS;
	add_function(search, stage ? FINDING_STAGE : FINDING_FUNCTION, &culprit, share);
}

/* The innermost frame of the best origin: time in a library counts for the user's call of it. */
static const struct frame *own_frame(const struct search *search, uint32_t id, GHashTable *origins)
{
	const struct stack *stack = definitions_stack(search->definitions, id);
	const struct frame *best = NULL;
	guint best_rank = 0;

	for (uint32_t i = 0; i < stack->depth && best_rank <= FRAME_USER; i++) {
		const struct frame *frame =
			definitions_frame(search->definitions, stack->frames[i]);
		guint rank = GPOINTER_TO_UINT(g_hash_table_lookup(origins, frame));
		if (!rank) {
			rank = frame_origin(frame) + 1;
			g_hash_table_insert(origins, (void *)frame, GUINT_TO_POINTER(rank));
		}
		if (rank > best_rank && *frame->function) {
			best = frame;
			best_rank = rank;
		}
	}
	return best;
}

struct hotspot {
	const struct frame *frame; /* of its heaviest stack */
	uint64_t ns, frame_ns;
};

static int hottest_first(const void *left, const void *right)
{
	const struct hotspot *a = left, *b = right;
	return compare_numbers(b->ns, a->ns) ?: strcmp(a->frame->function, b->frame->function);
}

static void detect_hotspots(struct search *search)
{
	g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GList) samples = g_hash_table_get_keys(search->evidence->samples);

	for (GList *link = samples; link; link = link->next) {
		const struct sampled *sampled = link->data;
		const struct frame *frame = own_frame(search, sampled->stack, origins);
		if (!frame)
			continue;
		struct hotspot *hotspot = g_hash_table_lookup(by_name, frame->function);
		if (!hotspot) {
			hotspot = g_new0(struct hotspot, 1);
			g_hash_table_insert(by_name, (void *)frame->function, hotspot);
		}
		hotspot->ns += sampled->ns;
		if (sampled->ns >= hotspot->frame_ns) {
			hotspot->frame_ns = sampled->ns;
			hotspot->frame = frame;
		}
	}
	g_autoptr(GList) hottest = g_list_sort(g_hash_table_get_values(by_name), hottest_first);
	GList *link = hottest;
	for (int i = 0; link && i < MOST_SUSPECTS; i++, link = link->next) {
		const struct hotspot *hotspot = link->data;
		struct culprit culprit = culprit_named(search, hotspot->frame, any_sample, NULL);
		/* One that mostly calls others is no lever: halving it is halving them. */
		if (culprit.samples >= LEAST_SAMPLES && hotspot->ns >= culprit.ns / 4)
			add_function(search, FINDING_HOTSPOT, &culprit, culprit.share);
	}
}

/* Without samples, the most that can be named is the thread that the critical path stays in. */
static void detect_slowest_thread(struct search *search)
{
	if (!search->path->threads->len)
		return;
	const struct path_thread *top =
		&g_array_index(search->path->threads, struct path_thread, 0);
	const struct thread_row *thread = summary_thread(search->summary, top->thread_index);
	double share = (double)(top->activity_ns[PATH_RUNNING] + top->activity_ns[PATH_PREEMPTED]) /
		       (double)path_recorded_ns(search->path);

	if (!thread || share < 0.5)
		return;
	g_autofree char *tid = g_strdup_printf("%u", thread->tid);
	struct finding *finding =
		suspect_add(search, FINDING_STAGE, thread->name, thread->entry_stack,
			    (struct instance){thread->start, thread->end, thread->index});
	finding->work = (struct work_details){.share = share, .one_thread = true};
	suspect_add_fix(finding, FIX_HALVE_THREADS, tid, LEAST_SERIAL_GAIN);
}

void detect_functions(struct search *search)
{
	double could_run = capacity(search->summary);
	bool sampled = timeline_has_samples(search->summary->trace);

	if (leaves_cores_idle(search, could_run) && sampled)
		detect_serial_work(search, could_run);
	else if (leaves_cores_idle(search, could_run))
		detect_slowest_thread(search);
	detect_hotspots(search);
}
