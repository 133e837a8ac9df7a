/* Enters a user namespace, which only a process of one thread may, and runs a command there. */
#include "common.h"

int main(UNUSED int argc, char **argv)
{
	if (unshare(CLONE_NEWUSER) != 0)
		return NOT_HERE;
	execv(argv[1], argv + 1);
	return 1;
}
