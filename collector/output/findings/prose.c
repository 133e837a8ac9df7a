#include "output/findings/prose.h"

#include "base/text.h"
#include "output/report/caveats.h"

#include <math.h>

struct prose prose_begin(const struct analysis *analysis)
{
	return (struct prose){.analysis = analysis,
			      .summary = analysis->summary,
			      .definitions = trace_definitions(analysis->trace),
			      .text = g_string_new(NULL),
			      .phrases = g_ptr_array_new_with_free_func(g_free)};
}

char *prose_end(struct prose *prose)
{
	g_ptr_array_unref(prose->phrases);
	return g_string_free(prose->text, false);
}

void say(struct prose *prose, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_string_append_vprintf(prose->text, format, arguments);
	va_end(arguments);
}

static const char *keep(struct prose *prose, char *text)
{
	g_ptr_array_add(prose->phrases, text);
	return text;
}

const char *phrase(struct prose *prose, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return keep(prose, text);
}

const char *phrase_duration(struct prose *prose, uint64_t ns)
{
	return keep(prose, format_duration(ns));
}

const char *phrase_count(struct prose *prose, uint64_t count, const char *noun)
{
	return phrase(prose, "%s %s%s", keep(prose, format_count(count)), noun,
		      count == 1 ? "" : "s");
}

const char *phrase_share(struct prose *prose, uint64_t part, uint64_t whole)
{
	return phrase(prose, "%.0f%%", 100.0 * (double)MIN(part, whole) / (double)MAX(whole, 1));
}

const char *phrase_frame(struct prose *prose, const struct frame *frame)
{
	return *frame->function ? keep(prose, frame_describe_briefly(frame)) : "unknown code";
}

/* For a site that is only an offset: the nearest caller that has a name; else NULL. */
static const struct frame *named_caller(const struct prose *prose, uint32_t id)
{
	const struct frame *site = summary_site(prose->summary, id);
	const struct stack *stack = definitions_stack(prose->definitions, id);

	for (uint32_t i = 0; strstr(site->function, "+0x") && i < stack->depth; i++) {
		const struct frame *frame = definitions_frame(prose->definitions, stack->frames[i]);
		if (!strstr(frame->function, "0x") && !frame_is_wrapper(frame))
			return frame;
	}
	return NULL;
}

const char *phrase_site(struct prose *prose, uint32_t stack)
{
	const char *site = phrase_frame(prose, summary_site(prose->summary, stack));
	const struct frame *caller = named_caller(prose, stack);

	return caller ? phrase(prose, "%s (below it, at %s)", phrase_frame(prose, caller), site)
		      : site;
}

const char *phrase_place(struct prose *prose, uint32_t id)
{
	const struct frame *site = summary_site(prose->summary, id);
	const struct stack *stack = definitions_stack(prose->definitions, id);
	bool past_site = false;

	if (named_caller(prose, id))
		return phrase_site(prose, id);
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = definitions_frame(prose->definitions, stack->frames[i]);
		if (past_site && !frame_is_wrapper(frame))
			return phrase(prose, "%s, called from %s", phrase_frame(prose, site),
				      phrase_frame(prose, frame));
		past_site |= frame == site;
	}
	return phrase_frame(prose, site);
}

const char *phrase_callers(struct prose *prose, uint32_t stack)
{
	const struct frame *frames[TELLING_FRAMES];
	size_t count = summary_telling_frames(prose->summary, stack, frames);

	if (count == 1 || named_caller(prose, stack))
		return phrase_place(prose, stack);
	GString *text = g_string_new(phrase_frame(prose, frames[0]));
	for (size_t i = 1; i + 1 < count; i++)
		g_string_append_printf(text, " < %s",
				       keep(prose, function_shorten(frames[i]->function)));
	g_string_append_printf(text, " < %s", phrase_frame(prose, frames[count - 1]));
	return keep(prose, g_string_free(text, false));
}

const char *phrase_object(struct prose *prose, uint32_t object)
{
	const struct object *defined = definitions_object(prose->definitions, object);
	return keep(prose, object_name_briefly(defined, defined->name));
}

const char *phrase_thread(struct prose *prose, uint32_t index)
{
	const struct thread_row *thread = summary_thread(prose->summary, index);
	/* One that nobody named goes by its start function, as in the tables. */
	bool by_entry = thread->pool && g_str_equal(thread->pool->label, thread->pool->entry);

	return phrase(prose,
		      g_str_has_prefix(thread->name, RANK_TITLE) ? "%s (%u)" : "thread %s (%u)",
		      by_entry ? keep(prose, function_shorten(thread->pool->entry)) : thread->name,
		      thread->tid);
}

static const char *phrase_factor(struct prose *prose, double speedup)
{
	return phrase(prose, "%.*f×", speedup < 1.15 ? 2 : speedup < 10, speedup);
}

static const char *phrase_change(struct prose *prose, const struct fix *fix)
{
	switch (fix->kind) {
	case FIX_HALVE_HOLDS:
		return "halving the time it is held";
	case FIX_REMOVE_LOCK:
	case FIX_REMOVE_WAITS:
		return "removing its waits";
	case FIX_HALVE_FUNCTION:
	case FIX_HALVE_THREADS:
		return "halving its time";
	case FIX_PROMPT_WAITS:
		return "waking at once";
	case FIX_BALANCE:
		return "sharing the work equally";
	case FIX_WORKERS:
		return phrase(prose, "having %s", phrase_count(prose, fix->count, "thread"));
	case FIX_CORES:
		return phrase(prose, "having %s", phrase_count(prose, fix->count, "core"));
	case FIX_NONE:
		break;
	}
	g_assert_not_reached();
}

void say_gain(struct prose *prose, const struct finding *finding)
{
	const struct fix *fix = finding_fix(finding);

	if (!fix && isnan(finding->fixes->prediction.speedup))
		say(prose, " weft cannot predict the gain. %s",
		    keep(prose, caveat_text(prose->analysis->trace,
					    &finding->fixes->prediction.obstacle)));
	if (!fix)
		return;
	const char *change = phrase_change(prose, fix);
	const char *low = phrase_factor(prose, fix->prediction.low);
	const char *high = phrase_factor(prose, fix->prediction.high);

	say(prose,
	    prose->analysis->findings->baseline.serves ? " %c%s would give about %s the throughput"
	    : caveats_have(fix->prediction.assumptions, CAVEAT_DEADLINE)
		    ? " %c%s would get about %s the work done in the same time"
		    : " %c%s would make the run about %s faster",
	    g_ascii_toupper(*change), change + 1, phrase_factor(prose, fix->prediction.speedup));
	if (!g_str_equal(low, high))
		say(prose, " (%s to %s)", low, high);
	for (fix++; fix < finding->fixes + MOST_FIXES && fix->kind != FIX_NONE; fix++) {
		if (fix->prediction.speedup >= LEAST_GAIN)
			say(prose, ", and %s about %s", phrase_change(prose, fix),
			    phrase_factor(prose, fix->prediction.speedup));
		else if (!isnan(fix->prediction.speedup))
			say(prose, "; merely %s would gain nothing", phrase_change(prose, fix));
	}
	say(prose, ".");
}
