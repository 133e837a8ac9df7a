#include "record/processes/stacks.h"

#include "base/numbers.h"
#include "symbols/unwinder.h"

enum {
	MAX_FRAMES = 256,
	SITE_CACHE_SIZE = 256,
};

/* A hash key: a stack as raw addresses, or as pairs of module and address. */
struct word_list {
	uint32_t extent, count;
	uint64_t words[2 * MAX_FRAMES];
};

struct stack_table {
	struct sink *sink;
	struct session *session;
	uint32_t depth;
	GHashTable *by_location; /* struct word_list -> id; for all processes */
	struct unwinder *unwinder;
};

struct process_stacks {
	struct stack_table *table;
	GHashTable *by_address; /* struct word_list -> id */
	uint32_t generation;
	uint32_t epoch; /* goes up whenever ids may have been taken out of `by_address` */
	struct {
		uint64_t address;
		uint32_t id;
	} sites[SITE_CACHE_SIZE];
};

/* See preload/kept_stacks.h. */
struct thread_stacks {
	struct {
		struct word_list *addresses; /* only as long as it has to be */
		uint32_t id, epoch;
	} kept[KEPT_STACK_COUNT];
};

static size_t list_bytes(const struct word_list *list)
{
	return offsetof(struct word_list, words) + list->count * sizeof *list->words;
}

static guint hash_list(gconstpointer key)
{
	const struct word_list *list = key;
	uint64_t hash = list->extent;
	for (uint32_t i = 0; i < list->count; i++)
		hash = hash * 31 + list->words[i];
	return hash_number(hash);
}

static gboolean same_list(gconstpointer left, gconstpointer right)
{
	return list_bytes(left) == list_bytes(right) && memcmp(left, right, list_bytes(left)) == 0;
}

static GHashTable *list_table_new(void)
{
	return g_hash_table_new_full(hash_list, same_list, g_free, NULL);
}

static void list_table_insert(GHashTable *table, const struct word_list *list, uint32_t id)
{
	g_hash_table_insert(table, memcpy(g_malloc(list_bytes(list)), list, list_bytes(list)),
			    GUINT_TO_POINTER(id));
}

struct stack_table *stack_table_new(struct sink *sink, struct session *session, uint32_t depth)
{
	struct stack_table *table = g_new(struct stack_table, 1);
	*table = (struct stack_table){sink, session, CLAMP(depth, 1, MAX_FRAMES), list_table_new(),
				      unwinder_new()};
	return table;
}

void stack_table_free(struct stack_table *table)
{
	g_hash_table_unref(table->by_location);
	unwinder_free(table->unwinder);
	g_free(table);
}

struct process_stacks *process_stacks_new(struct stack_table *table)
{
	struct process_stacks *stacks = g_new0(struct process_stacks, 1);
	stacks->table = table;
	stacks->by_address = list_table_new();
	return stacks;
}

void process_stacks_free(struct process_stacks *stacks)
{
	g_hash_table_unref(stacks->by_address);
	g_free(stacks);
}

static bool has_kernel_stream(const struct tracked_process *process)
{
	return process->stacks->table->session->settings.has_kernel_stream;
}

static void drop_cached_ids(struct process_stacks *stacks)
{
	memset(stacks->sites, 0, sizeof stacks->sites);
	stacks->epoch++;
}

void stacks_note_mappings(struct tracked_process *process, bool unloaded)
{
	struct process_stacks *stacks = process->stacks;
	uint32_t generation = address_space_generation(process->space);

	/* With the kernel's stream, we will hear if something takes the unloaded library's place.
	 */
	if (generation == stacks->generation && (!unloaded || has_kernel_stream(process)))
		return;
	stacks->generation = generation;
	g_hash_table_remove_all(stacks->by_address);
	drop_cached_ids(stacks);
}

void stacks_forget(struct stack_table *table, GList *processes)
{
	ids_forget_in(table->sink->ids, DEFINITION_STACK, table->by_location);
	for (GList *item = processes; item; item = item->next) {
		struct process_stacks *stacks = ((struct tracked_process *)item->data)->stacks;
		ids_forget_in(table->sink->ids, DEFINITION_STACK, stacks->by_address);
		drop_cached_ids(stacks);
	}
}

/* Once in a round is enough: all of the round's records were made before it. */
static bool read_maps(struct tracked_process *process)
{
	if (process->maps_read_in == process->stacks->table->sink->round || process->exec_pending ||
	    (has_kernel_stream(process) && process->maps_read_in))
		return false;
	process->maps_read_in = process->stacks->table->sink->round;
	address_space_refresh(process->space);
	stacks_note_mappings(process, false);
	return true;
}

struct location stacks_locate(struct tracked_process *process, uint64_t address)
{
	if (process->unloads && !has_kernel_stream(process))
		read_maps(process);
	struct location location = address_space_locate(process->space, address);
	if (!location.module && read_maps(process))
		location = address_space_locate(process->space, address);
	return location;
}

static uint32_t intern_locations(struct tracked_process *process, const struct location *inner,
				 uint32_t inner_count, const struct word_list *addresses,
				 bool is_sample)
{
	struct stack_table *table = process->stacks->table;
	struct location locations[MAX_FRAMES];
	uint32_t count = MIN(inner_count + addresses->count, MAX_FRAMES);
	struct word_list key;

	key.extent = addresses->extent;
	key.count = 0;
	for (uint32_t i = 0; i < count; i++) {
		locations[i] = i < inner_count
				       ? inner[i]
				       : stacks_locate(process, addresses->words[i - inner_count]);
		key.words[key.count++] = (uintptr_t)locations[i].module;
		key.words[key.count++] = locations[i].address;
	}
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(table->by_location, &key));
	if (!id) {
		id = ids_take(table->sink->ids, DEFINITION_STACK, count * sizeof id);
		list_table_insert(table->by_location, &key, id);
		namer_add_stack(table->sink->namer, id, addresses->extent, is_sample, locations,
				count);
	}
	return id;
}

static uint32_t intern(struct tracked_process *process, const struct word_list *addresses)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(process->stacks->by_address, addresses));
	if (!id) {
		id = intern_locations(process, NULL, 0, addresses, false);
		list_table_insert(process->stacks->by_address, addresses, id);
	}
	return id;
}

uint32_t stacks_of_function(struct tracked_process *process, uint64_t entry)
{
	__typeof__(*process->stacks->sites) *cached =
		&process->stacks->sites[(entry ^ entry >> 8) % SITE_CACHE_SIZE];

	if (G_UNLIKELY(cached->address != entry)) {
		struct word_list list;
		list.extent = STACK_SITE_ONLY;
		list.count = 1;
		list.words[0] = entry;
		uint32_t id = intern(process, &list);
		cached->id = id;
		cached->address = entry;
	}
	return cached->id;
}

static void publish_rule(void *context, uint64_t return_address, union unwind_rule rule)
{
	const struct tracked_process *process = context;
	uint64_t salt = rule_salt(process->image, process->unloads);
	session_publish_rule(process->stacks->table->session, return_address ^ salt, rule);
}

/* Appends the rest of the walk to `list`. */
static void walk(struct tracked_process *process, struct unwind_request request,
		 struct word_list *list)
{
	uint32_t depth = process->stacks->table->depth;
	size_t found = 0;
	bool whole = false;

	request.space = process->space;
	if (process->unloads && !has_kernel_stream(process))
		read_maps(process);
	/* A walk that ends in an unknown library may go on once we have looked at the process. */
	while (list->count < depth) {
		found = unwinder_walk(process->stacks->table->unwinder, &request,
				      list->words + list->count, depth - list->count, &whole);
		if (whole || !found ||
		    address_space_locate(process->space, list->words[list->count + found - 1])
			    .module ||
		    !read_maps(process))
			break;
	}
	list->count += (uint32_t)found;
	list->extent = whole ? STACK_WHOLE : STACK_CUT;
}

static void list_frames(struct tracked_process *process, const uint64_t *frames, uint32_t count,
			bool is_whole, struct word_list *list)
{
	list->extent = is_whole ? STACK_WHOLE : STACK_CUT;
	list->count = count;
	/* One byte back from a return address is inside the call. */
	for (uint32_t i = 0; i < count; i++)
		list->words[i] = frames[i] - 1;
	process->stacks->table->sink->tallies.frames += count;
}

static __attribute__((noinline)) uint32_t of_frames(struct tracked_process *process,
						    const struct record *record)
{
	const struct unwind_frame *rest = record_tail(record);
	size_t tail_bytes = record_tail_words(record) * 8;
	struct word_list list;

	list_frames(process, record_frames(record), record->frame_count,
		    record->stack == RECORD_STACK_WHOLE, &list);
	if (record->stack == RECORD_STACK_COPIED && tail_bytes >= sizeof *rest)
		walk(process,
		     (struct unwind_request){
			     .start = *rest,
			     .stack = {rest->sp, tail_bytes - sizeof *rest,
				       (const unsigned char *)(rest + 1)},
			     .learn = publish_rule,
			     .context = process,
		     },
		     &list);
	return list.count ? intern(process, &list) : 0;
}

void stacks_keep(struct tracked_thread *thread, const struct record *record)
{
	uint64_t name = record_frames(record)[0];
	struct word_list list;

	thread->kept_stacks = thread->kept_stacks ?: g_new0(struct thread_stacks, 1);
	__auto_type kept = &thread->kept_stacks->kept[name % KEPT_STACK_COUNT];
	list_frames(thread->process, record_frames(record) + 1, record->frame_count - 1U,
		    name & KEPT_STACK_WHOLE, &list);
	kept->addresses =
		memcpy(g_realloc(kept->addresses, list_bytes(&list)), &list, list_bytes(&list));
	kept->id = 0;
}

void thread_stacks_free(struct thread_stacks *stacks)
{
	for (size_t i = 0; i < KEPT_STACK_COUNT; i++)
		g_free(stacks->kept[i].addresses);
	g_free(stacks);
}

static uint32_t of_kept(const struct tracked_thread *thread, uint64_t name)
{
	if (!thread->kept_stacks)
		return 0;
	__auto_type kept = &thread->kept_stacks->kept[name % KEPT_STACK_COUNT];

	if (G_UNLIKELY(!kept->id || kept->epoch != thread->process->stacks->epoch)) {
		kept->id = kept->addresses ? intern(thread->process, kept->addresses) : 0;
		kept->epoch = thread->process->stacks->epoch;
	}
	return kept->id;
}

uint32_t stacks_of_record(const struct tracked_thread *thread, const struct record *record)
{
	if (record->stack == RECORD_STACK_SITE && record->frame_count)
		return stacks_of_function(thread->process, record_frames(record)[0] - 1);
	if (record->stack == RECORD_STACK_KEPT && record->frame_count)
		return of_kept(thread, record_frames(record)[0]);
	return record->stack == RECORD_STACK_NONE ? 0 : of_frames(thread->process, record);
}

uint32_t stacks_of_sample(struct tracked_process *process, struct unwind_request request)
{
	struct word_list list;

	list.count = 0;
	walk(process, request, &list);
	/* Samples seldom repeat, so the table by address would only double the memory. */
	return intern_locations(process, NULL, 0, &list, true);
}

uint32_t stacks_of_kernel_wait(struct tracked_process *process, const struct location *frames,
			       uint32_t count, struct unwind_request user)
{
	struct word_list list;

	list.count = 0;
	walk(process, user, &list);
	return intern_locations(process, frames, count, &list, false);
}

uint32_t stacks_of_look(struct tracked_process *process, uint64_t ip, struct stack_window stack,
			bool skips_wrapped)
{
	struct word_list list;
	uint32_t caller = 1;

	list.count = 0;
	walk(process,
	     (struct unwind_request){.start = {ip, stack.address},
				     .interrupted = true,
				     .lacks_registers = true,
				     .stack = stack},
	     &list);
	while (caller < list.count && stacks_locate(process, list.words[caller]).module ==
					      stacks_locate(process, ip).module)
		caller++;
	if (skips_wrapped && caller < list.count &&
	    module_is_weft(stacks_locate(process, list.words[caller]).module))
		return 0;
	return intern(process, &list);
}
