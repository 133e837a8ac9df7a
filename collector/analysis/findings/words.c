#include "analysis/findings/inquiry.h"

#include "base/text.h"

#include <string.h>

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
	g_autofree char *described = frame_describe(frame);
	g_string_append(text, *frame->function ? described : "unknown code");
}

void say_thread(GString *text, const struct inquiry *inquiry, uint32_t index)
{
	const struct thread_row *thread = summary_thread(inquiry->summary, index);
	/* One that nobody named goes by its start function, as in the tables. */
	bool by_entry = thread->pool && g_str_equal(thread->pool->label, thread->pool->entry);
	g_string_append_printf(text, "thread %s (%u)",
			       by_entry ? thread->pool->entry : thread->name, thread->tid);
}

char *whatif_flags(const char *flag, const char *name, const char *rest)
{
	bool plain = !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_+:.-")];
	g_autofree char *word = plain ? g_strdup(name) : g_shell_quote(name);
	return g_strjoin(" ", flag, word, rest, NULL);
}
