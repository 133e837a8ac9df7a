/* Weft beside allocators, sanitizers, other preloads and other languages' runtimes. */
#include "hazards/compare.h"

TestSuite(company, .init = hazards_start);

static json_t *compare_preloads(const char *other, bool weft_first)
{
	g_autofree char *plain = g_strdup_printf("LD_PRELOAD=%s workers 4 1000", other);
	g_autofree char *recorded =
		g_strdup_printf(PRELOADED "WEFT_EVENTS=all LD_PRELOAD=%s:%s workers 4 1000",
				weft_first ? "$LIBWEFT" : other, weft_first ? other : "$LIBWEFT");

	expect_same(plain, recorded);
	return whole_report();
}

static void expect_peace_with(const char *other)
{
	for (int weft_first = 0; weft_first < 2; weft_first++) {
		json_t *report = compare_preloads(other, weft_first);

		expect_acquisitions(report, "busy_lock", 2);
		expect_within(top_stack(report, "busy_lock", "waiters"), " wait_for_lock ");
	}
}

Test(company, jemalloc_before_and_after)
{
	expect_peace_with(require_library("libjemalloc.so.2"));
}

Test(company, tcmalloc_before_and_after)
{
	expect_peace_with(require_library("libtcmalloc_minimal.so.4"));
}

Test(company, an_allocator_that_makes_wrapped_calls_under_its_lock)
{
	expect_peace_with("$HAZARDS/liballocator.so");
}

Test(company, another_tool_that_wraps_the_same_call_sees_the_same_calls)
{
	expect_peace_with("$HAZARDS/libinterposer.so");
}

Test(company, constructors_and_destructors_on_either_side_of_ours_are_recorded)
{
	for (int weft_first = 0; weft_first < 2; weft_first++) {
		json_t *report = compare_preloads("$HAZARDS/libconstructor.so", weft_first);

		expect_acquisitions(report, "early_lock", 24);
		expect_number(total(report, "locks", "name", "early_lock", "contentions"), ==, 2);
	}
}

Test(company, two_copies_of_weft_count_once)
{
	shell_ok("cp $LIBWEFT $WEFT .");
	expect_same("workers 2 100", PRELOADED "LD_PRELOAD=$LIBWEFT:$PWD/libweft.so workers 2 100");
	expect_acquisitions(whole_report(), "work_lock", 200);
}

Test(company, only_the_programs_own_locks_and_threads_appear)
{
	json_t *report = compare("WEFT_EVENTS=all workers 2 100");

	expect_number(count_of(report, "locks"), ==, 2);
	expect_number(count_of(report, "threads"), ==, 4);
	expect_number(count_of(report, "processes"), ==, 1);
}

Test(company, the_launcher_keeps_the_users_preloads)
{
	expect_same("LD_PRELOAD=$HAZARDS/libinterposer.so workers 2 100 | head -1",
		    "LD_PRELOAD=$HAZARDS/libinterposer.so " LAUNCHED "workers 2 100 | head -1");
	expect_acquisitions(whole_report(), "work_lock", 200);
}

static void build_sanitized(const char *sanitizer)
{
	g_autofree char *command = g_strdup_printf(
		"gcc -D_GNU_SOURCE -g -fsanitize=%s $SOURCES/workers.c -o sanitized -pthread && "
		"./sanitized 1 1",
		sanitizer);

	require(command, "a working sanitizer");
}

Test(company, a_program_with_address_sanitizer)
{
	build_sanitized("address");
	expect_acquisitions(compare("./sanitized 2 100"), "work_lock", 200);
	expect_same("./sanitized 2 100", LAUNCHED "./sanitized 2 100");
	expect_acquisitions(whole_report(), "work_lock", 200);
}

Test(company, a_program_with_thread_sanitizer)
{
	build_sanitized("thread");
	/* Threads that reuse each other's rings must not look like a race. */
	expect_acquisitions(compare("WEFT_EVENTS=all ./sanitized 16 100"), "work_lock", 1600);
}

Test(company, a_rust_program)
{
	require("rustc -g $SOURCES/channels.rs", "rustc");
	json_t *report = compare("./channels");

	expect_number(total(report, "waits", "call", "futex_wait", "count"), >=, 1);
	expect_within(shell_ok("$WEFT report --json t.weft"), "\"channels::receive\"");
}

/* The program runs as ever, and both the terminal and the trace say why little was seen. */
static void expect_unseen(const char *command, const char *reason)
{
	struct outcome outcome = shell("$USER_RUN $WEFT record -o t.weft -- %s", command);

	cr_expect_eq(outcome.status, 0, "%s", outcome.err);
	cr_expect_str_eq(outcome.out, "done\n");
	expect_within(outcome.err, reason);
	expect_within(warnings_of(whole_report()), reason);
}

Test(company, a_static_program_is_called_unseen)
{
	require("cc -D_GNU_SOURCE -static $SOURCES/workers.c -o alone -pthread", "a static libc");
	expect_unseen("./alone 2 100", "statically linked");
	expect_within(warnings_of(compare_with(WITHOUT_PERF, "sh -c './alone 2 100; true'")),
		      "A child of sh");
	require_perf();
	expect_within(warnings_of(compare("sh -c './alone 2 100; true'")), "alone is statically");
}

Test(company, a_go_program_is_called_unseen)
{
	/* One that comes with Go, since building another would take seconds. */
	require("test -x \"$(go env GOROOT)/bin/gofmt\"", "Go");
	shell_ok("echo done > word.go; ln -s \"$(go env GOROOT)/bin/gofmt\" gofmt");
	expect_unseen("./gofmt < word.go", "Go program");
}

Test(company, a_setuid_program_is_called_unseen)
{
	require("[ $(id -u) = 0 ] && ! findmnt -no OPTIONS -T . | grep -q nosuid",
		"root, and setuid");
	become_ordinary("workers");
	shell_ok("chown 65533 bin/workers && chmod u+s bin/workers");
	expect_unseen("workers 2 100", "setuid");
}

Test(company, a_child_keeps_its_counters_when_another_fork_handler_runs_before_ours)
{
	require_perf();
	json_t *report = compare("WEFT_COUNTERS=page-faults early_fork_handler");

	expect_acquisitions(report, "work_lock", 1);
	cr_expect_null(strstr(warnings_of(report), "counters"), "%s", warnings_of(report));
}
