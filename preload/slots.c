/*
 * The program may close any descriptor, so we keep none. New parts of the memfd are reached by
 * duplicating a mapping instead, and only what is used is mapped: a large reservation would count
 * against the program's address space limit, and mlockall would fill it.
 */
#include "slots.h"

#include "thread.h"

#include <string.h>

/* The memfd's first bytes, inaccessible so that no copy of it is ever populated. */
static void *anchor;
/* Each is mapped once and kept, with its slot, for the next thread that gets that index. */
static struct thread *threads[SHARED_MAX_SLOTS];

static void *map_shared(uint64_t offset, uint64_t bytes)
{
	if (offset > recording.settings.size || bytes > recording.settings.size - offset)
		return NULL;
	char *copy =
		mapping_or_null(system_call(SYS_mremap, anchor, 0, offset + bytes, MREMAP_MAYMOVE));
	if (!copy)
		return NULL;
	if (offset)
		system_call(SYS_munmap, copy, offset);
	if (system_call(SYS_mprotect, copy + offset, bytes, PROT_READ | PROT_WRITE) < 0) {
		system_call(SYS_munmap, copy + offset, bytes);
		return NULL;
	}
	return copy + offset;
}

bool slots_map_header(int fd)
{
	struct {
		uint64_t magic;
		struct shared_settings settings;
	} start = {0};

	system_call(SYS_pread64, fd, &start, sizeof start, 0);
	if (start.magic != SHARED_MAGIC || start.settings.counters.event_count > COUNTER_MAX_EVENTS)
		return false;
	recording.settings = start.settings;
	anchor = mapping_or_null(
		system_call(SYS_mmap, 0, SHARED_ALIGNMENT, PROT_NONE, MAP_SHARED, fd, 0));
	if (!anchor)
		return false;
	system_call(SYS_madvise, anchor, SHARED_ALIGNMENT, MADV_DONTDUMP);
	recording.header = map_shared(0, shared_round_up(sizeof *recording.header));
	return recording.header && !recording_stop_if_over();
}

static uint64_t carve(uint64_t bytes)
{
	/* Relaxed: the ranges only have to be apart. */
	return atomic_fetch_add_explicit(&recording.header->carved, bytes, memory_order_relaxed);
}

/* The lowest free index, so that the same few slots serve any number of short threads. */
static bool take_index(uint32_t *index)
{
	for (uint32_t word = 0; word < SHARED_MAX_SLOTS / 64; word++) {
		_Atomic uint64_t *taken = &recording.header->slot_taken[word];
		uint64_t bits = atomic_load_explicit(taken, memory_order_relaxed);
		while (~bits) {
			uint64_t lowest_free = ~bits & (bits + 1);
			/* Acquire: the collector has cleared the slot before it frees the bit. */
			bits = atomic_fetch_or_explicit(taken, lowest_free, memory_order_acquire);
			if (!(bits & lowest_free)) {
				*index = word * 64 + (uint32_t)__builtin_ctzll(lowest_free);
				return true;
			}
		}
	}
	return false;
}

static void free_index(uint32_t index)
{
	/* Release: the next owner sees the slot's offset. */
	atomic_fetch_and_explicit(&recording.header->slot_taken[index / 64],
				  ~(UINT64_C(1) << index % 64), memory_order_release);
}

static uint64_t slot_bytes(void)
{
	return shared_round_up(sizeof(struct shared_slot) + recording.settings.ring_bytes);
}

static struct thread *map_thread(uint32_t index)
{
	struct shared_header *header = recording.header;
	uint64_t bytes = slot_bytes();
	/* Relaxed, here and below: the collector looks again in every round until it sees them. */
	uint64_t offset = atomic_load_explicit(&header->slot_offset[index], memory_order_relaxed);
	uint32_t limit = atomic_load_explicit(&header->slot_limit, memory_order_relaxed);

	if (!offset) {
		offset = carve(bytes);
		atomic_store_explicit(&header->slot_offset[index], offset, memory_order_relaxed);
	}
	while (limit <= index &&
	       !atomic_compare_exchange_weak(&header->slot_limit, &limit, index + 1))
		continue;

	struct shared_slot *slot = map_shared(offset, bytes);
	struct thread *thread = slot ? map_private(sizeof *thread) : NULL;
	if (thread)
		thread->kept = (struct thread_mappings){.index = index, .slot = slot};
	else if (slot)
		system_call(SYS_munmap, slot, bytes);
	return thread;
}

struct thread *slots_claim(void)
{
	struct thread *thread = NULL;
	uint32_t index;

	if (recording_stop_if_over())
		return NULL;
	if (take_index(&index)) {
		thread = threads[index] ? threads[index] : (threads[index] = map_thread(index));
		if (!thread)
			free_index(index);
	}
	if (!thread) {
		/* Relaxed: a plain tally. */
		atomic_fetch_add_explicit(&recording.header->threads_without_slot, 1,
					  memory_order_relaxed);
		return NULL;
	}

	struct shared_slot *slot = thread->kept.slot;
	memset(thread, 0, offsetof(struct thread, kept));
	thread->image = NO_IMAGE;
	thread->ring = (struct ring_writer){
		.positions = &slot->ring,
		.bytes = slot->ring_bytes,
		.size = recording.settings.ring_bytes,
	};
	/* Threads that come and go quickly would else pile up until the collector's next round. */
	if (index % 64 == 63)
		recording_ring_doorbell();
	return thread;
}

void slots_give_back(struct thread *thread)
{
	thread->start.in_image = 0;
	free_index(thread->kept.index);
}

static bool make_private(void *mapping, uint64_t bytes)
{
	return mapping_or_null(system_call(SYS_mmap, mapping, bytes, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
					   -1, 0));
}

void slots_disown(struct thread *thread)
{
	struct thread_mappings *kept = &thread->kept;

	if (!kept->slot)
		return;
	threads[kept->index] = NULL;
	if (kept->extension)
		make_private(kept->extension, COUNT_EXTENSION_BYTES);
	if (make_private(kept->slot, slot_bytes()))
		/* Relaxed: nobody else sees it. Its ring must have room, since nobody will drain
		 * it. */
		atomic_store_explicit(&kept->slot->ring.tail, thread->ring.head,
				      memory_order_relaxed);
}

struct count_entry *slots_map_extension(struct thread *thread)
{
	struct thread_mappings *kept = &thread->kept;

	if (!kept->slot->extension_offset)
		kept->slot->extension_offset = carve(COUNT_EXTENSION_BYTES);
	if (!kept->extension)
		kept->extension = map_shared(kept->slot->extension_offset, COUNT_EXTENSION_BYTES);
	return kept->extension;
}

struct thread *slots_thread(uint32_t index)
{
	return index < SHARED_MAX_SLOTS ? threads[index] : NULL;
}

void slots_unlock_memory(void)
{
	/* Its copies are locked if it is. */
	system_call(SYS_munlock, anchor, SHARED_ALIGNMENT);
	system_call(SYS_munlock, recording.header, shared_round_up(sizeof *recording.header));
	for (uint32_t index = 0; index < SHARED_MAX_SLOTS; index++) {
		if (threads[index])
			system_call(SYS_munlock, threads[index]->kept.slot, slot_bytes());
		if (threads[index] && threads[index]->kept.extension)
			system_call(SYS_munlock, threads[index]->kept.extension,
				    COUNT_EXTENSION_BYTES);
	}
}
