/* `make install` and what it installs, used from a prefix that has been moved elsewhere. */
#include "support/harness.h"

#include <criterion/criterion.h>
#include <string.h>

/* With -o, make installs the build that is under test as it is. */
static void make(const char *target)
{
	shell_ok("MAKEFLAGS= make -s -C '%s' -o all BUILD='%s' %s DESTDIR=\"$PWD/a root\" "
		 "PREFIX=/opt/weft",
		 source("."), built("."), target);
}

static void install(void)
{
	make("install");
	shell_ok("mv 'a root/opt/weft' prefix");
}

Test(install, uninstall_removes_its_own_files_and_no_others)
{
	make("install");
	shell_ok("cd 'a root/opt/weft' && touch bin/other share/man/man1/weft-other.1");
	make("uninstall");
	cr_assert_str_eq(shell_ok("cd 'a root/opt/weft' && find . ! -type d | sort"),
			 "./bin/other\n./share/man/man1/weft-other.1\n");
}

Test(install, both_ways_of_recording_work, .init = install)
{
	shell_ok("prefix/bin/weft record -o a.weft -- $PROGRAMS/export/turns && "
		 "WEFT_OUTPUT=b.weft LD_PRELOAD=$PWD/prefix/lib/libweft.so $PROGRAMS/export/turns");
	for (const char *name = "ab"; *name; name++) {
		json_t *report = shell_json("prefix/bin/weft report --json %c.weft", *name);
		json_t *lock = json_find(json_object_get(report, "locks"), "name", "turn");
		cr_expect_eq(json_number_at(lock, "acquisitions"), 30);
	}
}

Test(install, pkg_config_names_the_header_and_the_library, .init = install)
{
	cr_assert_str_eq(
		shell_ok("export PKG_CONFIG_PATH=prefix/lib/pkgconfig; "
			 "test -f prefix/include/weft.h && echo $(pkg-config --cflags --libs "
			 "weft) $(pkg-config --variable=preload weft)"),
		"-I/opt/weft/include /opt/weft/lib/libweft.so\n");
}

Test(install, every_flag_of_every_command_is_in_its_man_page, .init = install)
{
	char *pages = shell_ok(
		"for page in prefix/share/man/man1/weft-*.1; do name=$(basename $page .1); echo "
		"$name;"
		"for flag in $($WEFT ${name#weft-} --help | grep -oP '^  (-., )?\\K--[a-z-]+'); do "
		"tr -d '\\\\' <$page | grep -q -- \"^fB.*$flag\" || echo lacks $flag; done; done");
	cr_expect_not_null(strstr(pages, "weft-record\nweft-report\n"), "%s", pages);
	cr_expect_null(strstr(pages, "lacks"), "%s", pages);
}

/* `words` follow "weft", split as bash splits them; the last is being completed. */
static void expect_completion(const char *words, const char *expected)
{
	char *offered =
		shell_ok("touch t.weft t.txt; . '%s'; COMP_WORDS=(\"$WEFT\" %s); "
			 "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _weft; echo -n ${COMPREPLY[*]}",
			 source("scripts/completion.bash"), words);
	cr_expect_str_eq(offered, expected, "%s: '%s'", words, offered);
}

Test(install, bash_completes_commands_flags_values_and_traces)
{
	expect_completion("re", "record report");
	expect_completion("help exp", "export");
	expect_completion("export --for", "--format");
	expect_completion("export --format p", "perfetto paraver pprof");
	expect_completion("export --format = c", "callgrind csv");
	expect_completion("export -w ''", "cpu wait blame");
	expect_completion("report t", "t.weft");
	expect_completion("ctl 1 s", "snapshot");
}
