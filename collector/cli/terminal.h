/* What the commands that print tables share. */
#pragma once

#include "base/error.h"
#include "output/report/sheet.h"

/* What standard output can show. Anything but a terminal is taken to be 100 columns wide. */
struct terminal terminal_of_stdout(void);
/* The value of --top; 0 if `text` is NULL. */
MUST_CHECK bool terminal_parse_top(const char *text, unsigned *top, GError **error);
