/* The plug-in that takes its place. */
#define LOCK second_lock
#define WAITER second_waiter
#define FRAME_SIZE 600
#include "plugin.h"
