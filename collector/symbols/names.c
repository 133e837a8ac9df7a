#include "symbols/names.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

bool name_is_mangled(const char *symbol)
{
	return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

static void cut_suffixes(char *name)
{
	static const char *const clones[] = {".cold",     ".part", ".constprop",  ".isra",
					     ".lto_priv", ".llvm", ".localalias", ".__uniq"};
	char *version = strchr(name, '@');

	if (version && version != name)
		*version = '\0';
	for (size_t i = 0; i < G_N_ELEMENTS(clones); i++) {
		size_t length = strlen(clones[i]);
		char *suffix = strstr(name, clones[i]);

		if (suffix && suffix != name && (!suffix[length] || suffix[length] == '.'))
			*suffix = '\0';
	}
}

static void drop_abi_tags(char *name)
{
	char *tag, *end;

	while ((tag = strstr(name, "[abi:")) && (end = strchr(tag, ']')))
		memmove(tag, end + 1, strlen(end + 1) + 1);
}

/* Rust's newer mangling gives "<pool::Queue>::push" where its older one gave "pool::Queue::push".
 */
static void drop_type_brackets(char *name)
{
	char *end = name;

	for (int depth = 0; *end; end++) {
		depth += (*end == '<') - (*end == '>' && end > name && end[-1] != '-');
		if (!depth)
			break;
	}
	const char *trait = strstr(name, " as ");
	if (name[0] != '<' || !*end || (trait && trait < end))
		return;
	memmove(end, end + 1, strlen(end + 1) + 1);
	memmove(name, name + 1, strlen(name + 1) + 1);
}

static char *demangled(const char *symbol)
{
	char *plain = name_is_mangled(symbol) ? cplus_demangle(symbol, DMGL_AUTO) : NULL;
	if (!plain)
		return g_strdup(symbol);

	drop_abi_tags(plain);
	drop_type_brackets(plain);
	char *name = g_strdup(plain);
	free(plain);
	return name;
}

char *name_of_function(const char *symbol)
{
	static const char internal_alias[] = "__GI_"; /* glibc's */
	g_autofree char *name =
		g_strdup(g_str_has_prefix(symbol, internal_alias) ? symbol + strlen(internal_alias)
								  : symbol);

	cut_suffixes(name);
	return demangled(name);
}

char *name_of_variable(const char *symbol)
{
	g_autofree char *name = g_strdup(symbol);

	cut_suffixes(name);
	/* gcc calls a function's static variable "lock.0", and clang "function.lock". */
	char *dot = strrchr(name, '.');
	if (dot && dot != name && g_ascii_isdigit(dot[1]) &&
	    !dot[1 + strspn(dot + 1, "0123456789")])
		*dot = '\0';
	dot = strrchr(name, '.');
	return dot && dot[1] && !name_is_mangled(name) ? g_strdup(dot + 1) : demangled(name);
}
