/* Finds the auxiliary vector where the ABI puts it: behind the environment. */
#include "common.h"

#include <elf.h>

int main(UNUSED int argc, UNUSED char **argv, char **environment)
{
	while (*environment++)
		continue;
	for (const Elf64_auxv_t *entry = (void *)environment; entry->a_type != AT_NULL; entry++)
		if (entry->a_type == AT_PAGESZ)
			printf("pages of %lu bytes\n", entry->a_un.a_val);
	return 0;
}
