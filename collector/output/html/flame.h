/* A profile as a tree of functions, cut down to its widest frames. */
#pragma once

#include "analysis/profile.h"
#include "output/html/catalog.h"

json_t *flame_json(struct profile *profile, enum profile_metric metric,
		   const struct summary *summary, size_t most_nodes, struct catalog *catalog);
