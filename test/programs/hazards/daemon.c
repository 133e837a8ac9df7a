/* Becomes a daemon, and works only once the test has seen the launched process end. */
#include "common.h"

int main(void)
{
	char *go;

	CHECK(asprintf(&go, "%s/go", getcwd(NULL, 0)) > 0);
	CHECK(daemon(0, 0) == 0);
	if (fork() != 0)
		_exit(0);
	for (int descriptor = 3; descriptor < 1024; descriptor++)
		close(descriptor);
	await_file(go);
	if (getuid() == 0)
		CHECK(setgid(65534) == 0 && setuid(65534) == 0);
	run_threads(2, work, (void *)500);
	contend(&work_lock, wait_for_lock);
	return 0;
}
