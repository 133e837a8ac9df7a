/* Findings about a server's requests. */
#include "output/findings/prose.h"
#include "output/findings/sentences.h"
#include "symbols/function_names.h"

#include <string.h>

static void say_cause(struct prose *prose, const struct request_part *part)
{
	const struct request_cause *cause = &part->cause;

	if (cause->thread_index == NO_THREAD)
		return;
	say(prose, part->class == WAIT_LOCK ? ", which %s held" : " until %s let it go",
	    phrase_thread(prose, cause->thread_index));
	if (cause->stack)
		say(prose, " in %s", phrase_site(prose, cause->stack));
	if (cause->doing_stack && cause->doing_call)
		say(prose, " after %s in %s", call_info(cause->doing_call)->name,
		    phrase_callers(prose, cause->doing_stack));
	else if (cause->doing_stack)
		say(prose, " after running %s", phrase_place(prose, cause->doing_stack));
}

static void say_part(struct prose *prose, const struct request_part *part, uint64_t running_ns)
{
	const char *time = phrase_duration(prose, part->ns);

	if (part->activity == REQUEST_RUNNING) {
		say(prose, "ran for %s%s%s", phrase_duration(prose, running_ns),
		    part->stack ? ", most of all in " : "",
		    part->stack ? phrase_callers(prose, part->stack) : "");
	} else if (part->activity != REQUEST_WAITING) {
		say(prose, "waited %s for %s", time,
		    part->activity == REQUEST_QUEUED ? "a thread" : "a core");
		if (part->cause.doing_stack)
			say(prose, ", which ran %s meanwhile",
			    phrase_callers(prose, part->cause.doing_stack));
	} else if (!part->call) {
		say(prose, "was blocked for %s, for no known cause", time);
	} else {
		say(prose, "waited %s %s %s in %s", time, part->class == WAIT_LOCK ? "for" : "in",
		    part->class == WAIT_LOCK ? phrase_object(prose, part->object)
					     : call_info(part->call)->name,
		    phrase_callers(prose, part->stack));
		say_cause(prose, part);
	}
}

static void say_chain(struct prose *prose, const struct single_request *request)
{
	const struct request_part *parts = (const void *)request->parts->data;
	uint64_t running_ns = 0, said_ns = 0, length = request->end - request->begin;

	for (guint i = 0; i < request->parts->len; i++)
		running_ns += parts[i].activity == REQUEST_RUNNING ? parts[i].ns : 0;
	for (guint i = 0; i < request->parts->len && said_ns < length / 4 * 3; i++) {
		bool runs = parts[i].activity == REQUEST_RUNNING;
		if (runs && !running_ns)
			continue;
		say(prose, "%s", said_ns ? "; it also " : "it ");
		say_part(prose, &parts[i], running_ns);
		said_ns += runs ? running_ns : parts[i].ns;
		running_ns = runs ? 0 : running_ns;
	}
}

char *request_place(const struct analysis *analysis, uint32_t stack)
{
	struct prose prose = prose_begin(analysis);
	const struct frame *frames[TELLING_FRAMES];
	size_t count = summary_telling_frames(analysis->summary, stack, frames);

	while (count > 1 && strstr(frames[count - 1]->function, "+0x"))
		count--;
	say(&prose, "%s", phrase_site(&prose, stack));
	if (count > 1 && !strstr(frames[0]->function, "+0x"))
		say(&prose, " < %s%s", count > 2 ? "… < " : "",
		    phrase_frame(&prose, frames[count - 1]));
	return prose_end(&prose);
}

char *request_chain(const struct analysis *analysis, const struct single_request *request)
{
	struct prose prose = prose_begin(analysis);

	say_chain(&prose, request);
	return prose_end(&prose);
}

void describe_request_wait(struct prose *prose, const struct finding *finding)
{
	const struct request_details *details = &finding->request;
	const struct request_part *part = details->part;
	const char *what = finding->kind == FINDING_IO             ? "I/O"
			   : part->cause.thread_index != NO_THREAD ? "other threads"
			   : part->class == WAIT_SLEEP             ? "a timer"
								   : "something unseen";

	say(prose,
	    "Requests wait for %s: %s in %s takes %.0f%% of their time, and %.0f%% of that of the "
	    "slowest 1%%.",
	    what, call_info(part->call)->name, phrase_callers(prose, part->stack),
	    100 * details->share, 100 * details->tail_share);
	const struct object *object = definitions_object(prose->definitions, part->object);
	bool is_remote =
		finding->kind == FINDING_IO && (object->kind == OBJECT_SOCKET || part->is_parked);

	if (details->held_up_share > 1.1 * details->share)
		say(prose, " With the requests that wait behind it, that is %.0f%%.",
		    100 * details->held_up_share);
	if (is_remote && object->kind == OBJECT_SOCKET)
		say(prose, " The longest was on the socket %s.",
		    phrase_object(prose, part->object));
	if (part->cause.thread_index != NO_THREAD) {
		/* The site that made a condition says nothing of what it stands for. */
		say(prose, " The slowest of them waited");
		if (object->naming == NAMED_BY_VARIABLE && part->object && !part->is_parked)
			say(prose, " for %s", phrase_object(prose, part->object));
		say_cause(prose, part);
		say(prose, ".");
	}
	say_gain(prose, finding);
	say(prose,
	    is_remote ? " The delay is at the other end: record that program too."
	    : finding->kind == FINDING_IO
		    ? " Batch it, do it after the answer, or use a faster device."
	    : part->cause.thread_index != NO_THREAD
		    ? " Shorten what the other thread does meanwhile, or split what they share."
		    : " Keep that out of requests.");
}

void describe_stall(struct prose *prose, const struct finding *finding)
{
	const struct request_row *row = finding->request.row;
	const struct single_request *slowest =
		&g_array_index(row->slowest, struct single_request, 0);

	say(prose, "A request stalled at %.3f s: ", (double)slowest->begin / 1e9);
	say_chain(prose, slowest);
	say(prose,
	    ". It took %s, where the median is %s, and whatever needed its thread or its locks "
	    "meanwhile waited too. Cut such work into pieces, or move it to where nothing waits "
	    "for it.",
	    phrase_duration(prose, finding->delay_ns),
	    phrase_duration(prose, histogram_percentile(&row->lengths, 0.5)));
}

void describe_saturation(struct prose *prose, const struct finding *finding)
{
	const struct saturation_details *details = &finding->saturation;

	say(prose,
	    "%s is saturated: %s was busy for %.0f%% of the time under load, and on a core for "
	    "%.0f%%",
	    finding->subject, phrase_thread(prose, finding->worst.thread_index),
	    100 * details->busy_share, 100 * MIN(details->running_share, 1));
	if (details->running_share > details->busy_share / 2 && *finding->site->function)
		say(prose, ", mostly in %s", phrase_frame(prose, finding->site));
	if (details->queued_share >= 0.1)
		say(prose, ". Requests spent %.0f%% of their time waiting for it.",
		    100 * details->queued_share);
	else
		say(prose,
		    ". Requests queue for it in their sockets, which their times here leave out.");
	say_gain(prose, finding);
	say(prose, " Give it more than its %s, or less to do.",
	    phrase_count(prose, details->workers, "thread"));
}
