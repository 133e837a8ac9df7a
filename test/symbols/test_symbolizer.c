#include "symbols/fixture.h"
#include "symbols/names.h"

#include <unistd.h>

TestSuite(symbolizer, .init = fixture_start, .fini = fixture_end);

#define expect_text(actual, expected)                                                              \
	do {                                                                                       \
		const char *text = (actual);                                                       \
		cr_expect_str_eq(text, expected, "got %s, not %s", text, expected);                \
	} while (0)

static void expect_locks(void *library, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		expect_text(variable_at(lock_address(library, i)), names[i]);
}

static void expect_full_detail(void *library)
{
	struct location code = address_space_locate(space, site(library, "inlined_site"));
	struct frame frames[3];

	cr_assert_eq(symbolizer_frames(symbolizer, code, frames, 3), 2);
	expect_text(frames[0].function, "inner");
	expect_text(frames[1].function, "inlined_site");
	cr_expect(frames[0].inlined && !frames[1].inlined);
	cr_expect_eq(frames[0].line, *(unsigned *)dlsym(library, "inner_line"));
	cr_expect_eq(frames[1].line, *(unsigned *)dlsym(library, "outer_line"));
	for (int i = 0; i < 2; i++)
		cr_expect(g_str_has_suffix(frames[i].file, "/libspecimen.c"), "%s", frames[i].file);
	expect_text(frame_at(site(library, "inlined_site")).function, "inlined_site");
	expect_text(frame_at(site(library, "hidden_site")).function, "hidden");
	expect_locks(library,
		     (const char *[]){"cache_lock", "slots", "shards[1].lock", "grid[1][2]",
				      "pool.lock", "pool.ready", "pool.futex", "inner_lock", NULL});
}

static void expect_full_detail_with(const char *compiler, const char *flags)
{
	static int builds;
	g_autofree char *path = g_strdup_printf("./lib%d.so", builds++);

	compile(compiler, flags, "libspecimen.c", path);
	expect_full_detail(load(path));
}

Test(symbolizer, lines_inlined_frames_and_members)
{
	expect_full_detail(load_built("libspecimen.so"));
}

Test(symbolizer, older_compressed_and_link_time_dwarf)
{
	expect_full_detail_with("gcc", "-gdwarf-4 -gz");
	expect_full_detail_with("gcc", "-g -flto");
}

Test(symbolizer, clang_without_address_ranges)
{
	expect_full_detail_with("clang", "-gdwarf-5");
}

Test(symbolizer, a_second_symbolizer_reads_compressed_dwarf_again)
{
	compile("gcc", "-g -gz", "libspecimen.c", "lib.so");
	void *library = load("./lib.so");
	expect_full_detail(library);
	symbolizer_free(symbolizer);
	symbolizer = symbolizer_new();
	expect_full_detail(library);
}

static void split_off_debug_file(const char *flags)
{
	compile("gcc", flags, "libspecimen.c", "lib.so");
	shell_ok("objcopy --only-keep-debug lib.so lib.debug && "
		 "objcopy --strip-all --add-gnu-debuglink=lib.debug lib.so");
}

Test(symbolizer, a_debug_link_is_followed)
{
	split_off_debug_file("-g -Wl,--build-id=none");
	expect_full_detail(load("./lib.so"));
}

Test(symbolizer, a_debug_file_of_another_build_is_refused)
{
	split_off_debug_file("-g -Wl,--build-id");
	compile("gcc", "-g -O1 -Wl,--build-id", "libspecimen.c", "lib.debug");
	struct frame frame = frame_at(site(load("./lib.so"), "inlined_site"));
	expect_text(frame.function, "inlined_site");
	cr_expect_eq(frame.line, 0);
}

Test(symbolizer, what_dwz_moved_out_is_found)
{
	if (shell("dwz --version").status != 0)
		cr_skip_test("dwz is not installed");
	compile("gcc", "-gdwarf-4", "libspecimen.c", "lib.so");
	shell_ok("cp lib.so twin.so && dwz -m shared.debug lib.so twin.so");
	expect_full_detail(load("./lib.so"));
}

Test(symbolizer, what_dwz_moved_out_in_the_standard_form_is_found)
{
	if (shell("dwz --help | grep -q dwarf-5").status != 0)
		cr_skip_test("dwz is not installed");
	compile("gcc", "-gdwarf-5", "libspecimen.c", "lib.so");
	shell_ok("cp lib.so twin.so && dwz -5 -m shared.debug lib.so twin.so");
	expect_full_detail(load("./lib.so"));
}

Test(symbolizer, split_dwarf_is_found_beside_a_binary_that_was_built_elsewhere)
{
	compile("gcc", "-g -gsplit-dwarf -fdebug-prefix-map=$PWD=/nowhere -Wl,--build-id",
		"libspecimen.c", "lib.so");
	expect_full_detail(load("./lib.so"));
}

Test(symbolizer, symbols_alone_give_functions_and_offsets)
{
	compile("gcc", "-O3", "libspecimen.c", "lib.so");
	void *library = load("./lib.so");
	g_autofree char *shard =
		g_strdup_printf("shards+0x%zx", 6 * sizeof(long) + sizeof(pthread_mutex_t));

	expect_text(frame_at(site(library, "hidden_site")).function, "hidden");
	expect_locks(library, (const char *[]){"cache_lock", "slots", shard, NULL});
}

Test(symbolizer, a_stripped_function_does_not_take_its_neighbours_name)
{
	compile("gcc", "-s", "libspecimen.c", "lib.so");
	void *library = load("./lib.so");
	struct frame frame = frame_at(site(library, "hidden_site"));
	g_autofree char *expected = g_strdup_printf("lib.so+0x%lx", frame.address);

	expect_text(frame.function, expected);
	expect_text(frame_at(site(library, "inlined_site")).function, "inlined_site");
	expect_text(variable_at(lock_address(library, 0)), "(none)");
}

Test(symbolizer, stripped_code_gathers_at_the_start_of_its_function)
{
	compile("gcc", "-g", "libspecimen.c", "whole.so");
	uint64_t start = g_ascii_strtoull(
		shell_ok("strip -o lib.so whole.so && nm whole.so | grep -w hidden"), NULL, 16);
	void *library = load("./lib.so");
	struct location named = address_space_locate(space, site(library, "inlined_site"));

	cr_expect_eq(symbolizer_gather(symbolizer,
				       address_space_locate(space, site(library, "hidden_site")))
			     .address,
		     start);
	cr_expect_eq(symbolizer_gather(symbolizer, named).address, named.address);
}

static void expect_classes(void *library)
{
	struct location code = address_space_locate(space, site(library, "method_site"));
	struct frame frames[3];

	cr_assert_eq(symbolizer_frames(symbolizer, code, frames, 3), 2);
	expect_text(frames[0].function, "store::(anonymous namespace)::Probe::touch");
	expect_text(frames[1].function, "store::Table<int>::find");
	expect_locks(library, (const char *[]){"store::big_lock", "store::queue.lock",
					       "store::queue.ready", "store::stripes[2]", NULL});
}

Test(symbolizer, cplusplus_names_are_qualified)
{
	expect_classes(load_built("libclasses.so"));
}

Test(symbolizer, inlined_lambdas_are_told_apart)
{
	void *library = load_built("libclasses.so");
	struct frame one[8], two[8];

	symbolizer_frames(symbolizer,
			  address_space_locate(space, site(library, "first_lambda_site")), one, 8);
	symbolizer_frames(symbolizer,
			  address_space_locate(space, site(library, "second_lambda_site")), two, 8);
	cr_expect(strstr(one[0].function, "operator()") && !strstr(one[0].function, "unnamed"),
		  "%s", one[0].function);
	cr_expect_str_neq(one[0].function, two[0].function);
}

Test(symbolizer, cplusplus_from_clang)
{
	compile("clang++", "-g", "libclasses.cc", "lib.so");
	expect_classes(load("./lib.so"));
}

Test(symbolizer, the_c_library_goes_by_its_public_names)
{
	void *libc = load("libc.so.6");
	const char *names[] = {"read", "nanosleep", "malloc", "poll", "sched_yield"};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		expect_text(frame_at((uint64_t)dlsym(libc, names[i]) + 1).function, names[i]);
}

Test(symbolizer, linker_names_become_source_names)
{
	const char *functions[][2] = {
		{"work.part.0.constprop.1", "work"},
		{"work.cold", "work"},
		{"main.partition", "main.partition"},
		{"memcpy@@GLIBC_2.14", "memcpy"},
		{"_ZN2db4nameB5cxx11Ei.isra.0", "db::name"},
		{"_ZN4pool6worker17h0123456789abcdefE.llvm.77", "pool::worker"},
		{"_RNvCs1234_4pool6worker", "pool::worker"},
		{"_RNvMCs1234_4poolNtCs1234_4pool5Queue4push", "pool::Queue::push"},
		{"_Zebra", "_Zebra"},
	};
	const char *variables[][2] = {
		{"lock.0", "lock"}, {"worker.lock", "lock"}, {"_ZN2dbL4lockE", "db::lock"}};

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		g_autofree char *name = name_of_function(functions[i][0]);
		expect_text(name, functions[i][1]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
		g_autofree char *name = name_of_variable(variables[i][0]);
		expect_text(name, variables[i][1]);
	}
}
