/* weft.h, and the allocator's figures. */
#include "support/assertions.h"
#include "support/harness.h"

static json_t *region_named(json_t *report, const char *name, size_t depth)
{
	size_t index;
	json_t *region;

	json_array_foreach(json_object_get(report, "regions"), index, region)
	{
		json_t *path = json_object_get(region, "path");
		if (json_array_size(path) == depth &&
		    g_str_equal(json_string_value(json_array_get(path, depth - 1)), name))
			return region;
	}
	cr_assert_fail("no region %s", name);
	return NULL;
}

static void assert_annotations(const char *program)
{
	shell_ok("$PROGRAMS/%s", program);
	json_t *report = record_and_report("", program);

	assert_number(json_number_at(region_named(report, "outer", 1), "count"), 1);
	assert_number(json_number_at(region_named(report, "inner 0", 2), "count"), 3);
	assert_number(json_number_at(region_named(report, "inner 1", 2), "count"), 3);
	/* Those made in the pause are left out, to the last one. */
	assert_number(json_number_at(json_find(json_object_get(report, "locks"), "name", "named"),
				     "acquisitions"),
		      300000);
	assert_number(json_array_size(json_object_get(report, "threads")), 1);
	json_find(json_object_get(report, "marks"), "name", "start");
	assert_number(json_number_at(json_find(json_object_get(report, "values"), "name", "depth"),
				     "max"),
		      5);
}

Test(annotations, work_from_c)
{
	assert_annotations("record/annotated");
}

Test(annotations, work_from_cxx_without_pie)
{
	assert_annotations("record/annotated_fixed");
}

Test(annotations, the_header_is_plain_c89_and_cxx98)
{
	need_program("c++");
	shell_ok("cc -std=c89 -pedantic -Wall -Wextra -Werror -fsyntax-only -include %1$s -xc "
		 "/dev/null && "
		 "c++ -std=c++98 -pedantic -Wall -Wextra -Werror -fsyntax-only -include %1$s -xc++ "
		 "/dev/null",
		 source("include/weft.h"));
}

Test(annotations, the_allocator_is_counted_for_a_thread_and_a_region)
{
	json_t *report = record_and_report("WEFT_EVENTS=default,alloc", "record/allocations");
	json_t *in_region = json_object_get(region_named(report, "small", 1), "allocator");
	json_t *in_thread = json_object_get(
		json_find(json_object_get(report, "threads"), "name", "allocator"), "allocator");

	assert_number(json_number_at(in_region, "calls"), 2000);
	assert_number(json_number_at(in_region, "bytes"), 100000);
	assert_number(json_number_at(in_thread, "bytes"), 100000 + (16 << 20));
	json_find_function(json_object_get(report, "slow_allocations"), "allocate_slowly");
}
