#include "symbols/address_space.h"

#include "base/proc_file.h"
#include "base/search.h"
#include "symbols/module.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct placement {
	uint64_t start, end;
	uint64_t bias; /* an address here, less this, is in the module's numbering */
	struct module *module;
};

struct address_space {
	struct module_cache *cache;
	pid_t pid;
	GArray *placements; /* sorted, and none overlaps another */
	/* Apart, since on aarch64 the kernel puts it in the hole between the loader's segments. */
	struct placement vdso;
	struct placement last_hit;
	uint32_t generation;
};

struct address_space *address_space_new(struct module_cache *cache, pid_t pid)
{
	struct address_space *space = g_new0(struct address_space, 1);

	space->cache = cache;
	space->pid = pid;
	space->placements = g_array_new(FALSE, FALSE, sizeof(struct placement));
	return space;
}

struct address_space *address_space_fork(const struct address_space *parent, pid_t pid)
{
	struct address_space *space = address_space_new(parent->cache, pid);

	g_array_append_vals(space->placements, parent->placements->data, parent->placements->len);
	space->vdso = parent->vdso;
	space->generation = parent->generation;
	return space;
}

void address_space_free(struct address_space *space)
{
	if (!space)
		return;
	g_array_unref(space->placements);
	g_free(space);
}

uint32_t address_space_generation(const struct address_space *space)
{
	return space->generation;
}

static struct placement *placement_at(const struct address_space *space, guint index)
{
	return &g_array_index(space->placements, struct placement, index);
}

static guint first_ending_after(const struct address_space *space, uint64_t address)
{
	return FIRST_WHERE(i, space->placements->len, placement_at(space, i)->end > address);
}

static const struct placement *first_overlap(const struct address_space *space, uint64_t start,
					     uint64_t end)
{
	guint index = first_ending_after(space, start);

	if (index == space->placements->len || placement_at(space, index)->start >= end)
		return NULL;
	return placement_at(space, index);
}

static bool holds(const struct placement *placement, uint64_t address)
{
	return address - placement->start < placement->end - placement->start;
}

struct location address_space_locate(struct address_space *space, uint64_t address)
{
	struct placement *hit = holds(&space->vdso, address) ? &space->vdso : &space->last_hit;

	if (!holds(hit, address)) {
		const struct placement *found = first_overlap(space, address, address + 1);
		if (!found)
			return (struct location){.address = address};
		*hit = *found;
	}
	return (struct location){.module = hit->module, .address = address - hit->bias};
}

/* A module that is mapped over in part has been unloaded as a whole. */
static void evict(struct address_space *space, uint64_t start, uint64_t end)
{
	if (!first_overlap(space, start, end))
		return;
	while (first_overlap(space, start, end))
		g_array_remove_index(space->placements, first_ending_after(space, start));
	space->last_hit = (struct placement){0};
	space->generation++;
}

static void place(struct address_space *space, struct placement new)
{
	if (new.start >= new.end)
		return;
	if (strcmp(new.module->path, "[vdso]") == 0) {
		space->vdso = new;
		return;
	}
	const struct placement *old = first_overlap(space, new.start, new.end);
	if (old && old->module == new.module && old->bias == new.bias) {
		if (old->start <= new.start &&new.end <= old->end)
			return;
		new.start = MIN(new.start, old->start);
		new.end = MAX(new.end, old->end);
		g_array_remove_index(space->placements, first_ending_after(space, old->start));
	}
	evict(space, new.start, new.end);
	g_array_insert_val(space->placements, first_ending_after(space, new.start), new);
}

static struct placement whole_module(struct module *module, uint64_t bias)
{
	return (struct placement){bias + module->low, bias + module->high, bias, module};
}

/* Only a mapping from the first page of the code is the loader's; V8 maps other parts again. */
static struct placement placement_of_mapping(struct module *module, uint64_t start, uint64_t end,
					     uint64_t offset)
{
	struct placement part = {start, end, start - offset, module};
	uint64_t page_size = (uint64_t)getpagesize();

	for (size_t i = 0; i < module->segment_count; i++) {
		const Elf64_Phdr *segment = &module->segments[i];
		uint64_t first_page = segment->p_offset - segment->p_offset % page_size;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    offset < first_page || offset >= segment->p_offset + segment->p_filesz)
			continue;
		part.bias = start - offset - (segment->p_vaddr - segment->p_offset);
		if (offset == first_page)
			return whole_module(module, part.bias);
	}
	return part;
}

static bool is_anonymous(const char *path)
{
	if (strcmp(path, "[vdso]") == 0)
		return false;
	return path[0] != '/' || g_str_has_prefix(path, "//anon") ||
	       g_str_has_prefix(path, "/anon_hugepage") || g_str_has_prefix(path, "/dev/zero") ||
	       g_str_has_prefix(path, "/memfd:doublemapper");
}

/* Whether the mapping only changes the protection of a known module, or repeats what is known. */
static bool is_known(const struct placement *old, const struct placement *new)
{
	if (!old || new->start < old->start - old->start % (uint64_t)getpagesize())
		return false;
	if (old->module == new->module)
		return old->bias == new->bias ? new->end <= old->end : old->module->is_program;
	/* The file was deleted after we had opened it. */
	return !new->module->image &&
	       old->module->image &&strcmp(old->module->path, new->module->path) == 0;
}

/* Runtimes map such code in many pieces, and change their protection often. */
static void place_generated(struct address_space *space, uint64_t start, uint64_t end)
{
	struct placement new = {start, end, 0, module_of_generated_code(space->cache, space->pid)};

	for (const struct placement *old;
	     (old = first_overlap(space, new.start, new.end)) && old->module->is_generated;) {
		new.start = MIN(new.start, old->start);
		new.end = MAX(new.end, old->end);
		g_array_remove_index(space->placements, first_ending_after(space, old->start));
	}
	place(space, new);
}

void address_space_add_mapping(struct address_space *space, uint64_t start, uint64_t length,
			       uint64_t offset, uint64_t inode, const char *path)
{
	uint64_t end = start + length;
	if (end <= start)
		return;
	const struct placement *old = first_overlap(space, start, end);

	if (g_str_equal(path, "[vsyscall]") || g_str_equal(path, "[stack]") ||
	    g_str_equal(path, "[uprobes]"))
		return;
	if (is_anonymous(path)) {
		/* Some programs move their own code onto huge pages, and it stays the same code. */
		if (!old || !old->module->is_program)
			place_generated(space, start, end);
		return;
	}
	struct module *module =
		module_of_mapping(space->cache, space->pid, start, end, inode, path);
	struct placement new = placement_of_mapping(module, start, end, offset);
	if (!is_known(old, &new))
		place(space, new);
}

static void add_maps_line(struct address_space *space, const char *line)
{
	uint64_t start, end, offset, inode;
	char permissions[5];
	int path_at = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &start, &end,
		   permissions, &offset, &inode, &path_at) == 5 &&
	    path_at && strchr(permissions, 'x'))
		address_space_add_mapping(space, start, end - start, offset, inode, line + path_at);
}

void address_space_refresh(struct address_space *space)
{
	g_autofree char *text = proc_file_shared(space->pid, "maps", NULL);
	char *rest;

	if (!text)
		return;
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		add_maps_line(space, line);
}

void address_space_add_loaded(struct address_space *space, uint64_t bias, const char *path)
{
	struct module *module = module_of_loader_name(space->cache, space->pid, path);
	if (!module || !module->image)
		return;

	struct placement new = whole_module(module, bias);
	const struct placement *old = first_overlap(space, new.start, new.end);
	bool file_changed =
		old && old->module != module && strcmp(old->module->path, module->path) == 0;
	/* A name cannot tell whether the new file was loaded or the old one still is. Inodes can.
	 */
	if (file_changed)
		address_space_refresh(space);
	else
		place(space, new);
}
