#include "cli/command.h"

#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

bool command_parse(const struct command *command, const GOptionEntry *entries, GOptionGroup *group,
		   int *argc, char ***argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
	g_autoptr(GError) problem = NULL;
	g_autofree char *name = g_strconcat("weft ", command->name, NULL);

	g_set_prgname(name);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, command->description);
	if (group)
		g_option_context_set_main_group(context, group);
	if (entries)
		g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, argc, argv, &problem))
		return fail_usage(error, "%s; see `%s --help`", problem->message, name);
	return true;
}

void command_note(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *printable = text_printable(message);
	fprintf(stderr, "weft: %s\n", printable);
}

int command_fail(const GError *error)
{
	command_note("%s", error->message);
	return error->domain == WEFT_ERROR ? error->code : ERROR_FAILED;
}

bool command_wants_colour(int fd)
{
	const char *refusal = g_getenv("NO_COLOR");
	return isatty(fd) && !(refusal && *refusal);
}
