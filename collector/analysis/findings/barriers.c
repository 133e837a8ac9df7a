/* A barrier is a finding if the run would be faster with equal work for those who meet there. */
#include "analysis/findings/inquiry.h"

/* The row of the thread and stack that the others waited for longest; or NULL. */
static const struct site_row *latecomer(const struct inquiry *inquiry, uint32_t barrier,
					uint32_t *stack)
{
	const GPtrArray *rows = inquiry->summary->waits;
	for (guint i = 0; rows && i < rows->len; i++) {
		const struct wait_row *row = rows->pdata[i];
		if (row->object == barrier) {
			*stack = row->site.stack;
			return row->wakers && row->wakers->len ? row->wakers->pdata[0] : NULL;
		}
	}
	return NULL;
}

static void examine(struct inquiry *inquiry, const struct evidence *evidence)
{
	uint32_t barrier = (uint32_t)evidence->key, stack = 0;
	g_autofree bool *objects = inquiry_no_objects(inquiry);
	objects[barrier] = true;
	double gain = inquiry_gain(inquiry, &(struct change){.balanced_barriers = objects});
	/* A team that is always on time still waits a little at each round. */
	bool delays = inquiry->by_delay && evidence->ns >= inquiry->summary->totals.recorded_ns / 4;
	if (gain < LEAST_SERIAL_GAIN && !delays)
		return;
	const char *name = definitions_object(inquiry->definitions, barrier)->name;
	const struct site_row *last = latecomer(inquiry, barrier, &stack);
	struct culprit late = culprit_among(inquiry, sample_delays, objects);
	struct finding *finding =
		inquiry_add(inquiry, FINDING_BARRIER, name, stack, evidence->worst);

	GString *text = g_string_new("The work before the barrier ");
	say_object(text, inquiry, barrier);
	g_string_append(text, " is uneven: threads waited ");
	say_duration(text, evidence->ns);
	g_string_append(text, " there for ");
	if (last && !last->many_threads && last->ns >= evidence->ns / 2)
		say_thread(text, inquiry, last->thread_index);
	else
		g_string_append(text, "the last to arrive");
	if (late.frame) {
		g_string_append(text, ", which was running ");
		say_frame(text, late.frame);
		finding_locate(finding, late.frame);
	}
	if (!delays) {
		g_string_append(text, ". Sharing it equally would make the run ");
		say_gain(text, gain);
		finding->whatif = whatif_flags("--balance", name, NULL);
		finding->predicted_speedup = gain;
	}
	g_string_append_c(text, '.');
	finding->text = g_string_free(text, false);
	finding->delay_ns = evidence->ns;
	finding->object = barrier;
}

void find_barriers(struct inquiry *inquiry)
{
	g_autoptr(GPtrArray) all = evidence_by_time(inquiry->by_object);
	for (guint i = 0, examined = 0; i < all->len && examined < MOST_SUSPECTS; i++) {
		const struct evidence *evidence = all->pdata[i];
		if (evidence->class == WAIT_BARRIER &&
		    inquiry_delay_matters(inquiry, evidence->ns)) {
			examine(inquiry, evidence);
			examined++;
		}
	}
}
