/* A recording is its owner's alone, and the collector trusts nothing that the program can write. */
#include "hazards/compare.h"

TestSuite(safety, .init = hazards_start);

Test(safety, the_trace_is_private_whatever_the_umask)
{
	cr_expect_str_eq(shell_ok(AWAIT "umask 0; " PRELOADED
					"two_halves 2 > /dev/null & await halfway; "
					"await t.weft.partial; stat -c %%a t.weft.partial; touch "
					"go; wait; stat -c %%a t.weft"),
			 "600\n600\n");
}

Test(safety, another_user_can_neither_read_nor_steer_a_recording)
{
	require("[ $(id -u) = 0 ]", "root, to be two users");
	become_ordinary("two_halves");
	const char *allowed = shell_ok(
		AWAIT PRELOADED "two_halves 200 > /dev/null & await halfway; exec 2> refusals; "
				"for command in \"ctl $! pause\" \"ctl $! snapshot -o copy.weft\" "
				"\"top --json --count 1 $!\" "
				"'report t.weft.partial'; do $USER_RUN $WEFT $command; [ $? = 1 ] "
				"|| echo $command; done; "
				"touch go; wait");

	cr_expect_str_empty(allowed, "%s", allowed);
	shell_ok("[ ! -e copy.weft ]");
	expect_acquisitions(whole_report(), "work_lock", 200);
}

Test(safety, a_link_at_the_partial_name_is_not_followed)
{
	shell("echo precious > victim; ln -s victim t.weft.partial; " PRELOADED "workers 1 1");
	cr_expect_str_eq(shell_ok("cat victim"), "precious\n");
}

Test(safety, wild_writes_into_shared_memory_do_not_bring_the_collector_down)
{
	for (int seed = 1; seed <= 8; seed++) {
		struct outcome outcome = shell("rm -f t.weft; " LAUNCHED "wild_writes %d", seed);

		cr_expect_str_eq(outcome.out, "scribbled\n");
		cr_expect(outcome.status > 128, "seed %d: %d %s", seed, outcome.status,
			  outcome.err);
		shell_ok("$WEFT verify t.weft && $WEFT report t.weft");
	}
}

Test(safety, a_changed_or_missing_byte_of_a_real_trace_fails_verification)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree char *bytes = NULL;
	size_t size;

	compare("workers 2 100");
	cr_assert(g_file_get_contents("t.weft", &bytes, &size, NULL));
	for (int round = 0; round < 8; round++) {
		int at = g_rand_int_range(random, 0, (int)size);

		bytes[at] ^= 0x10;
		g_file_set_contents("changed.weft", bytes, (gssize)size, NULL);
		bytes[at] ^= 0x10;
		g_file_set_contents("cut.weft", bytes, at, NULL);
		cr_expect_eq(shell("$WEFT verify changed.weft").status, 1, "changed at %d", at);
		cr_expect_eq(shell("$WEFT verify cut.weft").status, 1, "cut at %d", at);
	}
}
