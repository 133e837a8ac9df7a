#include "live/drive.h"

#include <criterion/criterion.h>

double acquisitions_of(json_t *report, const char *lock)
{
	size_t i;
	json_t *row;
	json_array_foreach(json_object_get(report, "locks"), i,
			   row) if (g_strcmp0(json_string_value(json_object_get(row, "name")),
					      lock) == 0) return json_number_at(row,
										"acquisitions");
	return 0;
}

const char *blamed_function(json_t *lock)
{
	const char *function = NULL;
	cr_assert_eq(json_unpack(lock, "{s[{s[{ss}]}]}", "holders", "stack", "function", &function),
		     0, "the lock has no holder");
	return function;
}
