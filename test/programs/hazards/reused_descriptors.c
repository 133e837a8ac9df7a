/* Closes every descriptor, then puts one file under every number. Nobody else may touch it. */
#include "common.h"

#include <sys/resource.h>
#include <sys/stat.h>

static pthread_barrier_t turn;

static void *outlive_descriptors(UNUSED void *unused)
{
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
	return work((void *)100);
}

static void close_all(int limit)
{
	for (int descriptor = 3; descriptor < limit; descriptor++)
		close(descriptor);
}

int main(void)
{
	const int limit = getdtablesize();
	struct stat status;
	int still_open = 0;

	pthread_barrier_init(&turn, NULL, 2);
	pthread_t thread = start(outlive_descriptors, NULL);
	pthread_barrier_wait(&turn);
	close_all(limit);
	int file = memfd_create("precious", 0);
	CHECK(pwrite(file, "precious", 8, 0) == 8);
	for (int descriptor = file + 1; descriptor < limit; descriptor++)
		CHECK(dup2(file, descriptor) == descriptor);
	pthread_barrier_wait(&turn);
	finish(thread);
	contend(&work_lock, wait_for_lock);
	pid_t child = fork();
	take(&work_lock, 1);
	for (int descriptor = file; descriptor < limit; descriptor++)
		still_open += fstat(descriptor, &status) == 0 && status.st_size == 8;
	if (child == 0)
		_exit(still_open != limit - file);
	SHOW(status_of(child));
	SHOW(still_open);
	SHOW(lseek(file, 0, SEEK_CUR));
	close_all(limit);
	return 0;
}
