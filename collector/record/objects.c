#include "record/objects.h"

#include "record/namer.h"
#include "record/shared_mappings.h"
#include "record/stacks.h"

enum {
	RECENT_SIZE = 256,
	/* Any more sites that make objects at one address take turns with a new number. */
	SITES_REMEMBERED = 4,
};

/* All that has been at one address of a process. */
struct place {
	uint64_t address;
	const char *user_name;       /* interned */
	const struct module *module; /* that it lay in after this many unloads */
	uint32_t unloads;
	bool is_live, wants_better_stack;
	struct incarnation {
		uint32_t id, stack;
		enum object_kind kind;
	} latest[SITES_REMEMBERED]; /* [0] is the present one */
};

/* Counted references: its process's, and those of the children forked from that. */
struct process_objects {
	GHashTable *places;
	struct place *recent[RECENT_SIZE];
	struct process_objects *parent;
	struct shared_mappings *mappings;
	uint64_t mappings_read_in; /* a round */
};

struct object_table {
	uint32_t last_id;
	GHashTable *shared; /* "device:inode:offset:kind" -> id; NULL while there is one process */
};

struct object_table *object_table_new(void)
{
	return g_new0(struct object_table, 1);
}

void object_table_free(struct object_table *table)
{
	g_clear_pointer(&table->shared, g_hash_table_unref);
	g_free(table);
}

struct process_objects *process_objects_new(void)
{
	struct process_objects *objects = g_rc_box_new0(struct process_objects);
	objects->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return objects;
}

static void clear_objects(gpointer pointer)
{
	struct process_objects *objects = pointer;
	g_hash_table_unref(objects->places);
	g_clear_pointer(&objects->mappings, shared_mappings_free);
	g_clear_pointer(&objects->parent, process_objects_free);
}

void process_objects_free(struct process_objects *objects)
{
	g_rc_box_release_full(objects, clear_objects);
}

void process_objects_inherit(struct process_objects *child, struct process_objects *parent)
{
	/* Only one generation back, or a chain of forks would keep all its forebears' tables. */
	if (parent->parent && !g_hash_table_size(parent->places))
		parent = parent->parent;
	else
		g_clear_pointer(&parent->parent, process_objects_free);
	child->parent = g_rc_box_acquire(parent);
}

static inline __attribute__((always_inline)) struct place *
find_place(struct process_objects *objects, uint64_t address)
{
	struct place **recent = &objects->recent[(address >> 3 ^ address >> 11) % RECENT_SIZE];

	if (G_LIKELY(*recent && (*recent)->address == address))
		return *recent;
	struct place *place = g_hash_table_lookup(objects->places, (gpointer)address);
	if (!place) {
		place = g_new0(struct place, 1);
		place->address = address;
		g_hash_table_insert(objects->places, (gpointer)address, place);
	}
	return *recent = place;
}

static struct object describe(const struct tracked_process *process, const struct place *place)
{
	return (struct object){.kind = place->latest->kind,
			       .name = place->user_name,
			       .process = process->id,
			       .stack = place->latest->stack,
			       .address = place->address};
}

static void define(struct recorder *recorder, struct tracked_process *process,
		   const struct place *place)
{
	struct object object = describe(process, place);
	namer_add_object(recorder->namer, place->latest->id, &object,
			 stacks_locate(recorder, process, place->address));
}

/* What the object is called in every process that maps it; NULL if it is private. */
static char *shared_key(struct recorder *recorder, struct tracked_process *process,
			uint64_t address, enum object_kind kind)
{
	struct process_objects *objects = process->objects;

	if (objects->mappings_read_in != recorder->round && !process->exec_pending) {
		objects->mappings_read_in = recorder->round;
		shared_mappings_refresh(&objects->mappings, process->definition.pid);
	}
	g_autofree char *place = shared_mappings_identify(objects->mappings, address);
	return place ? g_strdup_printf("%s:%d", place, kind) : NULL;
}

void objects_begin_sharing(struct recorder *recorder)
{
	if (recorder->objects->shared)
		return;
	recorder->objects->shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	g_autoptr(GList) processes = tasks_processes(recorder);
	for (GList *item = processes; item; item = item->next) {
		struct tracked_process *process = item->data;
		g_autoptr(GList) places = g_hash_table_get_values(process->objects->places);
		for (GList *entry = places; entry; entry = entry->next) {
			const struct place *place = entry->data;
			char *key = place->is_live ? shared_key(recorder, process, place->address,
								place->latest->kind)
						   : NULL;
			if (key)
				g_hash_table_insert(recorder->objects->shared, key,
						    GUINT_TO_POINTER(place->latest->id));
		}
	}
}

/* Moves the same object's earlier life to the front; else makes room there, with id 0. */
static void recall(struct place *place, enum object_kind kind, uint32_t stack, bool is_variable)
{
	size_t found = 0;

	while (found < SITES_REMEMBERED &&
	       !(place->latest[found].id && place->latest[found].kind == kind &&
		 (is_variable || place->latest[found].stack == stack)))
		found++;
	struct incarnation life = found < SITES_REMEMBERED ? place->latest[found]
							   : (struct incarnation){0, stack, kind};
	memmove(place->latest + 1, place->latest, MIN(found, SITES_REMEMBERED - 1) * sizeof life);
	place->latest[0] = life;
}

/* A variable of an unloaded library has nothing to do with what came to its address. */
static void check_module(struct recorder *recorder, struct tracked_process *process,
			 struct place *place)
{
	if (place->latest->id && place->unloads == process->unloads)
		return;

	const struct module *module = stacks_locate(recorder, process, place->address).module;
	if (place->latest->id && module != place->module)
		*place = (struct place){.address = place->address};
	place->module = module;
	place->unloads = process->unloads;
}

static __attribute__((noinline)) void begin_life(struct recorder *recorder,
						 struct tracked_process *process,
						 struct place *place, enum object_kind kind,
						 uint32_t stack, bool is_site_only)
{
	struct object_table *table = recorder->objects;

	place->is_live = true;
	recall(place, kind, stack, place->module != NULL);
	if (place->latest->id)
		return;

	char *key = table->shared ? shared_key(recorder, process, place->address, kind) : NULL;
	place->latest->id = key ? GPOINTER_TO_UINT(g_hash_table_lookup(table->shared, key)) : 0;
	place->wants_better_stack = is_site_only && !place->latest->id;
	if (!place->latest->id) {
		place->latest->id = ++table->last_id;
		define(recorder, process, place);
	}
	if (key)
		g_hash_table_insert(table->shared, key, GUINT_TO_POINTER(place->latest->id));
}

static __attribute__((noinline)) void meet(struct recorder *recorder,
					   struct tracked_process *process, struct place *place,
					   enum object_kind kind, uint32_t stack, bool is_site_only)
{
	check_module(recorder, process, place);
	const struct process_objects *parent = place->latest->id ? NULL : process->objects->parent;
	const struct place *original =
		parent ? g_hash_table_lookup(parent->places, (gpointer)place->address) : NULL;

	if (original && !place->user_name)
		place->user_name = original->user_name;
	if (original && original->is_live && original->latest->kind == kind)
		stack = original->latest->stack;
	if (!place->is_live || place->latest->kind != kind)
		begin_life(recorder, process, place, kind, stack, is_site_only);
	if (place->wants_better_stack && !is_site_only && !place->user_name) {
		struct object object = describe(process, place);
		object.stack = stack;
		place->wants_better_stack = false;
		namer_improve_object(recorder->namer, place->latest->id, &object);
	}
}

uint32_t objects_use(struct recorder *recorder, struct tracked_process *process, uint64_t address,
		     enum object_kind kind, uint32_t stack, bool is_site_only)
{
	if (!address || kind == OBJECT_NONE)
		return 0;
	struct place *place = find_place(process->objects, address);
	if (G_UNLIKELY(!place->is_live || place->latest->kind != kind ||
		       place->unloads != process->unloads ||
		       (place->wants_better_stack && !is_site_only)))
		meet(recorder, process, place, kind, stack, is_site_only);
	return place->latest->id;
}

uint32_t objects_init(struct recorder *recorder, struct tracked_process *process, uint64_t address,
		      enum object_kind kind, uint32_t stack, bool is_site_only)
{
	struct place *place = find_place(process->objects, address);

	check_module(recorder, process, place);
	/* It was not destroyed, so the name was that of the one before. */
	if (place->is_live)
		place->user_name = NULL;
	begin_life(recorder, process, place, kind, stack, is_site_only);
	return place->latest->id;
}

uint32_t objects_destroy(struct tracked_process *process, uint64_t address)
{
	struct place *place = g_hash_table_lookup(process->objects->places, (gpointer)address);

	if (!place)
		return 0;
	bool was_live = place->is_live;
	place->is_live = false;
	place->user_name = NULL;
	return was_live ? place->latest->id : 0;
}

void objects_name(struct recorder *recorder, struct tracked_process *process, uint64_t address,
		  const char *name)
{
	struct place *place = find_place(process->objects, address);

	place->user_name = g_intern_string(name);
	place->wants_better_stack = false;
	if (place->is_live)
		define(recorder, process, place);
}
