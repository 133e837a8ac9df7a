#include "symbols/fixture.h"

#include <unistd.h>

struct module_cache *cache;
struct address_space *space;
struct symbolizer *symbolizer;

void fixture_start(void)
{
	scratch();
	cache = module_cache_new();
	space = address_space_new(cache, getpid());
	symbolizer = symbolizer_new();
}

void fixture_end(void)
{
	symbolizer_free(symbolizer);
	address_space_free(space);
	module_cache_free(cache);
}

void *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	cr_assert(library, "%s", dlerror());
	address_space_refresh(space);
	return library;
}

void *load_built(const char *name)
{
	g_autofree char *relative = g_strconcat("programs/symbols/", name, NULL);

	return load(built(relative));
}

void compile(const char *compiler, const char *flags, const char *file, const char *output)
{
	if (shell("%s --version", compiler).status != 0)
		cr_skip_test("%s is not installed", compiler);
	shell_ok("%s -O2 -shared -fPIC %s -o %s '%s/%s'", compiler, flags, output,
		 source("test/programs/symbols"), file);
}

uint64_t site(void *library, const char *function)
{
	uint64_t (*report)(void) = dlsym(library, function);

	return report() - 1;
}

uint64_t lock_address(void *library, int number)
{
	uint64_t (*report)(int) = dlsym(library, "lock_number");

	return report(number);
}

struct frame frame_at(uint64_t address)
{
	struct frame frame;

	cr_assert_eq(symbolizer_frames(symbolizer, address_space_locate(space, address), &frame, 1),
		     1);
	return frame;
}

const char *variable_at(uint64_t address)
{
	g_autofree char *name =
		symbolizer_variable(symbolizer, address_space_locate(space, address));

	return g_intern_string(name ? name : "(none)");
}
