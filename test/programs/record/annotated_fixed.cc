/* annotated.c as C++ without PIE. */
#include "annotated.c"
