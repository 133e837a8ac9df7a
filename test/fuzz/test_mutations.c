/* The fuzz targets on seeded mutations of their seeds, and on the inputs that once broke them. */
#include "fuzz/targets.h"

#include <criterion/criterion.h>

static void mutate(GByteArray *bytes, GRand *random)
{
	guint at = (guint)g_rand_int_range(random, 0, (int)bytes->len);
	guint other = (guint)g_rand_int_range(random, 0, (int)bytes->len);

	switch (g_rand_int_range(random, 0, 8)) {
	case 0:
		g_byte_array_set_size(bytes, MAX(at, other) + 1);
		break;
	case 1:
		memset(bytes->data + at, 0xff, MIN(bytes->len - at, other % 10));
		break;
	case 2:
		memmove(bytes->data + at, bytes->data + other,
			MIN(bytes->len - MAX(at, other), 12));
		break;
	case 3:
		bytes->data[at] = (uint8_t)g_rand_int_range(random, 0, 32);
		break;
	default:
		bytes->data[at] ^= (uint8_t)(1 << g_rand_int_range(random, 0, 8));
	}
}

static void run_regressions(const struct fuzz_target *target)
{
	g_autofree char *path = g_build_filename("test/fuzz/found", target->name, NULL);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *file = g_build_filename(path, name, NULL), *bytes = NULL;
		size_t size;

		cr_assert(g_file_get_contents(file, &bytes, &size, NULL));
		target->run((const uint8_t *)bytes, size);
	}
}

static void run_mutations(const struct fuzz_target *target, unsigned count)
{
	g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	run_regressions(target);
	target->add_seeds(seeds);
	cr_assert_gt(seeds->len, 0);
	for (unsigned i = 0; i < count; i++) {
		g_autoptr(GByteArray) bytes =
			g_bytes_unref_to_array(g_bytes_ref(seeds->pdata[i % seeds->len]));

		for (int changes = g_rand_int_range(random, 1, 6); changes > 0; changes--)
			mutate(bytes, random);
		target->run(bytes->data, bytes->len);
	}
}

Test(mutations, trace, .timeout = 120)
{
	run_mutations(&fuzz_trace, 300);
}

Test(mutations, events, .timeout = 120)
{
	run_mutations(&fuzz_events, 150);
}

Test(mutations, ring, .timeout = 120)
{
	run_mutations(&fuzz_ring, 60);
}

Test(mutations, settings, .timeout = 120)
{
	run_mutations(&fuzz_settings, 150);
}
