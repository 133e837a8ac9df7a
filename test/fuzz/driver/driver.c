/* Gives libFuzzer one target: driver --target=NAME CORPUS [libFuzzer's flags] */
#include "fuzz/targets.h"

#include <stdio.h>

static const struct fuzz_target *chosen;

static void write_seeds(const char *corpus)
{
	g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	chosen->add_seeds(seeds);
	for (guint i = 0; i < seeds->len; i++) {
		g_autofree char *path = g_strdup_printf("%s/seed-%u", corpus, i);
		size_t size;
		const char *bytes = g_bytes_get_data(seeds->pdata[i], &size);

		g_assert_true(g_file_set_contents(path, bytes, (gssize)size, NULL));
	}
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	const struct fuzz_target *const targets[] = {FUZZ_TARGETS};

	for (size_t i = 0; i < G_N_ELEMENTS(targets) && *argc > 2; i++) {
		g_autofree char *flag = g_strconcat("--target=", targets[i]->name, NULL);

		if (g_str_equal((*argv)[1], flag))
			chosen = targets[i];
	}
	if (!chosen) {
		fprintf(stderr, "usage: %s --target=NAME CORPUS|CRASH [FLAG...]\n", **argv);
		exit(2);
	}
	/* A GLib function that refuses its arguments has found a bug. */
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	if (g_file_test((*argv)[2], G_FILE_TEST_IS_DIR))
		write_seeds((*argv)[2]);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	chosen->run(data, size);
	return 0;
}
