/*
 * Three stages joined by bounded queues, of which `compress` is the slowest. The fixes `compress`
 * and `parse` halve those stages.
 */
#include "whatif/work.h"

enum {
	ITEMS = 600
};

static struct queue parsed = QUEUE(8), compressed = QUEUE(8);
static long parse_units = 160, compress_units = 600;

STEP void parse(void)
{
	work(parse_units);
}

STEP void compress(void)
{
	work(compress_units);
}

STEP void store(void)
{
	work(80);
}

static void *stage(void *number)
{
	for (int i = 0; i < ITEMS; i++) {
		if ((long)number == 0) {
			parse();
			queue_put(&parsed);
		} else if ((long)number == 1) {
			queue_take(&parsed);
			compress();
			queue_put(&compressed);
		} else {
			queue_take(&compressed);
			store();
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	parse_units /= has_fix(argc, argv, "parse") ? 2 : 1;
	compress_units /= has_fix(argc, argv, "compress") ? 2 : 1;
	run_threads(3, stage);
}
