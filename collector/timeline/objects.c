#include "timeline/replay.h"

struct object_state *object_state_make(struct replay *replay, uint32_t id)
{
	struct object_state *object =
		g_hash_table_lookup(replay->undefined_objects, GUINT_TO_POINTER(id));
	if (object)
		return object;

	object = g_new0(struct object_state, 1);
	object->last_wake = NO_WAKE;
	TAILQ_INIT(&object->queued);
	TAILQ_INIT(&object->waiting);
	TAILQ_INIT(&object->woken);
	if (id < replay->object_limit)
		replay->objects[id] = object;
	else
		g_hash_table_insert(replay->undefined_objects, GUINT_TO_POINTER(id), object);
	return object;
}

void object_states_free(struct replay *replay)
{
	for (uint32_t id = 0; id < replay->object_limit; id++)
		g_free(replay->objects[id]);
	g_free(replay->objects);
	g_hash_table_unref(replay->undefined_objects);
}
