/* `weft record` stands between the program and whoever started it, and neither may notice. */
#include "support/assertions.h"
#include "support/harness.h"

#include <signal.h>

#define SIGNALS "$PROGRAMS/record/signals"
#define AWAIT "await() { until eval \"$1\"; do sleep 0.02; done; }; "

/* It must come out the same without weft. */
static void assert_script(const char *variables, const char *script, const char *expected)
{
	static const char *const launchers[] = {"", "$WEFT record -q -o t.weft --"};

	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
		const char *out = shell_ok("%s " SIGNALS " '%s' %s " SIGNALS " listen", variables,
					   script, launchers[i]);
		cr_assert(g_str_equal(out, g_strconcat(expected, " exit:7\n", NULL)),
			  "%s %s\ngives %s", launchers[i], script, out);
	}
	shell_ok("$WEFT verify t.weft");
}

static void assert_each_arrives_once(const char *variables, const char *target)
{
	GString *script = g_string_new("sync"), *expected = g_string_new(NULL);

	for (int signal = 1; signal < SIGRTMAX; signal++) {
		if (signal == SIGKILL || signal == SIGSTOP || signal == SIGTSTP ||
		    (signal > SIGSYS && signal < SIGRTMIN))
			continue;
		g_string_append_printf(script, " %s:%d read sync", target, signal);
		g_string_append_printf(expected, " %d", signal);
	}
	assert_script(variables, script->str, expected->str + 1);
}

Test(launcher, each_signal_to_its_pid_arrives_once)
{
	assert_each_arrives_once("", "pid");
	assert_each_arrives_once("LEADS_SESSION=1", "pid");
}

Test(launcher, each_signal_to_its_group_arrives_once)
{
	assert_each_arrives_once("", "group");
	assert_each_arrives_once("LEADS_SESSION=1", "group");
}

Test(launcher, one_for_the_group_does_not_hide_the_next_for_the_pid)
{
	assert_script("", "group:10 sync pid:10 sync group:10 sync", "10 10 10");
	assert_script("", "group:40 pid:40 group:40 group:40 pid:40 sync", "40 40 40 40 40");
}

Test(launcher, real_time_signals_keep_their_values_and_order)
{
	assert_script("", "queue:3 queue:1 queue:2 sync",
		      g_strdup_printf("%d=3 %d=1 %d=2", SIGRTMIN, SIGRTMIN, SIGRTMIN));
}

Test(launcher, the_terminals_signals_arrive_once)
{
	assert_script("", "key:C read sync key:\\ read sync resize read sync", "2 3 28");
	/* These go to the session's leader alone. */
	assert_script("LEADS_SESSION=1", "hangup read read sync", "1 18");
}

Test(launcher, the_job_stops_and_continues)
{
	assert_script("", "key:Z stopped group:18 read sync key:Z stopped group:18 read sync",
		      "stopped:20 18 stopped:20 18");
	assert_script("", "pid:20 stopped pid:18 read sync", "stopped:20 18");
	assert_script("", "group:19 stopped group:18 read sync", "stopped:19 18");
	assert_script("", "group:19 stopped pid:18 read sync pid:10 sync", "stopped:19 18 10");
	assert_script("", "listener:19 stopped listener:18 read sync", "stopped:19 18");
}

Test(launcher, the_program_is_its_only_child_and_inherits_what_it_would_have)
{
	const char *portrait = "grep -E 'Sig(Blk|Ign)' /proc/self/status";

	cr_assert_str_eq(shell_ok("trap '' HUP CHLD; $WEFT record -q -- %s", portrait),
			 shell_ok("trap '' HUP CHLD; %s", portrait));
	shell_ok("$WEFT record -q -- sh -c 'test $(cat /proc/$PPID/task/*/children) = $$'");
}

Test(launcher, a_signal_for_the_parent_reaches_the_parent)
{
	cr_assert_str_eq(shell_ok(AWAIT
				  "trap 'touch told' USR1; $WEFT record -q -- sh -c 'kill -USR1 "
				  "$PPID; until [ -e told ]; do sleep 0.02; done' & "
				  "await '[ -e told ]'; wait; echo done"),
			 "done\n");
}

/* The program goes on until the reader has seen the end, so a descriptor that is kept hangs. */
#define UNTIL_SEEN "until [ -e seen ]; do sleep 0.02; done"

Test(launcher, a_reader_sees_the_end_when_the_program_closes_its_output)
{
	static const char *const launchers[] = {"$WEFT record --", "env LD_PRELOAD=$LIBWEFT"};

	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
		shell_ok("%s sh -c 'exec >&-; " UNTIL_SEEN "' | (cat; touch seen); rm seen",
			 launchers[i]);
		shell_ok("%s sh -c 'exec >&- 2>&-; " UNTIL_SEEN
			 "' 2>&1 | (cat; touch seen); rm seen",
			 launchers[i]);
		shell_ok("(yes; touch seen) | %s sh -c 'exec <&-; " UNTIL_SEEN "'; rm seen",
			 launchers[i]);
	}
	cr_assert(strstr(shell_ok("$WEFT record -- cat /dev/null 2>&1 | cat"), "weft: recorded"));
}

Test(launcher, an_inherited_flock_comes_free)
{
	need_program("flock");
	shell_ok("(flock 9; touch held; exec $WEFT record -- sh -c 'exec 9>&-; " UNTIL_SEEN
		 "') 9>lock & " AWAIT "await '[ -e held ]'; flock lock touch seen; wait");
}

Test(launcher, it_says_when_it_waits_for_a_daemon_and_a_signal_ends_that)
{
	shell_ok(AWAIT "$WEFT record -q -o t.weft -- sh -c '(" UNTIL_SEEN
		       "; touch gone) &' 2>err & "
		       "await 'grep -q \"waiting for.*sh (pid\" err'; kill $!; wait $! && "
		       "touch seen && await '[ -e gone ]' && $WEFT verify t.weft");
}

Test(launcher, no_message_goes_into_the_trace_when_standard_error_is_closed)
{
	shell_ok("$WEFT record -o t.weft -- sh -c '! test -e /proc/$$/fd/2' <&- >&- 2>&- && "
		 "$WEFT verify t.weft");
}
