/* What the commands share. Each command is one file that describes itself with COMMAND(). */
#pragma once

#include "base/error.h"

struct command {
	const char *name;
	int position;            /* in `weft --help`; 0 hides it */
	const char *arguments;   /* "[FILE]" */
	const char *summary;     /* one line */
	const char *description; /* with examples; ends its --help */
	bool runs_program;       /* flags end at the first operand: the rest is the program's */
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(const struct command *command, int argc, char **argv);
};

void command_register(const struct command *command);

#define COMMAND(...)                                                                               \
	__attribute__((constructor)) static void register_command(void)                            \
	{                                                                                          \
		static const struct command command = {__VA_ARGS__};                               \
		command_register(&command);                                                        \
	}

/*
 * Parses flags out of argv, leaving the name and the operands (without a "--"), and answers --help.
 * `entries` and `group` may be NULL; it takes over `group`.
 */
MUST_CHECK bool command_parse(const struct command *command, const GOptionEntry *entries,
			      GOptionGroup *group, int *argc, char ***argv, GError **error);

/* Prints "weft: message" and returns the error's exit status. */
int command_fail(const GError *error);
/* Prints "weft: message" on standard error, with control characters spelled out. */
void command_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Whether to colour what is written to `fd`: a terminal, and no NO_COLOR. */
bool command_wants_colour(int fd);
