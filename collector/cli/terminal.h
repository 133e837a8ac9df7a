#pragma once

#include "output/report/sheet.h"

/* What standard output can show. Anything but a terminal is taken to be 100 columns wide. */
struct terminal terminal_of_stdout(void);
