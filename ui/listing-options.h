/* The options that style an annotation, for a struct annotate_options. */
#pragma once

#include "util/cmd/annotate/annotation.h"

extern const struct option listing_option_table[];

/* For report and top: the same and --source, which -h leaves out. */
extern const struct option browser_listing_option_table[];

/* Their names, for an ignored_rule. */
#define LISTING_OPTIONS "--no-source --asm-raw --disassembler-style --percent-type --prefix --prefix-strip --objdump"
