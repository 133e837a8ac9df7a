/* Its IFUNC resolver runs before the loader has relocated a preloaded library. */
#include "resolver.h"

int chosen_in_library(void)
{
	return chosen();
}
