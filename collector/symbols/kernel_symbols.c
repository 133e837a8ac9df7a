#include "symbols/kernel_symbols.h"

#include "base/numbers.h"
#include "base/search.h"
#include "symbols/module.h"

struct function {
	uint64_t start;
	const char *name;
};

static char kernel_path[] = KERNEL_MODULE;
static struct module kernel = {.path = kernel_path};

static int by_start(const void *left, const void *right)
{
	return compare_numbers(((const struct function *)left)->start,
			       ((const struct function *)right)->start);
}

/* A line is "ADDRESS TYPE NAME", and perhaps a tab and a module. */
static void *read_functions(G_GNUC_UNUSED void *unused)
{
	static char *text;
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct function));

	g_file_get_contents("/proc/kallsyms", &text, NULL, NULL);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct function function = {g_ascii_strtoull(line, &line, 16)};
		if (!function.start || g_ascii_strncasecmp(line, " t ", 3) != 0)
			continue;
		line += 3;
		function.name = strsep(&line, "\t");
		g_array_append_val(functions, function);
	}
	g_array_sort(functions, by_start);
	return functions;
}

static const GArray *all_functions(void)
{
	static GOnce once = G_ONCE_INIT;
	return g_once(&once, read_functions, NULL);
}

struct location kernel_locate(uint64_t address)
{
	const GArray *functions = all_functions();
	guint after = FIRST_WHERE(i, functions->len,
				  g_array_index(functions, struct function, i).start > address);

	return after ? (struct location){&kernel, after - 1} : (struct location){0};
}

const char *kernel_function(struct location location)
{
	return location.module == &kernel
		       ? g_array_index(all_functions(), struct function, location.address).name
		       : NULL;
}
