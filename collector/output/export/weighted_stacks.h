/* What callgrind, pprof and folded share: the profile, its metrics by name, and whole stacks. */
#pragma once

#include "analysis/profile.h"
#include "output/export/export.h"

typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

struct profile *weighted_stacks_replay(struct export_job *job, unsigned content);
/* The same, for the one metric that job->weight asks for. */
struct profile *weighted_stacks_replay_one(struct export_job *job, size_t *metric, GError **error);

/* "cpu", "wait", "blame" or the counter's. */
const char *weighted_stacks_metric_name(const struct export_job *job, size_t metric);
/* Of struct frame, innermost first, and never empty. The caller frees it. */
GArray *weighted_stacks_frames(const struct export_job *job, const struct profile_entry *entry);
