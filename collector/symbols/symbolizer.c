#include "symbols/symbolizer.h"

#include "symbols/cfi.h"
#include "symbols/debug_file.h"
#include "symbols/debug_index.h"
#include "symbols/debug_names.h"
#include "symbols/kernel_symbols.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "symbols/perf_map.h"
#include "symbols/symbol_table.h"

#include <dwarf.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

/* What has been read of one module. Each part waits until it is needed. */
struct reader {
	const struct module *module;
	Elf *elf, *debug_elf;
	char *debug_path, *build_id;
	struct mini_debug mini;
	struct cfi *cfi;
	GArray *functions, *variables;
	struct debug_index *index;
	bool index_tried;
	GHashTable *function_names; /* by the address of a function's DWARF entry */
};

struct symbolizer {
	GHashTable *readers, *perf_maps; /* by module */
	GStringChunk *strings;
};

static void reader_free(void *data)
{
	struct reader *reader = data;

	g_hash_table_destroy(reader->function_names);
	g_clear_pointer(&reader->functions, g_array_unref);
	g_clear_pointer(&reader->variables, g_array_unref);
	debug_index_free(reader->index);
	cfi_close(reader->cfi);
	elf_end(reader->debug_elf);
	mini_debug_clear(&reader->mini);
	g_free(reader->build_id);
	elf_end(reader->elf);
	g_free(reader->debug_path);
	g_free(reader);
}

struct symbolizer *symbolizer_new(void)
{
	struct symbolizer *symbolizer = g_new(struct symbolizer, 1);

	elf_version(EV_CURRENT);
	symbolizer->readers = g_hash_table_new_full(NULL, NULL, NULL, reader_free);
	symbolizer->perf_maps =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)perf_map_free);
	symbolizer->strings = g_string_chunk_new(4096);
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	g_hash_table_destroy(symbolizer->readers);
	g_hash_table_destroy(symbolizer->perf_maps);
	g_string_chunk_free(symbolizer->strings);
	g_free(symbolizer);
}

static const char *keep(struct symbolizer *symbolizer, const char *text)
{
	if (!text)
		return "";
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	return g_string_chunk_insert_const(symbolizer->strings, valid);
}

/* NULL if there is nothing to read, or nothing that can be trusted. */
static struct reader *reader_of(struct symbolizer *symbolizer, struct module *module)
{
	if (!module || !module_is_intact(module))
		return NULL;
	struct reader *reader = g_hash_table_lookup(symbolizer->readers, module);
	if (reader)
		return reader;

	reader = g_new0(struct reader, 1);
	reader->module = module;
	reader->function_names = g_hash_table_new(NULL, NULL);
	reader->elf = elf_memory(module_fresh_image(module), module->size);
	reader->cfi = cfi_open(module);
	if (reader->elf)
		reader->debug_elf = debug_file_open(reader->elf, module->path, &reader->debug_path);
	if (reader->elf && !reader->debug_elf)
		reader->mini = mini_debug_open(reader->elf);
	reader->build_id = debug_build_id(reader->elf);
	g_hash_table_insert(symbolizer->readers, module, reader);
	return reader;
}

static const struct symbol *find_symbol(struct reader *reader, int type, uint64_t address)
{
	GArray **table = type == STT_FUNC ? &reader->functions : &reader->variables;

	if (!*table)
		*table = symbol_table_read(reader->elf, reader->debug_elf, reader->mini.elf, type);
	return ranges_find(*table, address);
}

static const char *file_name(const struct module *module)
{
	const char *slash = strrchr(module->path, '/');

	return slash ? slash + 1 : module->path;
}

/* They are in every stack, nobody looks for their lines, and unpacking those takes 100 ms. */
static bool is_system_runtime(const struct module *module)
{
	static const char *const prefixes[] = {"libc.so",       "libc-2.",  "libpthread.so",
					       "libpthread-2.", "ld-linux", "ld-2."};

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(file_name(module), prefixes[i]))
			return true;
	return false;
}

static struct debug_index *index_of(struct reader *reader)
{
	if (reader->index_tried || !reader->elf || is_system_runtime(reader->module))
		return reader->index;
	reader->index_tried = true;
	if (reader->debug_elf)
		reader->index = debug_index_new(reader->debug_elf, reader->debug_path);
	if (!reader->index)
		reader->index = debug_index_new(reader->elf, reader->module->path);
	return reader->index;
}

/* NULL if the function has no name. */
static const char *function_name(struct symbolizer *symbolizer, struct reader *reader,
				 Dwarf_Die *function, const char *symbol)
{
	const char *known = g_hash_table_lookup(reader->function_names, function->addr);
	if (known)
		return known;

	g_autofree char *name = debug_function_name(function, symbol);
	if (!name)
		return NULL;
	known = keep(symbolizer, name);
	g_hash_table_insert(reader->function_names, function->addr, (void *)known);
	return known;
}

/* Moves `scope` to the block or inlined call in it that holds `address`. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	FOR_EACH_CHILD (child, scope) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
		     tag == DW_TAG_try_block || tag == DW_TAG_catch_block) &&
		    dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

/* The function at `address`, then each call that was inlined into the one before. */
static size_t find_calls(struct debug_index *index, uint64_t address, Dwarf_Die *calls)
{
	Dwarf_Die scope;
	size_t count = 0;

	if (!debug_index_function(index, address, &scope))
		return 0;
	calls[count++] = scope;
	while (count < DEBUG_NESTING_LIMIT && enter_scope(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	return count;
}

static void set_line(struct symbolizer *symbolizer, struct frame *frame, Dwarf_Die *unit)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, frame->address);
	int number;

	if (!line || dwarf_lineno(line, &number) != 0)
		return;
	frame->file = keep(symbolizer, dwarf_linesrc(line, NULL, NULL));
	frame->line = (uint32_t)number;
}

static void set_call_line(struct symbolizer *symbolizer, struct frame *frame, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;
	Dwarf_Die unit;

	frame->file = "";
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
	    dwarf_diecu(call, &unit, NULL, NULL) && dwarf_getsrcfiles(&unit, &files, NULL) == 0)
		frame->file = keep(symbolizer, dwarf_filesrc(files, file, NULL, NULL));
	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	frame->line = (uint32_t)line;
}

static const char *generated_name(struct symbolizer *symbolizer, struct location code)
{
	struct perf_map *map = g_hash_table_lookup(symbolizer->perf_maps, code.module);

	if (!map)
		g_hash_table_insert(symbolizer->perf_maps, code.module,
				    map = perf_map_new(code.module));
	return perf_map_find(map, code.address);
}

/* What is known without DWARF. */
static struct frame plain_frame(struct symbolizer *symbolizer, struct location code,
				const struct symbol *symbol)
{
	g_autofree char *name = NULL;

	if (symbol)
		name = name_of_function(symbol->name);
	else if (kernel_function(code))
		name = name_of_function(kernel_function(code));
	else if (module_is_generated(code.module))
		name = g_strdup(generated_name(symbolizer, code))
			       ?: g_strdup_printf("0x%" PRIx64, code.address);
	else if (code.module)
		name = g_strdup_printf("%s+0x%" PRIx64, file_name(code.module), code.address);
	else
		name = g_strdup_printf("0x%" PRIx64, code.address);
	return (struct frame){.function = keep(symbolizer, name),
			      .file = "",
			      .module = keep(symbolizer, code.module ? code.module->path : NULL),
			      .address = code.address};
}

struct location symbolizer_gather(struct symbolizer *symbolizer, struct location code)
{
	struct reader *reader = reader_of(symbolizer, code.module);

	if (reader && !find_symbol(reader, STT_FUNC, code.address) &&
	    cfi_covers(reader->cfi, code.address))
		code.address = cfi_function_start(code.module, code.address);
	return code;
}

size_t symbolizer_frames(struct symbolizer *symbolizer, struct location code, struct frame *frames,
			 size_t capacity)
{
	struct reader *reader = reader_of(symbolizer, code.module);
	const struct symbol *symbol = reader ? find_symbol(reader, STT_FUNC, code.address) : NULL;
	struct debug_index *index = reader ? index_of(reader) : NULL;
	struct frame frame = plain_frame(symbolizer, code, symbol);
	Dwarf_Die unit, calls[DEBUG_NESTING_LIMIT];
	size_t depth = 0, count = 0;

	if (index && debug_index_unit(index, code.address, &unit)) {
		set_line(symbolizer, &frame, &unit);
		depth = find_calls(index, code.address, calls);
	}
	/* Where room is short, the innermost frames give way. */
	for (size_t i = depth; i-- > 1;) {
		const char *name = function_name(symbolizer, reader, &calls[i], NULL);

		if (name && i < capacity) {
			frames[count] = frame;
			frames[count].function = name;
			frames[count++].inlined = true;
		}
		set_call_line(symbolizer, &frame, &calls[i]);
	}
	const char *name =
		depth ? function_name(symbolizer, reader, calls, symbol ? symbol->name : NULL)
		      : NULL;
	if (name)
		frame.function = name;
	frame.build_id = reader && !frame.line && !(symbol && is_system_runtime(code.module))
				 ? reader->build_id
				 : NULL;
	frames[count] = frame;
	return count + 1;
}

char *symbolizer_variable(struct symbolizer *symbolizer, struct location data)
{
	struct reader *reader = reader_of(symbolizer, data.module);
	const struct symbol *symbol = reader ? find_symbol(reader, STT_OBJECT, data.address) : NULL;
	if (!symbol)
		return NULL;

	g_autofree char *name = name_of_variable(symbol->name);
	g_autoptr(GString) path = g_string_new(name);
	uint64_t offset = data.address - symbol->range.start;
	/* DWARF has no index of variables, so the commonest case is spared the search. */
	bool is_lone_mutex =
		!offset && symbol->range.end - symbol->range.start == sizeof(pthread_mutex_t);
	struct debug_index *index = is_lone_mutex ? NULL : index_of(reader);
	Dwarf_Die variable;

	if (index && debug_index_variable(index, symbol->range.start, &variable))
		offset = debug_member_path(&variable, offset, path);
	if (offset)
		g_string_append_printf(path, "+0x%" PRIx64, offset);
	return g_utf8_make_valid(path->str, -1);
}

const char *symbolizer_build_id(struct symbolizer *symbolizer, struct module *module)
{
	const struct reader *reader = reader_of(symbolizer, module);

	return reader ? reader->build_id : NULL;
}

bool symbolizer_has_debug_information(struct symbolizer *symbolizer, struct module *module)
{
	struct reader *reader = reader_of(symbolizer, module);

	return reader && (reader->debug_elf || index_of(reader));
}
