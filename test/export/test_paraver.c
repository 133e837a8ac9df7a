#include "export/scenario.h"
#include "support/script.h"

static void export_paraver(const char *options)
{
	shell_ok("$WEFT export t.weft --format paraver -o t %s", options);
	cr_expect_str_empty(shell_ok("awk -F: 'NR > 1 && $6 < last; NR > 1 { last = $6 }' t.prv"));
}

Test(paraver, states_tile_each_thread, .init = write_contended_run)
{
	export_paraver("");
	expect_contains(shell_ok("head -1 t.prv"), "):1000_ns:1(4):1:1(2:1)\n");
	cr_expect_str_eq(shell_ok("grep '^1:.:1:1:2:' t.prv"), "1:0:1:1:2:0:50:2\n"
							       "1:2:1:1:2:50:200:1\n"
							       "1:0:1:1:2:200:500:5\n"
							       "1:0:1:1:2:500:520:40\n"
							       "1:2:1:1:2:520:600:1\n"
							       "1:0:1:1:2:600:650:40\n"
							       "1:2:1:1:2:650:700:1\n"
							       "1:0:1:1:2:700:800:41\n"
							       "1:2:1:1:2:800:900:1\n"
							       "1:0:1:1:2:900:1000:0\n");
	expect_contains(shell_ok("cat t.row"), "LEVEL THREAD SIZE 2\nmain (tid ");
}

Test(paraver, calls_have_the_numbers_of_extrae, .init = write_contended_run)
{
	export_paraver("");
	cr_expect_str_eq(shell_ok("grep '^2:0:1:1:2:.*:61000000:' t.prv | cut -d: -f6,8"),
			 "200:8\n520:0\n530:9\n530:0\n");
	expect_contains(shell_ok("cat t.pcf"), "\n8 pthread_mutex_lock\n");
	expect_contains(shell_ok("grep ^3 t.prv"), "3:0:1:1:1:500:500:0:1:1:2:520:520:");
}

Test(paraver, counters_are_differences_under_the_numbers_of_extrae)
{
	struct script *s = script_new();
	script_counter(s, "instructions");
	struct actor *a = script_thread(s, 0, "a", NULL);
	script_values(a, 10, EVENT_COUNTERS, 10, 10, 100);
	script_values(a, 20, EVENT_COUNTERS, 20, 20, 250);
	script_write(s, 20, "t.weft");
	export_paraver("");
	cr_expect_str_eq(shell_ok("grep ^2 t.prv | cut -d: -f6-"),
			 "0:42000050:0\n10:42000050:100\n20:42000050:150\n");
	expect_contains(shell_ok("cat t.counter-instructions.cfg"), "evt_type 1 42000050\n");
}

Test(paraver, a_window_starts_at_zero_and_has_only_its_threads, .init = write_contended_run)
{
	export_paraver("--from 300ns --to 560ns --thread worker");
	expect_contains(shell_ok("head -1 t.prv"), "):260_ns:1(4):1:1(1:1)\n");
	cr_expect_str_eq(shell_ok("grep '^[13]' t.prv"),
			 "1:0:1:1:1:0:200:5\n1:0:1:1:1:200:220:40\n1:2:1:1:1:220:260:1\n");
}

Test(paraver, a_gap_is_a_state_of_its_own)
{
	struct script *s = script_new();
	script_thread(s, 0, "a", NULL);
	script_gap(s, 40, 60);
	script_write(s, 100, "t.weft");
	export_paraver("");
	cr_expect_str_eq(shell_ok("grep ^1 t.prv | cut -d: -f6-"), "0:40:1\n40:60:14\n60:100:1\n");
}

Test(paraver, hosts_are_nodes_and_processes_are_tasks, .init = write_contended_run)
{
	struct script *s = script_new();
	g_free(script_host(s)->name);
	script_host(s)->name = g_strdup("other");
	script_host(s)->cpu_count = 2;
	script_process(s, 10, "child", script_thread(s, 0, "parent", NULL));
	script_write(s, 100, "other.weft");
	shell_ok("$WEFT merge t.weft other.weft -o both.weft && mv both.weft t.weft");
	export_paraver("");
	expect_contains(shell_ok("head -1 t.prv"), "_ns:2(4,2):1:3(2:1,1:2,1:2)\n");
	expect_contains(shell_ok("cat t.prv"), "\n1:6:1:3:1:10:");
	expect_contains(shell_ok("cat t.row"), "other (cpu 1)\n\nLEVEL NODE SIZE 2\n");
}

Test(paraver, hostile_names_stay_on_their_lines, .init = write_hostile_run)
{
	export_paraver("");
	expect_contains(shell_ok("cat t.pcf"), "\n1 =evil");
	cr_expect_eq(shell("cat t.pcf t.row t.*.cfg | grep -aP '^evil|[\\x00-\\x1f]'").status, 1);
}
