#include "export/scenario.h"
#include "support/script.h"

/* Task 8 depends on task 7, which ran in another thread. */
static void write_task_run(void)
{
	struct script *s = script_new();
	script_counter(s, "page-faults");
	struct actor *a = script_thread(s, 0, "a", NULL), *b = script_thread(s, 0, "b", a);
	script_task_depends(a, 5, 8, 7);
	script_values(a, 10, EVENT_COUNTERS, 10, 10, 3);
	script_values(a, 40, EVENT_COUNTERS, 40, 40, 15);
	script_task(a, 10, 40, 7, "load");
	script_task(b, 50, 90, 8, "parse");
	script_write(s, 100, "t.weft");
}

/* The named columns of the rows for which an awk condition on `cell` holds. */
static char *columns(const char *condition, const char *names)
{
	return shell_ok(
		"$WEFT export t.weft --format csv | awk -F, -v names='%s' '"
		"NR == 1 { split($0, header); count = split(names, wanted, \" \"); next } "
		"{ for (i = 1; i <= NF; i++) cell[header[i]] = $i } "
		"%s { for (i = 1; i <= count; i++) printf \"%%s|\", cell[wanted[i]]; print \"\" }'",
		names, condition);
}

Test(units, a_task_has_its_core_counters_and_dependencies, .init = write_task_run)
{
	const char *load = "cell[\"task\"] == \"load\"", *parse = "cell[\"task\"] == \"parse\"";
	cr_expect_str_eq(columns(load, "task_id thread cpu begin_ns end_ns running_ns page-faults"),
			 "7|a|0|10|40|30|12|\n");
	cr_expect_str_eq(columns(parse, "task_id cpu dependency_kinds page-faults"),
			 "8|1|declared||\n");
	cr_expect_str_eq(columns(parse, "depends_on"), columns(load, "unit"));
}

Test(units, a_thread_is_cut_at_its_waits, .init = write_contended_run)
{
	cr_expect_str_eq(columns("cell[\"thread\"] == \"worker\"", "begin_ns end_ns ended_by site"),
			 "50|200|pthread_mutex_lock|lookup (cache.c:20)|\n"
			 "520|700|nanosleep|rest (app.c:40)|\n"
			 "800|900|||\n");
}

Test(units, no_cell_is_a_formula, .init = write_hostile_run)
{
	char *table = shell_ok("$WEFT export t.weft --format units");
	expect_contains(table, ",\"'=evil\"\"");
	cr_expect_null(strstr(table, ",\"=evil"));
	cr_expect_null(strstr(table, ",=evil"));
}

Test(dot, graphviz_draws_the_dependency, .init = write_task_run)
{
	need_program("dot");
	cr_expect_str_eq(shell_ok("$WEFT export t.weft --format dot | dot -Tplain | awk '"
				  "$1 == \"node\" { name[$2] = substr($7, 2) } "
				  "$1 == \"edge\" && / bold / { print name[$2], name[$3] }'"),
			 "load parse\n");
}

Test(dot, hostile_names_are_drawn_as_they_are, .init = write_hostile_run)
{
	need_program("dot");
	struct outcome drawn =
		shell("$WEFT export -f dot t.weft >t.dot 2>notes && dot -Tsvg t.dot");
	cr_expect_eq(drawn.status, 0, "%s", drawn.err);
	expect_contains(drawn.out, ">=evil&quot;&#39;\\;,&lt;b&gt;&amp;\\x1b[2J\\r\\nevil");
	expect_contains(drawn.out, "{}\\N #1<");
}
