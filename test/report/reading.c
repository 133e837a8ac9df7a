#include "report/reading.h"

#include <stdlib.h>

json_t *json_report(struct script *script, uint64_t end, const char *flags)
{
	script_write(script, end, "t.weft");
	return shell_json("$WEFT report --json %s t.weft", flags);
}

char *text_report(struct script *script, uint64_t end, const char *flags)
{
	script_write(script, end, "t.weft");
	return shell_ok("LC_ALL=C.UTF-8 $WEFT report %s t.weft", flags);
}

json_t *at(json_t *json, const char *path)
{
	g_auto(GStrv) steps = g_strsplit(path, "/", -1);

	for (char **step = steps; *step; step++) {
		json_t *next = json_is_array(json) ? json_array_get(json, strtoul(*step, NULL, 10))
						   : json_object_get(json, *step);
		cr_assert(next, "%s: no %s in %.1000s", path, *step,
			  json_dumps(json, JSON_ENCODE_ANY));
		json = next;
	}
	return json;
}

char *shown(json_t *json, const char *path)
{
	g_autofree char *text = json_dumps(at(json, path), JSON_ENCODE_ANY | JSON_COMPACT);
	return (char *)g_intern_string(g_strdelimit(text, "\"", '\''));
}

void script_count(struct actor *actor, uint64_t time, enum call call, const char *lock,
		  int64_t count, enum call_result result)
{
	struct event *event = script_call_event(actor, time, EVENT_COUNT, call, lock, NULL);
	event->value = count;
	event->result = result;
}
