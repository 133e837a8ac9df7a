#include "analysis/deadlocks.h"
#include "base/text.h"

enum {
	DESCRIBED_FRAMES = 12
};

G_GNUC_PRINTF(2, 3) static void add_line(GString *text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *printable = text_printable(line);
	g_string_append_printf(text, "%s\n", printable);
}

static void describe_member(GString *text, const struct definitions *definitions,
			    const struct deadlock_member *member,
			    const struct deadlock_member *next)
{
	add_line(text, "  %s (tid %u)", member->name, member->tid);
	if (member->held) {
		g_autofree char *site =
			frame_describe(definitions_site(definitions, member->held_stack));
		add_line(text, "    holds %s%s%s",
			 definitions_object(definitions, member->held)->name,
			 member->held_stack ? ", taken in " : "", member->held_stack ? site : "");
	}
	const char *call = call_info(member->call)->name;
	const char *lock = definitions_object(definitions, member->wanted)->name;
	if (!member->wanted)
		add_line(text, "    waits in %s for tid %u to end", call, next->tid);
	else if (next == member)
		add_line(text, "    waits in %s for %s, which it holds itself", call, lock);
	else
		add_line(text, "    waits in %s for %s, %s tid %u", call, lock,
			 next->held ? "held by" : "behind the waiting writer", next->tid);

	const struct stack *stack = definitions_stack(definitions, member->stack);
	for (uint32_t i = 0; i < MIN(stack->depth, DESCRIBED_FRAMES); i++) {
		g_autofree char *frame =
			frame_describe(definitions_frame(definitions, stack->frames[i]));
		add_line(text, "      %s", frame);
	}
}

char *deadlock_describe(const struct deadlock *deadlock, const struct definitions *definitions)
{
	const struct deadlock_member *members = (const void *)deadlock->members->data;
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < deadlock->members->len; i++)
		describe_member(text, definitions, &members[i],
				&members[(i + 1) % deadlock->members->len]);
	return g_string_free(text, false);
}
