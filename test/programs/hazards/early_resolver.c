/* Its IFUNC resolver runs before the loader has filled in any TLS. */
#include "common.h"
#include "resolver.h"

int main(void)
{
	SHOW(chosen());
	SHOW(chosen_in_library());
	take(&work_lock, 10);
	return 0;
}
