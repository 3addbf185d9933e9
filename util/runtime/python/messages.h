/* What the walker of CPython's frames is told, and what it reports. BPF programs include it too. */
#pragma once

#include "util/capture/thread-messages.h"

#define MOST_PYTHON_FRAMES 1900
#define LONGEST_PYTHON_TEXT 1024
#define LONGEST_COPIED_LINE_TABLE 8192

/* The same in all versions. */
#define OBJECT_TYPE 8
#define OBJECT_LENGTH 16
#define TYPE_NAME 24
#define STRING_HASH 24
#define STRING_STATE 32
#define BYTES_DATA 32
#define STRING_IS_COMPACT 0x20 /* its characters follow the object */
#define STRING_IS_ASCII 0x40
#define LARGEST_STRING_HEAD 72

/* The offsets of fields, by their struct. */
struct python_layout {
	u16 minor;
	u16 runtime_interpreters, interpreter_next, interpreter_threads;
	u16 thread_next, thread_id, thread_frame;
	u16 frame_previous, frame_code, frame_place, frame_owner, frame_size;
	u16 code_name, code_shown_name, code_file, code_lines, code_first_line, code_instructions, code_size;
	u16 ascii_size, unicode_size;
};

/* An interpreter as one exec loaded it. Forks share it. */
struct python_program {
	u64 runtime, code_type; /* the addresses of _PyRuntime and PyCode_Type */
	u32 serial;
	struct python_layout layout;
};

struct python_frame {
	u64 code;   /* the key of a struct python_code_message */
	u32 offset; /* in the bytecode; above any if it has not begun */

	/* From 3.11 on, for the outermost frame of a call of the interpreter: one more than a place in that call's
	 * native frame, counted from the stack pointer. */
	u32 native_place;
};

/* Its frames follow, innermost first. */
struct python_walk_message {
	struct reading_message head;
	u32 serial;
	u16 count, is_whole;
};

/* The contents of a string or of bytes. What was too long, or not in memory, can still be read at `object`. */
struct python_part {
	u64 object;
	u32 size; /* as copied */
	u16 width, is_copied;
};

/* A code object, before the first walk that has it. */
struct python_code_message {
	u32 kind, serial, tid, first_line;
	u64 key, address;
	struct python_part name, file, lines;
	u8 name_bytes[LONGEST_PYTHON_TEXT], file_bytes[LONGEST_PYTHON_TEXT], line_bytes[LONGEST_COPIED_LINE_TABLE];
};
