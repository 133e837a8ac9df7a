#pragma once

/* Starts `weft collect` unseen by the program. Returns the socket that it answers on, or -1. */
int launch_collector(void);
