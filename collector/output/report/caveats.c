#include "output/report/caveats.h"

#include "base/text.h"
#include "symbols/frames.h"

char *caveat_text(const struct trace *trace, const struct caveat *caveat)
{
	const struct definitions *definitions = trace_definitions(trace);
	const struct frame *site = definitions_site(definitions, caveat->stack);
	g_autofree char *frame = frame_describe_briefly(site);
	g_autofree char *place = *site->function ? g_strconcat(" in ", frame, NULL) : g_strdup("");
	g_autofree char *time = format_duration(caveat->ns);
	g_autofree char *count = format_count(caveat->count);
	const char *object = definitions_object(definitions, caveat->object)->name;
	const char *thread = caveat->thread;

	switch (caveat->kind) {
	case CAVEAT_BACKGROUND:
		return g_strdup_printf("%s goes on until it is told to stop, so its work is not a "
				       "fixed amount.",
				       thread);
	case CAVEAT_POLLING:
		return g_strdup_printf("%s only polls%s, for something that another thread does.",
				       thread, place);
	case CAVEAT_UNKNOWN_WAIT:
		return g_strdup_printf(
			"%s waited %s%s, and the trace does not say for what. The range covers "
			"both a fixed delay and a wait for the other threads.",
			thread, time, place);
	case CAVEAT_TIMEOUTS:
		return g_strdup_printf(
			"%s sat out %s of sleeps or timeouts%s. The range covers both a fixed "
			"delay and a wait for the other threads.",
			thread, time, place);
	case CAVEAT_QUEUE:
		return g_strdup_printf(
			"Nothing is taken from the queue at %s before it has been put there.",
			object);
	case CAVEAT_ORDER:
		return g_strdup_printf(
			"What %s waits for%s is not known, so it needs all that others had done at "
			"that mutex by then. The range also covers its needing only the signal.",
			thread, place);
	case CAVEAT_CHILDREN:
		return g_strdup_printf("%s goes on as soon as any one of its children has ended.",
				       thread);
	case CAVEAT_REACTION:
		return g_strdup_printf("The timeouts of %s%s are what makes another thread give "
				       "way, so they keep their lengths.",
				       thread, place);
	case CAVEAT_DEADLINE:
		return g_strdup_printf(
			"A timer sets this run's length: %s sleeps%s. The gain is in work done per "
			"second; the run itself would take as long.",
			thread, place);
	case CAVEAT_ARRIVALS:
		return g_strdup("Each client sends its next request as long after its last answer "
				"as it did. With --load, they keep to a timetable instead, "
				"and the predicted times include the wait in the socket.");
	case CAVEAT_NO_CLIENTS:
		return g_strdup("No requests came from outside the recording, so there is no load "
				"to change.");
	case CAVEAT_PARKED:
		return g_strdup("Requests wait side by side in an event loop, for timers or other "
				"programs, and weft cannot tell how more of them would overlap.");
	case CAVEAT_NO_JOBS:
		return g_strdup("These threads take their work from no queue or lock that weft can "
				"see, so it cannot be dealt out to more or fewer of them.");
	case CAVEAT_POOL:
		return g_strdup_printf("The jobs of %s and its like go to whichever is free.",
				       thread);
	case CAVEAT_COUNTED:
		return g_strdup_printf("Operations on %s were so frequent that many were only "
				       "counted. They are placed by estimate.",
				       object);
	case CAVEAT_SAMPLES:
		return g_strdup_printf("The function's share of the work rests on %s CPU sample%s. "
				       "A longer recording narrows the range.",
				       count, caveat->count == 1 ? "" : "s");
	case CAVEAT_WINDOWS:
		return g_strdup_printf("The run is simulated in %s windows spread over all of it, "
				       "%s in total.",
				       count, time);
	case CAVEAT_MISS:
		return g_strdup_printf(
			"Simulated unchanged, the run takes %s, which is far from its recorded "
			"length, so the range is wide. Other programs may have had the cores, or "
			"threads waited in ways that the model does not follow.",
			time);
	case CAVEAT_FORCED:
		return g_strdup_printf("The simulation had to let %s wait%s through, where another "
				       "order of arrival would have deadlocked.",
				       count, caveat->count == 1 ? "" : "s");
	case CAVEAT_PACED:
		return g_strdup_printf(
			"A timer sets this run's length: %s sleeps%s. Faster code gets more done, "
			"or answers sooner, but does not end the run earlier.",
			thread, place);
	case CAVEAT_OUTSIDE:
		return g_strdup_printf(
			"Something outside the recording sets this run's length: %s waits for "
			"it%s. Record the program that sends its input too.",
			thread, place);
	case CAVEAT_LOST:
		return g_strdup_printf("%s events were lost, so predictions are rough. If a buffer "
				       "was full, record with a larger --buffer.",
				       count);
	case CAVEAT_GROUPS:
		return g_strdup("The lock, sync and futex groups were not all recorded, so some "
				"waits for other threads have no known cause.");
	case CAVEAT_HOSTS:
		return g_strdup("The hosts' cores are simulated as one pool.");
	case CAVEAT_UNPLACED:
		return g_strdup("Threads were often preempted, and without the kernel's switch "
				"records the trace does not say when, so predictions are rough.");
	case CAVEAT_NO_SAMPLES:
		return g_strdup(
			"This trace has no CPU samples, so the function's work is not "
			"known. `weft doctor` says how to get samples; --region needs none.");
	case CAVEAT_NOT_SAMPLED:
		return g_strdup("The function is in no CPU sample, so only its sleeps and I/O were "
				"made faster.");
	case CAVEAT_INTERRUPTED:
		return g_strdup("The recording or the window ends before the program does. The "
				"prediction is for the work that was done until then.");
	case CAVEAT_FEW_THREADS:
		return g_strdup_printf(
			"The program had %s thread%s, and so has the simulation. One "
			"that starts a thread for each core may gain more.",
			count, caveat->count == 1 ? "" : "s");
	}
	g_assert_not_reached();
}

void caveats_add_texts(const struct trace *trace, const GArray *caveats, GPtrArray *texts)
{
	for (guint i = 0; i < caveats->len; i++)
		g_ptr_array_add(texts,
				caveat_text(trace, &g_array_index(caveats, struct caveat, i)));
}
