/* The sampled instructions, for the fields insn and disasm of script. */
#pragma once

#include "util/script/rare-fields.h"

struct instruction_source *sampled_code__new(struct error *err);
void sampled_code__delete(struct instruction_source *source);
DEFINE_GUARD(instruction_source, sampled_code__delete);
