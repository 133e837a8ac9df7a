/* wild_writes SEED: a program with a memory bug, which ends up writing over weft's shared memory.
 */
#include "common.h"

static void scribble(uint64_t *words, size_t size)
{
	const size_t page = getpagesize();
	unsigned char resident;

	for (size_t at = 0; at < size && at < (64 << 20); at += page)
		if (mincore((char *)words + at, page, &resident) == 0 && resident & 1)
			for (int i = 0; i < 8; i++)
				words[(at + random() % page) / 8] = (uint64_t)random()
								    << random() % 40;
}

int main(int argc, char **argv)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], permissions[5];
	uintptr_t from, to;
	int found = 0;

	CHECK(argc == 2 && maps);
	srandom(atoi(argv[1]));
	run_threads(2, work, (void *)2000);
	contend(&work_lock, wait_for_lock);
	while (fgets(line, sizeof line, maps)) {
		if (sscanf(line, "%lx-%lx %4s", &from, &to, permissions) == 3 &&
		    strcmp(permissions, "rw-s") == 0 && strstr(line, "memfd:")) {
			scribble((uint64_t *)from, to - from);
			found++;
		}
	}
	dprintf(1, "%s\n", found ? "scribbled" : "nothing to scribble on");
	/* By SIGKILL, since it is the collector's fate that is tested and not the program's. */
	raise(SIGKILL);
}
