#include "trace/layout.h"

#include <inttypes.h>
#include <stddef.h>
#include <sys/stat.h>

enum {
	FIRST_BLOCK = sizeof(struct file_header),
	SEARCH_BYTES = 16 << 10,
};

static bool read_header(const struct layout *layout, int fd, uint64_t offset, struct block *block)
{
	block->offset = offset;
	return read_exactly(fd, &block->header, sizeof block->header, offset) &&
	       block_header_is_sound(&block->header) &&
	       offset + block_size(&block->header) <= layout->size;
}

/* Adds the blocks that one index block lists. They lie end to end from *offset, before `limit`. */
static bool add_indexed(struct layout *layout, int fd, const struct block *index, uint64_t *offset,
			uint64_t limit)
{
	if (index->header.kind != BLOCK_INDEX ||
	    index->header.raw_size != (uint64_t)index->header.count * sizeof(struct block_header))
		return false;
	g_autofree uint8_t *headers = block_read(fd, index, NULL);
	if (!headers)
		return false;

	for (size_t i = 0; i < index->header.count; i++) {
		struct block block = {.offset = *offset};

		memcpy(&block.header, headers + i * sizeof block.header, sizeof block.header);
		*offset += block_size(&block.header);
		if (!block_header_is_sound(&block.header) || *offset > limit)
			return false;
		g_array_append_val(layout->blocks, block);
	}
	return true;
}

static bool read_index(struct layout *layout, int fd)
{
	struct block end, index;

	if (layout->size < FIRST_BLOCK + sizeof end.header ||
	    !read_header(layout, fd, layout->size - sizeof end.header, &end) ||
	    end.header.kind != BLOCK_END || end.header.count > end.offset - FIRST_BLOCK)
		return false;

	uint64_t index_start = end.offset - end.header.count, at = index_start,
		 offset = FIRST_BLOCK;
	for (; at < end.offset; at += block_size(&index.header))
		if (!read_header(layout, fd, at, &index) ||
		    !add_indexed(layout, fd, &index, &offset, index_start))
			return false;
	layout->start_time = end.header.first_time;
	layout->end_time = end.header.last_time;
	return at == end.offset && offset == index_start;
}

/* The first sound header at or after `offset`. */
static bool find_header(const struct layout *layout, int fd, uint64_t offset, struct block *block)
{
	const size_t sync_size = sizeof block->header.sync;
	char window[SEARCH_BYTES];

	while (offset + sizeof block->header <= layout->size) {
		size_t size = MIN(sizeof window, layout->size - offset);
		if (!read_exactly(fd, window, size, offset))
			return false;
		for (const char *at = window;
		     (at = memmem(at, size - (size_t)(at - window), BLOCK_SYNC, sync_size)); at++)
			if (read_header(layout, fd, offset + (size_t)(at - window), block))
				return true;
		offset += size - (sync_size - 1);
	}
	return false;
}

static void note_times(struct layout *layout, const struct block_header *header)
{
	if (!block_has_events(header))
		return;
	layout->start_time = MIN(layout->start_time, header->first_time);
	layout->end_time = MAX(layout->end_time, header->last_time);
}

static void walk(struct layout *layout, int fd)
{
	uint64_t offset = FIRST_BLOCK, first_gap = 0;
	bool ended = false;
	struct block block;

	g_array_set_size(layout->blocks, 0);
	layout->start_time = UINT64_MAX;
	layout->end_time = 0;
	/* What follows an end, such as another trace, is no part of this one. */
	while (!ended && (read_header(layout, fd, offset, &block) ||
			  find_header(layout, fd, FIRST_BLOCK == offset ? 0 : offset, &block))) {
		if (block.offset != offset && !first_gap)
			first_gap = offset;
		g_array_append_val(layout->blocks, block);
		note_times(layout, &block.header);
		offset = block.offset + block_size(&block.header);
		ended = block.header.kind == BLOCK_END;
	}
	layout->start_time = MIN(layout->start_time, layout->end_time);

	if (first_gap)
		layout->flaw = g_strdup_printf("is damaged at byte %" PRIu64, first_gap);
	else if (!ended)
		layout->flaw = g_strdup_printf("is cut short or still being written: it has no end "
					       "after byte %" PRIu64,
					       offset);
	else if (offset < layout->size)
		layout->flaw = g_strdup("is damaged: it has stray bytes after its end");
	else
		layout->flaw = g_strdup("is damaged: its index does not match its blocks");
}

static bool measure(struct layout *layout, int fd, const char *name, GError **error)
{
	struct stat status = {0};

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		layout->size = (uint64_t)status.st_size;
	else if (S_ISDIR(status.st_mode))
		return fail(error, "%s is a directory; name a .weft file", name);
	else
		return fail(error, "%s is not a regular file; save the trace to one first", name);
	if (layout->size == 0)
		return fail(error, "%s is empty, not a weft trace; make one with `weft record`",
			    name);
	return true;
}

bool layout_read(struct layout *layout, int fd, const char *name, GError **error)
{
	struct file_header header = {0};
	struct block first;

	*layout = (struct layout){.blocks = g_array_new(false, false, sizeof(struct block))};
	if (!measure(layout, fd, name, error))
		return false;
	bool has_magic =
		read_exactly(fd, &header, MIN(sizeof header, layout->size), 0) &&
		memcmp(header.magic, TRACE_MAGIC, MIN(sizeof header.magic, layout->size)) == 0;
	bool sound =
		has_magic &&
		header.checksum == trace_checksum(&header, offsetof(struct file_header, checksum));
	if (sound && header.format != TRACE_FORMAT)
		return fail(error,
			    "%s has trace format version %u, and this weft reads version %d; use a "
			    "newer weft",
			    name, header.format, TRACE_FORMAT);
	if (!has_magic && !read_header(layout, fd, FIRST_BLOCK, &first) &&
	    !read_header(layout, fd, FIRST_BLOCK - 1, &first))
		return fail(error, "%s is not a weft trace; make one with `weft record`", name);

	if (!read_index(layout, fd))
		walk(layout, fd);
	else if (!sound)
		layout->flaw = g_strdup("is damaged in its header, where the format version is");
	return true;
}

void layout_clear(struct layout *layout)
{
	g_clear_pointer(&layout->blocks, g_array_unref);
	g_clear_pointer(&layout->flaw, g_free);
}
