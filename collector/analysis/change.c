#include "analysis/change.h"

void change_clear(struct change *change)
{
	g_free(change->faster_locks);
	g_free(change->function);
	g_free(change->region);
	g_clear_pointer(&change->faster_threads, g_array_unref);
	g_free(change->removed_locks);
	g_free(change->balanced_barriers);
	g_free(change->skipped_stacks);
	g_free(change->skipped_calls);
	g_free(change->prompt_stacks);
	g_clear_pointer(&change->pool, g_array_unref);
	g_clear_pointer(&change->namesakes, g_array_unref);
	*change = (struct change){0};
}
