/* The files of source/, as rules.mk joins and embeds them. */
#pragma once

extern const unsigned char html_template[], html_style[], html_script[];
