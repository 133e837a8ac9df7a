#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glib.h>
#include <lzma.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* How to tell the right file from one of another build: by build id if there is one. */
struct identity {
	const void *build_id;
	ssize_t build_id_size;
	GElf_Word checksum;
	const char *link_end; /* what a shared file's own .debug_sup has to end in */
	size_t link_end_size;
};

static Elf_Data *section_named(Elf *elf, const char *name)
{
	GElf_Shdr header;
	size_t names;

	for (Elf_Scn *section = NULL;
	     elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
			return elf_rawdata(section, NULL);
	return NULL;
}

static bool matches(Elf *elf, const struct identity *wanted)
{
	if (wanted->link_end) {
		const Elf_Data *link = section_named(elf, ".debug_sup");
		size_t size = wanted->link_end_size;
		return link && link->d_buf && link->d_size >= size &&
		       memcmp((const char *)link->d_buf + link->d_size - size, wanted->link_end,
			      size) == 0;
	}
	if (wanted->build_id_size > 0) {
		const void *build_id;
		return dwelf_elf_gnu_build_id(elf, &build_id) == wanted->build_id_size &&
		       memcmp(build_id, wanted->build_id, (size_t)wanted->build_id_size) == 0;
	}
	size_t size;
	const char *bytes = elf_rawfile(elf, &size);
	return bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted->checksum;
}

static Elf *open_matching(const char *path, const struct identity *wanted)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (descriptor < 0)
		return NULL;

	Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
	if (elf && (elf_cntl(elf, ELF_C_FDREAD) != 0 || !matches(elf, wanted))) {
		elf_end(elf);
		elf = NULL;
	}
	close(descriptor);
	return elf;
}

static GPtrArray *places_by_build_id(const struct identity *identity)
{
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
	const unsigned char *bytes = identity->build_id;

	if (identity->build_id_size < 2)
		return places;
	GString *path = g_string_new(DEBUG_ROOT "/.build-id/");
	for (ssize_t i = 0; i < identity->build_id_size; i++)
		g_string_append_printf(path, "%02x%s", bytes[i], i ? "" : "/");
	g_ptr_array_add(places, g_string_free(g_string_append(path, ".debug"), FALSE));
	return places;
}

Elf *debug_file_open(Elf *elf, const char *path, char **debug_path)
{
	struct identity identity = {0};

	identity.build_id_size = dwelf_elf_gnu_build_id(elf, &identity.build_id);
	g_autoptr(GPtrArray) places = places_by_build_id(&identity);
	const char *link = dwelf_elf_gnu_debuglink(elf, &identity.checksum);
	if (link) {
		g_autofree char *folder = g_path_get_dirname(path);
		g_ptr_array_add(places, g_build_filename(folder, ".debug", link, NULL));
		g_ptr_array_add(places, g_build_filename(DEBUG_ROOT, folder, link, NULL));
		g_ptr_array_add(places, g_build_filename(folder, link, NULL));
	}
	for (guint i = 0; i < places->len; i++) {
		Elf *found = open_matching(places->pdata[i], &identity);
		if (found) {
			*debug_path = g_strdup(places->pdata[i]);
			return found;
		}
	}
	return NULL;
}

/* DWARF 5's link: a version, whether this is the shared file, its name, and a checksum. */
static Elf *open_supplement(Dwarf *dwarf, const char *folder)
{
	enum {
		NAME_OFFSET = 3
	};
	const Elf_Data *link = section_named(dwarf_getelf(dwarf), ".debug_sup");

	if (!link || !link->d_buf || link->d_size <= NAME_OFFSET)
		return NULL;
	const char *name = (const char *)link->d_buf + NAME_OFFSET;
	size_t room = link->d_size - NAME_OFFSET, length = strnlen(name, room);
	if (!length || length == room)
		return NULL;
	g_autofree char *path = g_build_filename(name[0] == '/' ? "/" : folder, name, NULL);
	return open_matching(path, &(struct identity){.link_end = name + length,
						      .link_end_size = room - length});
}

Elf *debug_file_open_shared(Dwarf *dwarf, const char *path)
{
	struct identity identity = {0};
	const char *name;
	Elf *found = NULL;

	identity.build_id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &identity.build_id);
	g_autofree char *folder = g_path_get_dirname(path);
	if (identity.build_id_size <= 0)
		return open_supplement(dwarf, folder);
	g_autoptr(GPtrArray) places = places_by_build_id(&identity);
	g_ptr_array_add(places, g_build_filename(name[0] == '/' ? "/" : folder, name, NULL));
	for (guint i = 0; !found && i < places->len; i++)
		found = open_matching(places->pdata[i], &identity);
	return found;
}

Dwarf *debug_file_reopen(Elf *elf, const char *path, Elf **copy)
{
	struct identity identity = {0};
	Dwarf *dwarf = NULL;

	identity.build_id_size = dwelf_elf_gnu_build_id(elf, &identity.build_id);
	int descriptor =
		identity.build_id_size > 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (descriptor < 0)
		return NULL;
	*copy = elf_begin(descriptor, ELF_C_READ, NULL);
	if (*copy && matches(*copy, &identity))
		dwarf = dwarf_begin_elf(*copy, DWARF_C_READ, NULL);
	elf_cntl(*copy, ELF_C_FDDONE);
	close(descriptor);
	return dwarf;
}

char *debug_build_id(Elf *elf)
{
	const void *bytes;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	GString *text = g_string_new(NULL);

	for (ssize_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", ((const unsigned char *)bytes)[i]);
	return g_string_free(text, size <= 0);
}

struct mini_debug mini_debug_open(Elf *elf)
{
	/* Pages that are not written cost nothing, and symbols never pack this well. */
	enum {
		MOST_RATIO = 100
	};
	const Elf_Data *packed = section_named(elf, ".gnu_debugdata");
	size_t room = packed && packed->d_buf ? packed->d_size * MOST_RATIO : 0, taken = 0,
	       size = 0;
	struct mini_debug mini = {NULL, g_try_malloc(room)};

	if (packed && mini.image &&
	    lzma_stream_buffer_decode(&(uint64_t){UINT64_MAX}, 0, NULL, packed->d_buf, &taken,
				      packed->d_size, mini.image, &size, room) == LZMA_OK)
		mini.elf = elf_memory(mini.image, size);
	return mini;
}

void mini_debug_clear(struct mini_debug *mini)
{
	elf_end(mini->elf);
	g_free(mini->image);
}
