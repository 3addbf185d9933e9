/* The fields that need state of their own. None of this runs unless one of them is asked for. */
#pragma once

#include "util/base/source-text.h"
#include "util/script/fields.h"

#define LONGEST_INSTRUCTION 15

struct sampled_instruction {
	u8 size, bytes[LONGEST_INSTRUCTION];
	const char *text; /* safe for a terminal */
};

/* The disassembler lies in a higher layer. Any thread may call `read`; it returns NULL when the code is not found. */
struct instruction_source {
	const struct sampled_instruction *(*read)(struct instruction_source *source, const struct frame *frame);
};

/* What the workers share. Relative times and source code change it, so they need the samples one at a time. */
struct rare_fields {
	struct instruction_source *instructions;
	struct interner stop_functions;
	u64 time_base;
	struct interner source_paths;
	VEC(struct source_text) sources; /* by the path's number */
	struct hashmap last_lines;       /* by thread */
};

void rare_fields__free(struct rare_fields *rare);

put_field_fn put_relative_time, put_time_of_day, put_instruction, put_source_code, put_chain_to_stop;
