/*
 * A small task pool that tells weft about its tasks. It fills a grid of tiles, each of which needs
 * the one above it and the one to its left. The tiles on the diagonal take longer.
 *
 *   cc -O2 -g -pthread -Iinclude docs/examples/task_pool.c -o task_pool
 *   weft record -o pool.weft -- ./task_pool
 *   weft export pool.weft --format dot -o pool.dot
 */
#include <pthread.h>
#include <stdio.h>
#include <weft.h>

enum {
	SIDE = 6,
	TILES = SIDE * SIDE,
	WORKERS = 2,
};

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t pool_changed = PTHREAD_COND_INITIALIZER;
static int unmet[TILES]; /* dependencies */
static int ready[TILES], ready_count, taken_count;
static unsigned long results[TILES];

static void compute(int tile)
{
	long steps = tile / SIDE == tile % SIDE ? 4000000 : 1000000;
	unsigned long state =
		(tile >= SIDE ? results[tile - SIDE] : 1) + (tile % SIDE ? results[tile - 1] : 1);
	for (long i = 0; i < steps; i++)
		state = (state ^ state >> 7) * 6364136223846793005UL + 1;
	results[tile] = state;
}

/* Returns -1 when every tile has been taken. */
static int take_tile(void)
{
	pthread_mutex_lock(&pool_lock);
	while (taken_count == ready_count && taken_count < TILES)
		pthread_cond_wait(&pool_changed, &pool_lock);
	int tile = taken_count < TILES ? ready[taken_count++] : -1;
	pthread_mutex_unlock(&pool_lock);
	return tile;
}

static void finish_tile(int tile)
{
	pthread_mutex_lock(&pool_lock);
	if (tile + SIDE < TILES && --unmet[tile + SIDE] == 0)
		ready[ready_count++] = tile + SIDE;
	if ((tile + 1) % SIDE && --unmet[tile + 1] == 0)
		ready[ready_count++] = tile + 1;
	pthread_cond_broadcast(&pool_changed);
	pthread_mutex_unlock(&pool_lock);
}

static void *worker(void *unused)
{
	for (int tile; (tile = take_tile()) >= 0;) {
		weft_task_begin((uint64_t)tile, tile / SIDE == tile % SIDE ? "diagonal" : "tile");
		compute(tile);
		weft_task_end();
		finish_tile(tile);
	}
	return unused;
}

static void depend(int tile, int earlier)
{
	unmet[tile]++;
	weft_task_depends((uint64_t)tile, (uint64_t)earlier);
}

int main(void)
{
	pthread_t workers[WORKERS];

	weft_ignore_thread(); /* this one only hands out the work */
	for (int tile = 0; tile < TILES; tile++) {
		if (tile >= SIDE)
			depend(tile, tile - SIDE);
		if (tile % SIDE)
			depend(tile, tile - 1);
	}
	ready[ready_count++] = 0;
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, worker, NULL);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	printf("%lx\n", results[TILES - 1]);
	return 0;
}
