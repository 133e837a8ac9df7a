/* Runs a scenario written in the words of drive.sh. */
#pragma once

#include "support/harness.h"

#define SCENARIO(script) ". '%s'; %s", source("test/live/drive.sh"), script

/* A lock's acquisitions in a report or in a line of top; 0 if it has no row. */
double acquisitions_of(json_t *report, const char *lock);
/* The innermost function of the holder that is most to blame. */
const char *blamed_function(json_t *lock);
