#include "symbols/fixture.h"
#include "symbols/unwinder.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(address_space, .init = fixture_start, .fini = fixture_end);

#define ELSEWHERE UINT64_C(0x200000000000)

static struct link_map *link_map_of(void *library)
{
	struct link_map *map;

	cr_assert_eq(dlinfo(library, RTLD_DI_LINKMAP, &map), 0);
	return map;
}

static void *load_copy(void)
{
	shell_ok("cp $PROGRAMS/symbols/libspecimen.so lib.so");
	return load("./lib.so");
}

static int announce(struct dl_phdr_info *module, G_GNUC_UNUSED size_t size,
		    G_GNUC_UNUSED void *data)
{
	address_space_add_loaded(space, module->dlpi_addr, module->dlpi_name);
	return 0;
}

Test(address_space, the_loader_and_the_kernel_agree)
{
	uint64_t addresses[] = {(uint64_t)announce, (uint64_t)g_free, getauxval(AT_SYSINFO_EHDR)};
	struct location before[G_N_ELEMENTS(addresses)];

	dl_iterate_phdr(announce, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
		before[i] = address_space_locate(space, addresses[i]);
	address_space_refresh(space);
	dl_iterate_phdr(announce, NULL);
	cr_expect_eq(address_space_generation(space), 0);
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
		struct location after = address_space_locate(space, addresses[i]);
		cr_expect(after.module && after.module == before[i].module);
		cr_expect_eq(after.address, before[i].address);
	}
	cr_expect_str_eq(frame_at(addresses[0]).function, "announce");
	cr_expect_str_eq(frame_at(addresses[2]).module, "[vdso]");
}

Test(address_space, a_program_without_pie_is_named_after_it_and_its_file_have_gone)
{
	int input, output;
	uint64_t code, lock;
	GPid pid;

	shell_ok("cp $PROGRAMS/symbols/fixed_address .");
	cr_assert(g_spawn_async_with_pipes(NULL, (char *[]){"./fixed_address", NULL}, NULL, 0, NULL,
					   NULL, &pid, &input, &output, NULL, NULL));
	FILE *stream = fdopen(output, "r");
	cr_assert_eq(fscanf(stream, "%lx %lx", &code, &lock), 2);
	unlink("fixed_address");
	address_space_free(space);
	space = address_space_new(cache, pid);
	address_space_refresh(space);
	close(input);
	cr_assert_eq(fscanf(stream, "%lx", &code), EOF);
	fclose(stream);

	cr_expect_str_eq(frame_at(code).function, "main");
	cr_expect_eq(frame_at(code).address, code);
	cr_expect(g_str_has_suffix(frame_at(code).module, "/fixed_address"));
	cr_expect_str_eq(variable_at(lock), "fixed_lock");
}

Test(address_space, a_library_that_is_rebuilt_while_loaded_keeps_its_names)
{
	void *library = load_copy();

	shell_ok("rm lib.so && cp $PROGRAMS/symbols/libframes.so lib.so");
	address_space_add_loaded(space, link_map_of(library)->l_addr, "./lib.so");
	address_space_refresh(space);
	cr_expect_eq(address_space_generation(space), 0);
	cr_expect_str_eq(frame_at(site(library, "hidden_site")).function, "hidden");
}

Test(address_space, another_file_of_the_same_name_is_refused)
{
	struct stat status;

	shell_ok("cp $PROGRAMS/symbols/libspecimen.so lib.so");
	g_autofree char *path = g_build_filename(scratch(), "lib.so", NULL);
	cr_assert_eq(stat(path, &status), 0);
	address_space_add_mapping(space, ELSEWHERE, 0x1000, 0x1000, status.st_ino + 1, path);
	cr_expect_str_eq(frame_at(ELSEWHERE + 0x150).function, "lib.so+0x1150");
}

Test(address_space, a_replaced_library_starts_a_generation_but_not_in_a_forked_child)
{
	address_space_add_loaded(space, ELSEWHERE, built("programs/symbols/libspecimen.so"));
	struct address_space *child = address_space_fork(space, getpid());
	struct location old = address_space_locate(space, ELSEWHERE + 1);

	address_space_add_loaded(space, ELSEWHERE, built("programs/symbols/libframes.so"));
	cr_expect_eq(address_space_generation(space), 1);
	cr_expect(g_str_has_suffix(frame_at(ELSEWHERE + 1).module, "/libframes.so"));
	cr_expect_eq(address_space_generation(child), 0);
	cr_expect_eq(address_space_locate(child, ELSEWHERE + 1).module, old.module);
	address_space_free(child);
}

Test(address_space, generated_code_belongs_to_no_module)
{
	address_space_add_loaded(space, ELSEWHERE, built("programs/symbols/libspecimen.so"));
	address_space_add_mapping(space, ELSEWHERE, 0x1000, 0, 0, "//anon");
	cr_expect_eq(address_space_generation(space), 1);
	cr_expect_str_eq(frame_at(ELSEWHERE + 16).function, "0x200000000010");
	cr_expect_str_eq(variable_at(ELSEWHERE + 16), "(none)");
}

Test(address_space, a_file_that_is_overwritten_in_place_loses_its_names)
{
	void *library = load_built("libspecimen.so");
	uint64_t address = ELSEWHERE + site(library, "hidden_site") - link_map_of(library)->l_addr;

	shell_ok("cp $PROGRAMS/symbols/libspecimen.so lib.so");
	address_space_add_loaded(space, ELSEWHERE, "./lib.so");
	cr_expect_str_eq(frame_at(address).function, "hidden");
	shell_ok("cp $PROGRAMS/symbols/libframes.so lib.so");
	cr_expect(g_str_has_prefix(frame_at(address).function, "lib.so+0x"));
	shell_ok(": > lib.so");
	cr_expect(g_str_has_prefix(frame_at(address).function, "lib.so+0x"));
}

static void question_module(struct unwinder *unwinder, uint64_t code, uint64_t lock)
{
	unsigned char stack[256] = {0};
	struct unwind_request request = {.space = space,
					 .start = {code, 0x7000000, 0x7000040},
					 .stack = {0x7000000, sizeof stack, stack}};
	uint64_t addresses[8];
	bool whole;

	cr_assert_geq(unwinder_walk(unwinder, &request, addresses, 8, &whole), 1);
	cr_assert(g_utf8_validate(frame_at(code).function, -1, NULL));
	cr_assert(g_utf8_validate(variable_at(lock), -1, NULL));
}

Test(address_space, damaged_files_still_give_an_answer)
{
	void *library = load_copy();
	uint64_t shift = ELSEWHERE - link_map_of(library)->l_addr;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct unwinder *unwinder = unwinder_new();
	g_autofree char *sound = NULL;
	size_t size;

	cr_assert(g_file_get_contents("lib.so", &sound, &size, NULL));
	for (int round = 0; round < 400; round++) {
		g_autofree char *bytes = memcpy(g_malloc(size), sound, size);
		size_t length = round % 10 ? size : (size_t)g_rand_int_range(random, 0, (int)size);

		for (int i = 0; i < 1 + round % 100; i++)
			bytes[g_rand_int_range(random, 0, (int)size)] = (char)g_rand_int(random);
		g_autofree char *name = g_strdup_printf("./%d.so", round);
		cr_assert(g_file_set_contents_full(name, bytes, (gssize)length, 0, 0600, NULL));
		address_space_add_loaded(space, ELSEWHERE, name);
		question_module(unwinder, site(library, "inlined_site") + shift,
				lock_address(library, 2) + shift);
	}
	unwinder_free(unwinder);
}
