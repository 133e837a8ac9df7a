#include "analysis/findings/inquiry.h"

#include "base/text.h"

void say_duration(GString *text, uint64_t ns)
{
	g_autofree char *duration = format_duration(ns);
	g_string_append(text, duration);
}

void say_gain(GString *text, double speedup)
{
	g_string_append_printf(text, "about %.*f× faster", speedup < 1.15 ? 2 : speedup < 10,
			       speedup);
}

void say_frame(GString *text, const struct frame *frame)
{
	g_autofree char *described = frame_describe_briefly(frame);
	g_string_append(text, *frame->function ? described : "unknown code");
}

void say_object(GString *text, const struct inquiry *inquiry, uint32_t object)
{
	const struct object *defined = definitions_object(inquiry->definitions, object);
	g_autofree char *name = object_name_briefly(defined, defined->name);
	g_string_append(text, name);
}

void say_thread(GString *text, const struct inquiry *inquiry, uint32_t index)
{
	const struct thread_row *thread = summary_thread(inquiry->summary, index);
	/* One that nobody named goes by its start function, as in the tables. */
	bool by_entry = thread->pool && g_str_equal(thread->pool->label, thread->pool->entry);
	g_autofree char *entry = by_entry ? function_shorten(thread->pool->entry) : NULL;
	g_string_append_printf(text, "thread %s (%u)", entry ?: thread->name, thread->tid);
}

char *whatif_flags(const char *flag, const char *name, const char *rest)
{
	g_autofree char *word = text_shell_word(name);
	return g_strjoin(" ", flag, word, rest, NULL);
}
