#include "symbols/debug_names.h"

#include "symbols/debug_index.h"
#include "symbols/names.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

/* libdw 0.188 looks for what `dwz -5` has moved out in the wrong file, so we follow all links. */
static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;
	uint32_t offset;

	if (!dwarf_attr(die, name, &attribute) || attribute.form != DW_FORM_ref_sup4)
		return dwarf_formref_die(dwarf_attr(die, name, &attribute), target);
	memcpy(&offset, attribute.valp, sizeof offset);
	return dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(attribute.cu)), offset, target);
}

static bool follow_origin(Dwarf_Die *die)
{
	return follow(die, DW_AT_abstract_origin, die) || follow(die, DW_AT_specification, die);
}

/* The entry itself, or the first that it stands for which has the attribute. */
static Dwarf_Die owner_of(Dwarf_Die die, unsigned name)
{
	for (int i = 0; i < DEBUG_NESTING_LIMIT && !dwarf_hasattr(&die, name); i++)
		if (!follow_origin(&die))
			break;
	return die;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Die owner = owner_of(*die, name);
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(&owner, name, &attribute));
}

/* The entry that stands inside the function's namespace or class. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int i = 0; i < DEBUG_NESTING_LIMIT; i++)
		if (!follow_origin(&die))
			break;
	return die;
}

/* Entries follow their parents in the file, so the last child not after `target` holds it. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Die *target)
{
	Dwarf_Die child, holder = {0};

	FOR_EACH_CHILD (child, scope) {
		if (dwarf_dieoffset(&child) > dwarf_dieoffset(target))
			break;
		holder = child;
	}
	*scope = holder;
	return holder.addr && holder.addr != target->addr;
}

/* A lambda's type has no name, so its line tells it from the others in its function. */
static void append_unnamed_type(GString *name, Dwarf_Die *type, Dwarf_Die *member)
{
	int line;

	if (!g_str_has_prefix(dwarf_diename(member) ?: "", "operator()"))
		g_string_append(name, "{unnamed type}::");
	else if (dwarf_decl_line(type, &line) == 0 || dwarf_decl_line(member, &line) == 0)
		g_string_append_printf(name, "{lambda:%d}::", line);
	else
		g_string_append(name, "{lambda}::");
}

static void append_scopes(GString *name, Dwarf_Die *declaration)
{
	Dwarf_Die scope;

	if (!dwarf_diecu(declaration, &scope, NULL, NULL))
		return;
	while (step_towards(&scope, declaration)) {
		const char *part = dwarf_diename(&scope);
		int tag = dwarf_tag(&scope);

		if (tag == DW_TAG_lexical_block)
			continue;
		if (part || tag == DW_TAG_namespace)
			g_string_append_printf(name, "%s::", part ?: "(anonymous namespace)");
		else
			append_unnamed_type(name, &scope, declaration);
	}
}

static bool is_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

char *debug_function_name(Dwarf_Die *function, const char *symbol)
{
	const char *linkage =
		text_of(function, DW_AT_linkage_name) ?: text_of(function, DW_AT_MIPS_linkage_name);
	const char *plain = text_of(function, DW_AT_name);

	if (linkage && name_is_mangled(linkage))
		return name_of_function(linkage);
	if (symbol && (!plain || name_is_mangled(symbol)))
		return name_of_function(symbol);
	if (!plain)
		return NULL;

	/* gcc records no linkage name for what is private to one file. */
	Dwarf_Die declaration = declaration_of(*function);
	GString *name = g_string_new(NULL);
	if (!is_c(&declaration))
		append_scopes(name, &declaration);
	return g_string_free(g_string_append(name, plain), FALSE);
}

static bool is_alias(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_atomic_type || tag == DW_TAG_restrict_type;
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	*type = owner_of(*die, DW_AT_type);
	for (int i = 0; i == 0 || is_alias(dwarf_tag(type)); i++)
		if (i == DEBUG_NESTING_LIMIT || !follow(type, DW_AT_type, type))
			return false;
	follow(type, DW_AT_signature, type); /* -fdebug-types-section leaves a stub here */
	return true;
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

static bool has_prefix_among(const char *name, const char *const *prefixes)
{
	for (; name && *prefixes; prefixes++)
		if (g_str_has_prefix(name, *prefixes))
			return true;
	return false;
}

/* The locks of C and C++ libraries keep their insides under reserved names. */
static bool is_internal_member(const char *name)
{
	static const char *const reserved[] = {"__", "_M_", NULL};

	return has_prefix_among(name, reserved);
}

static bool is_rust_lock(Dwarf_Die *type)
{
	static const char *const locks[] = {"Mutex<", "RwLock<", "Condvar",   "Barrier",
					    "Once",   "Atomic",  "LazyLock<", NULL};
	Dwarf_Die unit;

	return has_prefix_among(dwarf_diename(type), locks) &&
	       dwarf_diecu(type, &unit, NULL, NULL) && dwarf_srclang(&unit) == DW_LANG_Rust;
}

static bool is_std_array_storage(const char *name)
{
	return name && (strcmp(name, "_M_elems") == 0 || strcmp(name, "__elems_") == 0);
}

static bool dimension_length(Dwarf_Die *dimension, Dwarf_Word *length)
{
	if (number_of(dimension, DW_AT_count, length))
		return *length;
	return number_of(dimension, DW_AT_upper_bound, length) && ++*length;
}

/* 0 if unknown. libdw cannot size an array in a unit that dwz has left without a language. */
static Dwarf_Word size_of(Dwarf_Die type)
{
	Dwarf_Word count = 1, length, size;
	Dwarf_Die dimension;

	for (int i = 0; i < DEBUG_NESTING_LIMIT && dwarf_tag(&type) == DW_TAG_array_type; i++) {
		FOR_EACH_CHILD (dimension, &type)
			count *= dimension_length(&dimension, &length) ? length : 0;
		if (!type_of(&type, &type))
			return 0;
	}
	return dwarf_aggregate_size(&type, &size) == 0 ? count * size : 0;
}

static bool enter_element(Dwarf_Die *type, uint64_t *offset, GString *path)
{
	Dwarf_Die dimension;
	Dwarf_Word stride = size_of(*type), length;

	FOR_EACH_CHILD (dimension, type) {
		if (!dimension_length(&dimension, &length) || !(stride /= length))
			return false;
		g_string_append_printf(path, "[%" PRIu64 "]", *offset / stride);
		*offset %= stride;
	}
	return type_of(type, type);
}

static bool holds(Dwarf_Die *member, uint64_t offset, Dwarf_Word *start, Dwarf_Die *type)
{
	int tag = dwarf_tag(member);

	*start = 0;
	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    dwarf_hasattr(member, DW_AT_declaration) || dwarf_hasattr(member, DW_AT_bit_size) ||
	    (dwarf_hasattr(member, DW_AT_data_member_location) &&
	     !number_of(member, DW_AT_data_member_location, start)))
		return false;
	if (!type_of(member, type))
		return false;
	/* clang only declares a class whose constructor is in a library. */
	if (dwarf_hasattr(type, DW_AT_declaration))
		return offset == *start;
	/* An empty base class takes up no room, whatever size it claims. */
	Dwarf_Word size = size_of(*type);
	return offset - *start < size && (size > 1 || tag == DW_TAG_member);
}

static bool enter_member(Dwarf_Die *type, uint64_t *offset, GString *path)
{
	Dwarf_Die member, member_type;
	Dwarf_Word start;

	FOR_EACH_CHILD (member, type) {
		if (!holds(&member, *offset, &start, &member_type))
			continue;
		const char *name = dwarf_diename(&member);
		bool is_hidden = !name || is_std_array_storage(name);
		if (!is_hidden && is_internal_member(name))
			return false;
		/* In a union, an array is the padding beside the lock. */
		if (dwarf_tag(type) == DW_TAG_union_type &&
		    dwarf_tag(&member_type) == DW_TAG_array_type)
			continue;
		if (!is_hidden)
			g_string_append_printf(path, ".%s", name);
		*offset -= start;
		*type = member_type;
		return true;
	}
	return false;
}

uint64_t debug_member_path(Dwarf_Die *variable, uint64_t offset, GString *path)
{
	Dwarf_Die type;
	bool going = type_of(variable, &type);

	for (int depth = 0; going && depth < DEBUG_NESTING_LIMIT; depth++) {
		if (is_rust_lock(&type))
			return 0;
		going = dwarf_tag(&type) == DW_TAG_array_type ? enter_element(&type, &offset, path)
							      : enter_member(&type, &offset, path);
	}
	return offset;
}
