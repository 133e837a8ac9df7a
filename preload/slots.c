/*
 * The program may close any descriptor, so we keep none. New parts of the memfd are reached by
 * duplicating a mapping instead, and only what is used is mapped: a large reservation would count
 * against the program's address space limit, and mlockall would fill it.
 *
 * Each mapping counts against vm.max_map_count, which is what limits a program's threads, and
 * slows every fork. So slots are mapped in groups that grow with the index:
 *
 *   group   0  1  2  3  4    5    6     7      8     ...  31
 *   slots   0  1  2  3  4-5  6-7  8-11  12-15  16-23 ...  49152-65535
 */
#include "slots.h"

#include "thread.h"

#include <string.h>
#include <sys/resource.h>

enum {
	GROUP_LIMIT = 32,
	/* These serve the threads that come and go, and are never trimmed. */
	KEPT_GROUPS = 6,
	TRIM_EVERY_US = 100000,
	/* Of `ulimit -v`, we take at most one part in this many. */
	ADDRESS_SPACE_PARTS = 8,
	/* Each is a mapping of its own. A thread that gets none makes do with its slot's table. */
	EXTENSION_LIMIT = 512,
};

_Static_assert(SHARED_MAX_SLOTS == 1 << GROUP_LIMIT / 2, "two groups for each power of two");

/* Never unmapped, since any thread may look at any other's state. */
struct slot_group {
	void *_Atomic slots; /* NULL once trimmed */
	void *_Atomic signal_memory;
	struct thread threads[];
};

/* The memfd's first bytes, inaccessible so that no copy of it is ever populated. */
static void *anchor;
static struct slot_group *_Atomic groups[GROUP_LIMIT];
/* Relaxed wherever they are used: plain tallies. */
static _Atomic uint64_t mapped_bytes, trimmed_at;
static _Atomic uint32_t extension_count;

static uint32_t group_of(uint32_t index)
{
	if (index < 2)
		return index;
	uint32_t power = 31 - (uint32_t)__builtin_clz(index);
	return 2 * power + (index >> (power - 1) & 1);
}

static uint32_t group_first(uint32_t group)
{
	return group < 2 ? group : ((2 + group % 2) << group / 2 % 32) / 2;
}

static uint32_t group_size(uint32_t group)
{
	return group_first(group + 1) - group_first(group);
}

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

/* The program's own limits come first. The first thread is recorded whatever they are. */
static bool is_within_share(int resource, uint64_t before, uint64_t bytes)
{
	struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

	if (!recording.sandboxed)
		system_call(SYS_prlimit64, 0, resource, NULL, &limit);
	return !before || before + bytes <= limit.rlim_cur / ADDRESS_SPACE_PARTS;
}

static bool has_address_space(uint64_t bytes)
{
	return is_within_share(RLIMIT_AS, atomic_load_explicit(&mapped_bytes, memory_order_relaxed),
			       bytes);
}

static void *map_within_share(uint64_t offset, uint64_t bytes)
{
	void *mapping = has_address_space(bytes) ? map_shared(offset, bytes) : NULL;
	if (mapping)
		atomic_fetch_add_explicit(&mapped_bytes, bytes, memory_order_relaxed);
	return mapping;
}

static void unmap_share(void *mapping, uint64_t bytes)
{
	system_call(SYS_munmap, mapping, bytes);
	atomic_fetch_sub_explicit(&mapped_bytes, bytes, memory_order_relaxed);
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

/* Where the group lies in the memfd. The first process that needs it decides. */
static uint64_t group_offset(uint32_t group)
{
	_Atomic uint64_t *first = &recording.header->slot_offset[group_first(group)];
	/* Relaxed: only the number matters. */
	uint64_t offset = atomic_load_explicit(first, memory_order_relaxed);
	uint64_t carved = offset ? 0 : carve(group_size(group) * slot_bytes());

	return offset || !atomic_compare_exchange_strong(first, &offset, carved) ? offset : carved;
}

static uint64_t signal_bytes(uint32_t group)
{
	return (uint64_t)group_size(group) * SLOT_SIGNAL_BYTES;
}

static size_t group_state_bytes(uint32_t group)
{
	return sizeof(struct slot_group) + group_size(group) * sizeof(struct thread);
}

/* Threads may race to map a group, and the loser undoes its work. */
static struct slot_group *map_group(uint32_t number)
{
	struct slot_group *group = groups[number], *earlier = NULL;
	uint64_t bytes = group_size(number) * slot_bytes();
	void *none = NULL;

	if (group && group->slots)
		return group;
	void *slots = map_within_share(group_offset(number), bytes);
	if (!slots)
		return NULL;
	if (!group && (group = map_private(group_state_bytes(number))) &&
	    !atomic_compare_exchange_strong(&groups[number], &earlier, group)) {
		system_call(SYS_munmap, group, group_state_bytes(number));
		group = earlier;
	}
	if (!group || !atomic_compare_exchange_strong(&group->slots, &none, slots))
		unmap_share(slots, bytes);
	return group;
}

static struct thread *map_thread(uint32_t index)
{
	struct shared_header *header = recording.header;
	uint32_t number = group_of(index), position = index - group_first(number);
	struct slot_group *group = map_group(number);
	if (!group)
		return NULL;

	/* Relaxed: the collector looks again in every round until it sees them. */
	uint32_t limit = atomic_load_explicit(&header->slot_limit, memory_order_relaxed);
	atomic_store_explicit(&header->slot_offset[index],
			      group_offset(number) + position * slot_bytes(), memory_order_relaxed);
	while (limit <= index &&
	       !atomic_compare_exchange_weak(&header->slot_limit, &limit, index + 1))
		continue;

	struct thread *thread = &group->threads[position];
	thread->kept.index = index;
	thread->slot = (void *)((char *)group->slots + position * slot_bytes());
	return thread;
}

static bool is_taken(uint32_t index)
{
	/* Relaxed: a hint. */
	return atomic_load_explicit(&recording.header->slot_taken[index / 64],
				    memory_order_relaxed) >>
		       index % 64 &
	       1;
}

static bool try_take(uint32_t index)
{
	uint64_t bit = UINT64_C(1) << index % 64;
	/* Acquire: as in take_index(). */
	return !(atomic_fetch_or_explicit(&recording.header->slot_taken[index / 64], bit,
					  memory_order_acquire) &
		 bit);
}

static void unmap_group(struct slot_group *group, uint32_t number)
{
	void *slots = atomic_exchange(&group->slots, NULL);
	if (!slots)
		return;
	for (uint32_t i = 0; i < group_size(number); i++) {
		struct thread_mappings *kept = &group->threads[i].kept;
		if (kept->extension) {
			unmap_share(kept->extension, COUNT_EXTENSION_BYTES);
			atomic_fetch_sub_explicit(&extension_count, 1, memory_order_relaxed);
			kept->extension = NULL;
		}
	}
	unmap_share(slots, group_size(number) * slot_bytes());
	if (group->signal_memory)
		unmap_share(atomic_exchange(&group->signal_memory, NULL), signal_bytes(number));
	system_call(SYS_madvise, group, group_state_bytes(number), MADV_DONTNEED);
}

/* While we hold all of a group's slots, no thread can come to use it. */
static void trim_group(uint32_t number)
{
	struct slot_group *group = groups[number];
	uint32_t first = group_first(number), end = group_first(number + 1), held = first;

	if (!group || !group->slots)
		return;
	for (uint32_t index = first; index < end; index++)
		if (is_taken(index))
			return;
	while (held < end && try_take(held))
		held++;
	if (held == end)
		unmap_group(group, number);
	while (held > first)
		free_index(--held);
}

void slots_trim(void)
{
	uint64_t now = ticks_now();

	if (recording.sandboxed || now - atomic_load_explicit(&trimmed_at, memory_order_relaxed) <
					   ticks_from_us(TRIM_EVERY_US))
		return;
	atomic_store_explicit(&trimmed_at, now, memory_order_relaxed);
	for (uint32_t number = KEPT_GROUPS; number < GROUP_LIMIT; number++)
		trim_group(number);
}

struct thread *slots_claim(void)
{
	struct thread *thread = NULL;
	uint32_t index;

	if (recording_stop_if_over())
		return NULL;
	slots_trim();
	if (take_index(&index)) {
		thread = map_thread(index);
		if (!thread)
			free_index(index);
	}
	if (!thread) {
		/* Relaxed: a plain tally. */
		atomic_fetch_add_explicit(&recording.header->threads_without_slot, 1,
					  memory_order_relaxed);
		return NULL;
	}

	struct shared_slot *slot = thread->slot;
	memset((char *)thread + offsetof(struct thread, image), 0,
	       offsetof(struct thread, kept) - offsetof(struct thread, image));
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

	if (!thread->slot)
		return;
	/* The group is mapped anew if the child comes to need it. */
	groups[group_of(kept->index)] = NULL;
	if (kept->extension)
		make_private(kept->extension, COUNT_EXTENSION_BYTES);
	if (make_private(thread->slot, slot_bytes()))
		/* Relaxed: nobody else sees it. Its ring must have room, since nobody will drain
		 * it. */
		atomic_store_explicit(&thread->slot->ring.tail, thread->ring.head,
				      memory_order_relaxed);
}

struct count_entry *slots_map_extension(struct thread *thread)
{
	struct thread_mappings *kept = &thread->kept;

	if (kept->extension ||
	    atomic_load_explicit(&extension_count, memory_order_relaxed) >= EXTENSION_LIMIT)
		return kept->extension;
	if (!thread->slot->extension_offset)
		thread->slot->extension_offset = carve(COUNT_EXTENSION_BYTES);
	kept->extension = map_within_share(thread->slot->extension_offset, COUNT_EXTENSION_BYTES);
	atomic_fetch_add_explicit(&extension_count, kept->extension != NULL, memory_order_relaxed);
	return kept->extension;
}

/* Little of it is ever touched, so neither mlockall nor huge pages may fill it. */
static void *map_sparse(uint64_t bytes)
{
	void *mapping = mapping_or_null(system_call(
		SYS_mmap, 0, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
	if (!mapping)
		return NULL;
	atomic_fetch_add_explicit(&mapped_bytes, bytes, memory_order_relaxed);
	if (!recording.sandboxed) {
		system_call(SYS_munlock, mapping, bytes);
		system_call(SYS_madvise, mapping, bytes, MADV_NOHUGEPAGE);
	}
	if (system_call(SYS_mprotect, mapping, bytes, PROT_READ | PROT_WRITE) == 0)
		return mapping;
	unmap_share(mapping, bytes);
	return NULL;
}

void *slots_map_signal_memory(const struct thread *thread)
{
	uint32_t number = group_of(thread->kept.index), first = group_first(number);
	struct slot_group *group = groups[number];
	uint64_t bytes = signal_bytes(number);
	void *none = NULL;

	if (!group->signal_memory && has_address_space(bytes) &&
	    is_within_share(RLIMIT_DATA, (uint64_t)first * SLOT_SIGNAL_BYTES, bytes)) {
		void *memory = map_sparse(bytes);
		if (memory && !atomic_compare_exchange_strong(&group->signal_memory, &none, memory))
			unmap_share(memory, bytes);
	}
	char *memory = group->signal_memory;
	return memory ? memory + (size_t)(thread->kept.index - first) * SLOT_SIGNAL_BYTES : NULL;
}

struct thread *slots_thread(uint32_t index)
{
	struct slot_group *group = index < SHARED_MAX_SLOTS ? groups[group_of(index)] : NULL;
	if (!group || !group->slots)
		return NULL;
	struct thread *thread = &group->threads[index - group_first(group_of(index))];
	return thread->slot ? thread : NULL;
}

void slots_unlock_memory(void)
{
	/* Its copies are locked if it is. */
	system_call(SYS_munlock, anchor, SHARED_ALIGNMENT);
	system_call(SYS_munlock, recording.header, shared_round_up(sizeof *recording.header));
	for (uint32_t number = 0; number < GROUP_LIMIT; number++) {
		struct slot_group *group = groups[number];
		void *slots = group ? group->slots : NULL;
		if (!slots)
			continue;
		system_call(SYS_munlock, slots, group_size(number) * slot_bytes());
		if (group->signal_memory)
			system_call(SYS_munlock, group->signal_memory, signal_bytes(number));
		for (uint32_t i = 0; i < group_size(number); i++)
			if (group->threads[i].kept.extension)
				system_call(SYS_munlock, group->threads[i].kept.extension,
					    COUNT_EXTENSION_BYTES);
	}
}
