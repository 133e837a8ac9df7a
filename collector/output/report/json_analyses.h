/* The members of the JSON report that come from analyses, not from the tables. */
#pragma once

#include "analysis/analysis.h"

#include <jansson.h>

struct json_member {
	const char *key;
	json_t *(*make)(const struct analysis *analysis, unsigned top);
};

/* It ends with one that has no key. */
extern const struct json_member json_analyses[];
