/* Threads whose last act is a vfork. The process must be left with no more descriptors. */
#include "common.h"

#include <dirent.h>

static int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static void *spawn(UNUSED void *unused)
{
	if (vfork() == 0) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		_exit(0);
	return NULL;
}

int main(void)
{
	int before = count_descriptors();

	for (int i = 0; i < 5; i++) {
		finish(start(spawn, NULL));
		wait(NULL);
	}
	printf("%d more\n", count_descriptors() - before);
	return 0;
}
