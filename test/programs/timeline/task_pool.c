/* The manual's task pool: 36 tasks with 60 declared dependencies, and an ignored main thread. */
#include "../../../docs/examples/task_pool.c" /* NOLINT(bugprone-suspicious-include) */
