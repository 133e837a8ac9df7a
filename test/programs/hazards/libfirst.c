/* The plug-in that is unloaded. */
#define LOCK first_lock
#define WAITER first_waiter
#define FRAME_SIZE 200
#include "plugin.h"
