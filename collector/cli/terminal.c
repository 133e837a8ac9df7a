#include "cli/terminal.h"

#include "cli/command.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
	USUAL_WIDTH = 100,
	NARROWEST = 80
};

/* weft itself always runs in a UTF-8 locale, so ask the variables what the user has. */
static bool user_reads_utf8(void)
{
	static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
		const char *locale = g_getenv(variables[i]);
		if (locale && *locale)
			return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
	}
	return false;
}

struct terminal terminal_of_stdout(void)
{
	struct winsize size;
	bool sized = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;

	return (struct terminal){
		.width = sized ? MAX(size.ws_col, NARROWEST) : USUAL_WIDTH,
		.colour = command_wants_colour(STDOUT_FILENO),
		.unicode = user_reads_utf8(),
	};
}

bool terminal_parse_top(const char *text, unsigned *top, GError **error)
{
	guint64 value = 0;

	if (text && !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT / 4, &value, NULL))
		return fail_usage(error, "--top takes a number of rows from 1 up, not '%s'", text);
	*top = (unsigned)value;
	return true;
}
