/* A hundred children live at once, and each takes a lock at its start and again at its end. */
#include "common.h"

int main(void)
{
	int gate[2], status;
	char byte;

	CHECK(pipe(gate) == 0);
	for (int i = 0; i < 100; i++) {
		if (fork() != 0)
			continue;
		close(gate[1]);
		take(&work_lock, 1);
		CHECK(read(gate[0], &byte, 1) == 0);
		take(&work_lock, 1);
		return 0;
	}
	nap(150 * MILLISECOND);
	close(gate[1]);
	while (wait(&status) > 0)
		CHECK(status == 0);
	return 0;
}
