/* Paraver's configuration files: views that open with one click, and that paramedir can compute. */
#include "output/export/paraver_labels.h"

#include <inttypes.h>
#include <string.h>

#define STATES "{thread, State As Is}, {evt_type, All}"
#define OCCUPANT "{thread, Thread ID}, {cpu, Active Thd}, {evt_type, All}"
#define LATEST_VALUE "{thread, Last Evt Val}, {evt_type, =}"
#define NESTED_VALUE LATEST_VALUE ", {compose_thread, Stacked Val}"
#define COUNTED "{thread, Next Evt Val}, {evt_type, =}"

static const struct paraver_view fixed_views[] = {
	{"states", "Thread states", "thread", STATES, 0, true},
	{"cpus", "Threads on each core", "cpu", OCCUPANT, 0, false},
	{"pthread", "pthread calls", "thread", LATEST_VALUE, PARAVER_PTHREAD_CALL, true},
	{"waits", "Waits by call", "thread", LATEST_VALUE, PARAVER_WAIT_CALL, true},
	{"objects", "Waits by object", "thread", LATEST_VALUE, PARAVER_WAIT_OBJECT, true},
	{"regions", "Regions", "thread", NESTED_VALUE, PARAVER_REGION, true},
};

GArray *paraver_views(const struct paraver_labels *labels)
{
	GArray *views = g_array_new(FALSE, FALSE, sizeof(struct paraver_view));
	g_array_append_vals(views, fixed_views, G_N_ELEMENTS(fixed_views));
	for (guint i = 0; i < labels->run->counters->len; i++) {
		const struct run_counter *counter = run_counter(labels->run, i);
		if (counter->source == COUNTER_UNAVAILABLE)
			continue;
		/* The name becomes part of a file's name. */
		g_autofree char *name =
			g_strcanon(g_strndup(counter->name, 64),
				   G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-');
		g_autofree char *suffix = g_strconcat("counter-", name, NULL);
		struct paraver_view view = {.suffix = g_intern_string(suffix),
					    .title = g_intern_string(name),
					    .level = "thread",
					    .functions = COUNTED,
					    .type = labels->counter_types[i]};
		g_array_append_val(views, view);
	}
	return views;
}

static unsigned count_functions(const char *functions)
{
	unsigned count = 0;
	for (const char *at = functions; (at = strchr(at, '{')); at++)
		count++;
	return count;
}

static void write_table(const struct paraver_view *view, FILE *stream)
{
	fprintf(stream,
		"\n< NEW ANALYZER2D >\n"
		"Analyzer2D.Name: %s, time\n"
		"Analyzer2D.X: 720\nAnalyzer2D.Y: 100\n"
		"Analyzer2D.Width: 600\nAnalyzer2D.Height: 300\n"
		"Analyzer2D.ControlWindow: 1\nAnalyzer2D.DataWindow: 1\n"
		"Analyzer2D.Accumulator: Semantic\nAnalyzer2D.Statistic: Time\n"
		"Analyzer2D.HideCols: True\nAnalyzer2D.AnalysisLimits: Alltrace\n"
		"Analyzer2D.ComputeYScale: True\n"
		"Analyzer2D.Minimum: 1\nAnalyzer2D.Maximum: %u\nAnalyzer2D.Delta: 1\n",
		view->title, PARAVER_SLEEPING);
}

void paraver_view_write(const struct paraver_view *view, FILE *stream)
{
	bool is_amount = g_str_equal(view->functions, COUNTED);
	fprintf(stream,
		"#ParaverCFG\nConfigFile.Version: 3.4\nConfigFile.NumWindows: 1\n\n"
		"< NEW DISPLAYING WINDOW %s >\n"
		"window_name %s\nwindow_type single\nwindow_id 1\n"
		"window_position_x 100\nwindow_position_y 100\n"
		"window_width 600\nwindow_height 300\n"
		"window_comm_lines_enabled %s\nwindow_color_mode %s\n"
		"window_units Nanoseconds\nwindow_compute_y_max true\nwindow_level %s\n"
		"window_scale_relative 1.0\nwindow_end_time_relative 1.0\n"
		"window_object appl { 1, { All } }\nwindow_begin_time_relative 0.0\n"
		"window_open true\nwindow_selected_functions { %u, { %s } }\n",
		view->title, view->title, view->type ? "false" : "true",
		is_amount ? "window_in_null_gradient_mode" : "window_in_code_mode", view->level,
		count_functions(view->functions), view->functions);
	if (view->type)
		fprintf(stream, "window_filter_module evt_type 1 %" PRIu32 "\n", view->type);
	if (view->has_table)
		write_table(view, stream);
}
