#include "output/html/tracks.h"

#include "base/numbers.h"
#include "output/html/packed.h"

enum {
	/* Threads and cores always get a track; the rest only while there are fewer than this. */
	MOST_TRACKS = 100000,
	MOST_LEVELS = 64,
};

/* One segment or several. It has their extent, and the other fields of the longest. */
struct block {
	struct segment segment;
	uint64_t count, longest_ns;
	uint64_t ns[CATEGORY_COUNT];
};

struct track {
	uint64_t key; /* first, for the pair table */
	struct track_name name;
	uint64_t grain;
	bool disordered;
	GArray *blocks;
};

struct tracks {
	GHashTable *by_key;
	GPtrArray *all;
	size_t block_count, budget;
	size_t coarsen_at; /* the budget, unless the tracks are too many to keep to it */
	bool refused;
};

struct tracks *tracks_new(size_t budget)
{
	struct tracks *tracks = g_new(struct tracks, 1);
	*tracks = (struct tracks){
		.by_key = pair_table_new(NULL),
		.all = g_ptr_array_new_with_free_func(g_free),
		.budget = budget,
		.coarsen_at = budget,
	};
	return tracks;
}

static struct track *find_track(struct tracks *tracks, struct track_name name)
{
	uint64_t key = pair_key(name.owner, name.kind * MOST_LEVELS + name.level);
	struct track *track = g_hash_table_lookup(tracks->by_key, &key);
	if (name.level >= MOST_LEVELS ||
	    (!track && name.kind > TRACK_CORE && tracks->all->len >= MOST_TRACKS)) {
		tracks->refused = true;
		return NULL;
	}
	if (!track) {
		track = g_new(struct track, 1);
		*track = (struct track){.key = key,
					.name = name,
					.blocks = g_array_new(FALSE, FALSE, sizeof(struct block))};
		g_hash_table_add(tracks->by_key, track);
		g_ptr_array_add(tracks->all, track);
	}
	return track;
}

static bool is_short(const struct block *block, uint64_t grain)
{
	return block->count > 1 || block->segment.end - block->segment.begin < grain;
}

static bool belong_together(const struct block *a, const struct block *b, uint64_t grain)
{
	/* A grain is a power of two. */
	return (a->segment.begin ^ b->segment.begin) < grain && is_short(a, grain) &&
	       is_short(b, grain);
}

static void absorb(struct block *block, const struct block *later)
{
	uint64_t begin = block->segment.begin, end = MAX(block->segment.end, later->segment.end);
	if (later->longest_ns > block->longest_ns) {
		block->segment = later->segment;
		block->longest_ns = later->longest_ns;
	}
	block->segment.begin = begin;
	block->segment.end = end;
	block->count += later->count;
	for (int category = 0; category < CATEGORY_COUNT; category++)
		block->ns[category] += later->ns[category];
}

/* Returns whether the track has grown. */
static bool append_block(struct track *track, const struct block *block)
{
	GArray *blocks = track->blocks;
	struct block *last =
		blocks->len ? &g_array_index(blocks, struct block, blocks->len - 1) : NULL;
	if (last && block->segment.begin < last->segment.begin) {
		track->disordered = true;
	} else if (last && belong_together(last, block, track->grain)) {
		absorb(last, block);
		return false;
	}
	g_array_append_vals(blocks, block, 1);
	return true;
}

static int by_begin(const void *one, const void *other)
{
	const struct block *a = one, *b = other;
	return compare_numbers(a->segment.begin, b->segment.begin);
}

/* Into a new array, which gives back the memory that merging has saved. */
static void regroup(struct tracks *tracks, struct track *track)
{
	g_autoptr(GArray) old = track->blocks;
	if (track->disordered)
		g_array_sort(old, by_begin);
	track->disordered = false;
	track->blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
	for (guint i = 0; i < old->len; i++)
		append_block(track, &g_array_index(old, struct block, i));
	tracks->block_count -= old->len - track->blocks->len;
}

static size_t count_if_capped(const struct tracks *tracks, size_t cap)
{
	size_t count = 0;
	for (guint i = 0; i < tracks->all->len; i++) {
		const struct track *track = tracks->all->pdata[i];
		count += MIN(track->blocks->len, cap);
	}
	return count;
}

/* The most blocks that one track may have, for all of them to fit in `room`. */
static size_t fair_cap(const struct tracks *tracks, size_t room)
{
	size_t cap = 2;
	for (size_t step = room / 2; step > cap / 16; step /= 2)
		if (count_if_capped(tracks, cap + step) <= room)
			cap += step;
	return cap;
}

/* The grain at which nothing yet merges, to save the doublings up to it. */
static uint64_t first_grain(const struct track *track)
{
	uint64_t shortest = UINT64_MAX, grain = 1;
	for (guint i = 0; i < track->blocks->len; i++)
		shortest = MIN(shortest, g_array_index(track->blocks, struct block, i).longest_ns);
	while (grain <= shortest / 2)
		grain *= 2;
	return grain;
}

static void coarsen(struct tracks *tracks)
{
	size_t cap = fair_cap(tracks, tracks->budget - tracks->budget / 8);
	for (guint i = 0; i < tracks->all->len; i++) {
		struct track *track = tracks->all->pdata[i];
		if (track->disordered)
			regroup(tracks, track);
		while (track->blocks->len > cap && track->grain <= UINT64_MAX / 2) {
			track->grain = track->grain ? track->grain * 2 : first_grain(track);
			regroup(tracks, track);
		}
	}
	tracks->coarsen_at = MAX(tracks->budget, tracks->block_count + tracks->block_count / 8);
}

void tracks_add(struct tracks *tracks, struct track_name name, const struct segment *segment)
{
	struct track *track = find_track(tracks, name);
	if (!track || !segment)
		return;
	struct block block = {*segment, 1, segment->end - segment->begin, {0}};
	block.ns[segment->category] = block.longest_ns;
	if (append_block(track, &block) && ++tracks->block_count > tracks->coarsen_at)
		coarsen(tracks);
}

static uint32_t subject_number(struct catalog *catalog, enum track_kind kind, uint32_t subject)
{
	if (kind == TRACK_CORE)
		return subject;
	if (kind == TRACK_STATES || kind == TRACK_PATH)
		return catalog_object(catalog, subject);
	return catalog_string(catalog, subject);
}

/* In thousandths. What is there at all does not round to nothing. */
static void pack_mix(const struct block *block, struct packed *mixes)
{
	double length = (double)(block->segment.end - block->segment.begin);
	for (int category = 0; category < CATEGORY_COUNT; category++) {
		double ns = (double)block->ns[category];
		packed_add(mixes, ns > 0 ? MAX((int64_t)(1000 * ns / length + 0.5), 1) : 0);
	}
}

static void pack_track(const struct track *track, struct catalog *catalog, struct packed *segments,
		       struct packed *mixes)
{
	uint64_t time = 0;
	for (guint i = 0; i < track->blocks->len; i++) {
		const struct block *block = &g_array_index(track->blocks, struct block, i);
		struct segment segment = block->segment;
		/* Of merged states, the page shows the mix alone. */
		if (block->count > 1 && track->name.kind <= TRACK_CORE)
			segment = (struct segment){.begin = segment.begin, .end = segment.end};
		uint32_t subject = subject_number(catalog, track->name.kind, segment.subject);
		uint32_t stack = catalog_stack(catalog, segment.stack);
		packed_add(segments, (int64_t)(segment.begin - time),
			   (int64_t)(segment.end - segment.begin), (int64_t)block->count,
			   segment.category, segment.cpu, segment.call, subject, stack);
		if (block->count > 1)
			pack_mix(block, mixes);
		time = segment.end;
	}
}

void tracks_finish(struct tracks *tracks, struct catalog *catalog, json_t *data)
{
	struct packed *names = packed_new("kind +owner level segments");
	struct packed *segments = packed_new("gap length count category cpu call subject stack");
	struct packed *mixes = packed_new("share");
	for (guint i = 0; i < tracks->all->len; i++) {
		struct track *track = tracks->all->pdata[i];
		if (track->disordered)
			regroup(tracks, track);
		packed_add(names, track->name.kind, track->name.owner, track->name.level,
			   track->blocks->len);
		pack_track(track, catalog, segments, mixes);
		g_array_unref(track->blocks);
	}
	data_set_table(data, "tracks", packed_finish(names));
	data_set_table(data, "segments", packed_finish(segments));
	data_set_table(data, "mixes", packed_finish(mixes));
	if (tracks->refused)
		data_add_omission(data,
				  "Rows of regions, marks and samples are left out past %d "
				  "levels of nesting, or %d rows.",
				  MOST_LEVELS, MOST_TRACKS);
	g_hash_table_unref(tracks->by_key);
	g_ptr_array_unref(tracks->all);
	g_free(tracks);
}
