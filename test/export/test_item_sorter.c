#include "export/scenario.h"
#include "output/export/item_sorter.h"

struct seen {
	struct item last;
	uint32_t count;
};

/* An item's `stack` is its place in the input. */
static void check_order(void *context, const struct item *item)
{
	struct seen *seen = context;
	const struct item *last = &seen->last;
	if (seen->count++ > 0 && (last->begin != item->begin ? last->begin > item->begin
				  : last->kind != item->kind ? last->kind > item->kind
				  : last->end != item->end   ? last->end < item->end
							     : last->stack >= item->stack))
		cr_assert_fail("item %u came after item %u", item->stack, last->stack);
	seen->last = *item;
}

static struct item_sorter *fill(size_t capacity, uint32_t count)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(count);
	struct item_sorter *sorter = item_sorter_new(capacity);
	for (uint32_t i = 0; i < count; i++) {
		struct item item = {.stack = i};
		item.begin = g_rand_int_range(random, 0, 50);
		item.end = item.begin + g_rand_int_range(random, 0, 3);
		item.kind = g_rand_boolean(random) ? ITEM_WAIT : ITEM_ON_CPU;
		item_sorter_add(sorter, &item);
	}
	return sorter;
}

Test(item_sorter, sorts_stably_however_much_is_spilled)
{
	const uint32_t counts[] = {0, 1, 99, 100, 101, 200, 5003};
	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		struct item_sorter *sorter = fill(100, counts[i]);
		struct seen seen = {0};
		cr_assert(item_sorter_drain(sorter, check_order, &seen, NULL));
		cr_assert_eq(seen.count, counts[i]);
		item_sorter_free(sorter);
	}
}

Test(item_sorter, says_when_it_cannot_spill)
{
	g_setenv("TMPDIR", "/nonexistent", TRUE);
	struct item_sorter *sorter = fill(100, 300);
	g_autoptr(GError) error = NULL;
	cr_assert_not(item_sorter_drain(sorter, check_order, &(struct seen){0}, &error));
	expect_contains(error->message, "/nonexistent: No such file");
	item_sorter_free(sorter);
}
