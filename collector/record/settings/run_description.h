/* What a trace says of its run before anything has been recorded. */
#pragma once

#include "record/settings/settings.h"
#include "trace/run.h"

struct run *run_describe(const struct settings *settings, char **command, pid_t pid);
