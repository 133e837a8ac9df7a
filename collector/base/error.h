/* Errors travel as GError: each level adds its context, and a command prints the chain. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WEFT_ERROR (g_quark_from_static_string("weft"))
#define MUST_CHECK __attribute__((warn_unused_result))

/* The codes are the exit statuses. */
enum weft_error {
	ERROR_FAILED = 1,
	ERROR_USAGE = 2,
};

/* Both set *error and yield false: `return fail(error, "cannot open %s", path);` */
#define fail(error, ...) (g_set_error(error, WEFT_ERROR, ERROR_FAILED, __VA_ARGS__), false)
#define fail_usage(error, ...) (g_set_error(error, WEFT_ERROR, ERROR_USAGE, __VA_ARGS__), false)
