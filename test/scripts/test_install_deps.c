/* scripts/install-deps, with stand-ins for the package tools that only say how they were called. */
#include "support/harness.h"

#include <criterion/criterion.h>
#include <string.h>

static struct outcome install(const char *missing, int uid, const char *arguments)
{
	shell_ok("mkdir -p bin && cd bin && tool() { printf '#!/bin/sh\\n%%s\\n' \"$2\" > $1; "
		 "chmod +x $1; };"
		 "tool dpkg-query 'for name in %s; do [ $name != $4 ] || exit 1; done; echo "
		 "installed';"
		 "tool apt-cache '[ $2 = pkgconf ] || echo Candidate: 1.0';"
		 "tool apt-get 'shift 3; echo apt-get \"$@\"'; tool id 'echo %d'; tool sudo "
		 "'printf \"sudo \"; \"$@\"'",
		 missing, uid);
	return shell("PATH=$PWD/bin:$PATH '%s' %s", source("scripts/install-deps"), arguments);
}

Test(install_deps, does_nothing_when_the_set_is_complete)
{
	struct outcome outcome = install("shellcheck pkgconf", 1000, "build test");
	cr_expect_eq(outcome.status, 0);
	cr_expect_str_empty(outcome.err);
}

Test(install_deps, says_what_it_installs_first_and_takes_the_name_that_exists)
{
	struct outcome outcome = install("make pkgconf pkg-config tmux", 0, "");
	cr_expect_eq(outcome.status, 0);
	cr_expect_str_eq(outcome.err,
			 "Installing these missing packages with apt-get: make pkgconf\n"
			 "apt-get update\n"
			 "apt-get install -y --no-install-recommends make pkg-config\n");
}

Test(install_deps, an_ordinary_user_goes_through_sudo)
{
	cr_expect(strstr(install("shellcheck", 1000, "lint").err, "\nsudo apt-get install"));
}

Test(install_deps, a_dry_run_and_a_wrong_set_install_nothing)
{
	struct outcome outcome = install("tmux", 0, "--dry-run test");
	cr_expect_str_eq(outcome.out, "tmux\n");
	cr_expect_str_empty(outcome.err);
	outcome = install("make", 0, "tests build");
	cr_expect_eq(outcome.status, 2);
	cr_expect_null(strstr(outcome.err, "apt-get"));
}
