#include "base/output_file.h"
#include "support/harness.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void start(struct output_file *file, const char *path)
{
	cr_assert(output_file_open(file, path, NULL, NULL));
	fputs("new", file->stream);
}

Test(output_file, replaces_the_old_file_only_when_whole)
{
	struct output_file file;
	shell_ok("printf old > out");
	start(&file, "out");
	fflush(file.stream);
	cr_expect_str_eq(shell_ok("cat out"), "old");
	cr_assert(output_file_commit(&file, NULL));
	cr_expect_str_eq(shell_ok("ls -A; stat -c %%a out; cat out"), "out\n600\nnew");
}

Test(output_file, a_failed_write_leaves_the_old_file)
{
	struct output_file file;
	struct rlimit limit;
	g_autoptr(GError) error = NULL;
	shell_ok("printf old > out");
	start(&file, "out");
	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, limit.rlim_max});
	bool committed = output_file_commit(&file, &error);
	setrlimit(RLIMIT_FSIZE, &limit);
	cr_assert_not(committed);
	cr_expect(g_str_has_suffix(error->message, "out: File too large"), "%s", error->message);
	cr_expect_str_eq(shell_ok("ls -A; cat out"), "out\nold");
}

Test(output_file, an_interrupt_leaves_nothing)
{
	scratch();
	pid_t child = fork();
	if (child == 0) {
		struct output_file file;
		signal(SIGTERM, SIG_DFL);
		if (output_file_open(&file, "out", NULL, NULL))
			raise(SIGTERM);
		_exit(0);
	}
	int status;
	waitpid(child, &status, 0);
	cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
	cr_expect_str_eq(shell_ok("ls -A"), "");
}

Test(output_file, never_overwrites_its_input_by_any_name)
{
	shell_ok("echo trace > in; ln in hard; ln -s in soft");
	for (const char *const *path = (const char *const[]){"./in", "hard", "soft", NULL}; *path;
	     path++) {
		struct output_file file;
		g_autoptr(GError) error = NULL;
		cr_assert_not(output_file_open(&file, *path, "in", &error));
		cr_expect_eq(error->code, ERROR_USAGE);
	}
}

Test(output_file, writes_through_a_link)
{
	struct output_file file;
	shell_ok("echo old > target; ln -s target link");
	start(&file, "link");
	cr_assert(output_file_commit(&file, NULL));
	cr_expect_str_eq(shell_ok("test -L link && cat target"), "new");
}

Test(output_file, a_device_is_written_in_place)
{
	struct output_file file;
	start(&file, "/dev/full");
	cr_assert_null(file.temporary);
	cr_expect_not(output_file_commit(&file, NULL));
}

Test(output_file, an_impossible_path_fails_at_once)
{
	struct output_file file;
	scratch();
	cr_expect_not(output_file_open(&file, "missing/out", NULL, NULL));
	cr_expect_not(output_file_open(&file, ".", NULL, NULL));
	cr_expect_not(output_file_open(&file, "", NULL, NULL));
}
