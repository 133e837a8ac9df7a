/* Function names without their arguments and template arguments. */
#include "trace/definitions.h"

#include <glib.h>
#include <string.h>

/* Of an operator's name, whose brackets open and close nothing. */
static size_t operator_length(const char *text)
{
	if (!g_str_has_prefix(text, "operator"))
		return 0;
	size_t length = strlen("operator");
	return length + (g_str_has_prefix(text + length, "()") ? 2 : strspn(text + length, "<>=-"));
}

char *function_shorten(const char *function)
{
	static const char anonymous[] = "(anonymous namespace)::";
	GString *text = g_string_new(NULL);
	int depth = 0;

	for (const char *c = function; *c; c++) {
		size_t kept = operator_length(c);
		if (kept) {
			g_string_append_len(text, c, depth ? 0 : (gssize)kept);
			c += kept - 1;
		} else if (g_str_has_prefix(c, anonymous)) {
			c += strlen(anonymous) - 1;
		} else if (*c == '(' || *c == '<') {
			depth++;
		} else if (depth && (*c == ')' || *c == '>')) {
			depth -= *c == ')' || c[-1] != '-';
			c += g_str_has_prefix(c, ") const") ? strlen(" const") : 0;
		} else if (!depth) {
			g_string_append_c(text, *c);
		}
	}
	/* Brackets that do not pair, or Rust's "<T as Trait>::name", which needs its own. */
	if (depth || *function == '<' || text->len == 0)
		g_string_assign(text, function);
	/* A lambda has nothing but its call operator. */
	if (g_str_has_suffix(text->str, "}::operator()"))
		g_string_truncate(text, text->len - strlen("::operator()"));
	return g_string_free(text, FALSE);
}

char *frame_describe_briefly(const struct frame *frame)
{
	g_autofree char *function = function_shorten(frame->function);
	struct frame brief = *frame;

	brief.function = function;
	return frame_describe(&brief);
}

char *object_name_briefly(const struct object *object, const char *name)
{
	if (object->naming != NAMED_BY_SITE)
		return g_strdup(name);

	const char *place = g_strrstr(name, " (") ?: "";
	g_autofree char *function = g_strndup(name, strlen(name) - strlen(place));
	g_autofree char *brief = function_shorten(function);
	return g_strconcat(brief, place, NULL);
}
