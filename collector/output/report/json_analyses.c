#include "output/report/json_analyses.h"

#include "output/report/json_values.h"

static json_t *finding_of(const struct summary *summary, const struct finding *finding)
{
	json_t *json = json_object();

	json_put(json, "subject", json_text(finding->subject));
	(void)summary;
	return json;
}

static json_t *findings_of(const struct analysis *analysis, unsigned top)
{
	if (!analysis->findings)
		return json_null();
	const GArray *items = analysis->findings->items;
	json_t *array = json_array();

	for (guint i = 0; i < json_row_count(items->len, top); i++)
		json_array_append_new(array, finding_of(analysis->summary,
							&g_array_index(items, struct finding, i)));
	return array;
}

const struct json_member json_analyses[] = {
	{"findings", findings_of},
	{0},
};
