/*
 * HotSpot's frames are on the native stack, so a stack copy holds them. What they mean is read from the running
 * process, by the tables that libjvm exports for debuggers.
 *
 * That happens a little after the sample, and the VM reuses the memory of code and classes. So whatever is read comes
 * with a few words that show later whether it is still there.
 */
#pragma once

#include "util/runtime/memory.h"
#include "util/runtime/runtime.h"

/* Name, type and field, and the first and last versions that have it. A type's size has no field. 99 to 99 is optional.
 */
/* clang-format off */
#define VM_FIELDS(F) \
	F(version, "Abstract_VM_Version", "_vm_major_version", 0, 99) \
	F(flags, "JVMFlag", "flags", 0, 99) \
	F(flag_count, "JVMFlag", "numFlags", 0, 99) \
	F(flag_name, "JVMFlag", "_name", 0, 99) \
	F(flag_value, "JVMFlag", "_addr", 0, 99) \
	F(flag_origin, "JVMFlag", "_flags", 0, 99) \
	F(flag_size, "JVMFlag", "", 0, 99) \
	F(counters, "PerfMemory", "_start", 99, 99) \
	F(heaps, "CodeCache", "_heaps", 0, 99) \
	F(code_low, "CodeCache", "_low_bound", 0, 99) \
	F(code_high, "CodeCache", "_high_bound", 0, 99) \
	F(array_length, "GrowableArrayBase", "_len", 0, 99) \
	F(array_data, "GrowableArray<int>", "_data", 0, 99) \
	F(heap_memory, "CodeHeap", "_memory", 0, 99) \
	F(heap_segments, "CodeHeap", "_segmap", 0, 99) \
	F(heap_shift, "CodeHeap", "_log2_segment_size", 0, 99) \
	F(space_low, "VirtualSpace", "_low_boundary", 0, 99) \
	F(space_high, "VirtualSpace", "_high_boundary", 0, 99) \
	F(block_used, "HeapBlock::Header", "_used", 0, 99) \
	F(block_size, "HeapBlock", "", 0, 99) \
	F(interpreter, "AbstractInterpreter", "_code", 0, 99) \
	F(queue_start, "StubQueue", "_stub_buffer", 0, 99) \
	F(queue_size, "StubQueue", "_buffer_limit", 0, 99) \
	F(queue_end, "StubQueue", "_queue_end", 0, 99) \
	F(call_stub_return, "StubRoutines", "_call_stub_return_address", 0, 99) \
	F(blob_name, "CodeBlob", "_name", 0, 99) \
	F(blob_size, "CodeBlob", "_size", 0, 99) \
	F(blob_frame_size, "CodeBlob", "_frame_size", 0, 99) \
	F(blob_frame_complete, "CodeBlob", "_frame_complete_offset", 0, 99) \
	F(blob_code, "CodeBlob", "_code_begin", 0, 21) \
	F(blob_code_offset, "CodeBlob", "_code_offset", 25, 99) \
	F(blob_mutable, "CodeBlob", "_mutable_data", 25, 99) \
	F(blob_mutable_size, "CodeBlob", "_mutable_data_size", 25, 99) \
	F(blob_relocation_size, "CodeBlob", "_relocation_size", 25, 99) \
	F(compiled_method, "CompiledMethod", "_method", 0, 21) \
	F(compiled_scopes, "CompiledMethod", "_scopes_data_begin", 0, 21) \
	F(compiled_deopt, "CompiledMethod", "_deopt_handler_begin", 0, 21) \
	F(compiled_handle_deopt, "CompiledMethod", "_deopt_mh_handler_begin", 0, 21) \
	F(nmethod_method, "nmethod", "_method", 25, 99) \
	F(nmethod_id, "nmethod", "_compile_id", 0, 99) \
	F(nmethod_original_pc, "nmethod", "_orig_pc_offset", 0, 99) \
	F(nmethod_places, "nmethod", "_scopes_pcs_offset", 0, 99) \
	F(nmethod_metadata, "nmethod", "_metadata_offset", 0, 21) \
	F(nmethod_dependencies, "nmethod", "_dependencies_offset", 0, 21) \
	F(nmethod_scopes, "nmethod", "_scopes_data_offset", 25, 99) \
	F(nmethod_immutable, "nmethod", "_immutable_data", 25, 99) \
	F(nmethod_immutable_size, "nmethod", "_immutable_data_size", 25, 99) \
	F(nmethod_deopt, "nmethod", "_deopt_handler_offset", 25, 99) \
	F(nmethod_handle_deopt, "nmethod", "_deopt_mh_handler_offset", 25, 99) \
	F(method_constant, "Method", "_constMethod", 0, 99) \
	F(constant_pool, "ConstMethod", "_constants", 0, 99) \
	F(constant_words, "ConstMethod", "_constMethod_size", 0, 99) \
	F(constant_old_flags, "ConstMethod", "_flags", 0, 17) \
	F(constant_flags, "ConstMethod", "_flags._flags", 21, 99) \
	F(constant_code_size, "ConstMethod", "_code_size", 0, 99) \
	F(constant_name, "ConstMethod", "_name_index", 0, 99) \
	F(constant_size, "ConstMethod", "", 0, 99) \
	F(pool_holder, "ConstantPool", "_pool_holder", 0, 99) \
	F(pool_length, "ConstantPool", "_length", 0, 99) \
	F(pool_source_file, "ConstantPool", "_source_file_name_index", 0, 99) \
	F(pool_size, "ConstantPool", "", 0, 99) \
	F(class_name, "Klass", "_name", 0, 99) \
	F(symbol_length, "Symbol", "_length", 0, 99) \
	F(symbol_body, "Symbol", "_body", 0, 99)
/* clang-format on */

struct vm_field {
	u64 place; /* an offset, a static's address, or a type's size */
	u8 size;
	bool is_signed, is_found;
};

struct vm_layout {
#define DECLARE_FIELD(name, ...) struct vm_field name;
	VM_FIELDS(DECLARE_FIELD)
};

#define MOST_WITNESSES 7

struct vm_sighting {
	u64 seen_at;    /* the latest time at which it was there */
	u64 ran_at;     /* the latest sample in it. Memory stays for a while after its class is unloaded */
	u64 not_before; /* where it took the place of something else, at a time that is not known */
	bool is_gone;
	u8 count;
	struct witness {
		u64 address, value;
		u8 size;
	} witnesses[MOST_WITNESSES];
};

struct java_method {
	struct vm_sighting sighting;
	const struct table_function *function;
	u64 bytecode;
	u32 bytecode_size, line_count;
	struct java_line {
		u32 start, number;
	} lines[];
};

/* A compiled method, or a stub of the VM's. */
struct code_blob {
	struct vm_sighting sighting;
	u64 read_at;
	u64 code, end;
	u32 frame_size;     /* in bytes; zero if it is not fixed */
	s32 frame_complete; /* the offset in the code from which on it has that */
	u64 name;           /* a stub's frame */
	bool serves_continuations;

	u64 method;
	u64 deopt_handlers[2];
	s32 original_pc; /* where a deoptimized frame keeps it */
	struct cursor places, scopes, metadata;
};

/* How much of its frame a compiled method has at an instruction. */
enum frame_progress {
	FRAME_IS_WHOLE,
	FRAME_IS_ABSENT,
	FRAME_HAS_ONLY_LINK, /* the caller's frame pointer is pushed */
	FRAME_LACKS_LINK,    /* it has its size, and the frame pointer is still the caller's */
};

struct code_site {
	struct code_blob *blob;
	u64 not_before;
	u8 state;
	bool follows_call;
	bool is_barrier; /* a virtual thread returns here for the frames that it has on the heap */
	u16 count;
	u64 frames[]; /* innermost first */
};

#define UNKNOWN_METHOD "unknown Java method"
#define MOST_CODE_HEAPS 8
#define LONGEST_HOLD_NS (5 * NSEC_PER_SEC)

struct jvm {
	struct runtime_host *host;
	struct runtime_table table;
	u64 structs, types; /* the addresses of gHotSpotVMStructs and gHotSpotVMTypes */
	u16 machine;

	pthread_mutex_t lock;         /* for the rest */
	struct process_memory memory; /* cleared before each look at something new */
	struct vm_layout layout;
	u32 version;
	bool is_ready, is_refused;

	u64 code_low, code_high, interpreter, interpreter_size, call_stub_return;
	struct code_heap {
		u64 low, high, segments;
		u8 shift;
	} heaps[MOST_CODE_HEAPS];

	struct unloading {
		u64 counter; /* the address of the VM's count of unloaded classes, or zero */
		u64 count;
		u64 noticed_at;  /* no class was unloaded later, as of the last count */
		u64 previous_at; /* the same for all but the last class */
	} unloading;

	struct hashmap methods, blobs, sites; /* by address */
	struct arena arena;
	size_t kept_bytes;
};

static inline u64 jvm__field(struct jvm *jvm, u64 object, const struct vm_field *field)
{
	const u64 value = process_memory__number(&jvm->memory, object + field->place, field->size);
	const int unused = 64 - 8 * field->size;

	return field->is_signed ? (u64)((s64)(value << unused) >> unused) : value;
}

/* structs.c. It also fails while the library is still loading. */
int jvm__read_layout(struct jvm *jvm, struct error *err);

/* Once the VM has begun to generate code. */
bool jvm__read_code_cache(struct jvm *jvm);

/* Sets a boolean option, unless the user did. */
bool jvm__set_option(struct jvm *jvm, const char *name);

/* launch.c. NULL unless the command, which has yet to start, is a JDK's launcher. The others take NULL too. */
struct held_launch *held_launch__new(struct runtime_host *host);
bool held_launch__is_of(const struct held_launch *self, pid_t pid);
bool held_launch__began_before(const struct held_launch *self, u64 time);
void held_launch__delete(struct held_launch *self);

/* sighting.c */
void *jvm__keep(struct jvm *jvm, size_t size);
void jvm__forget_all(struct jvm *jvm);

/* Call it after reading something new. Before jvm->unloading.noticed_at, something else may have been there. */
void jvm__count_unloaded(struct jvm *jvm);

/* Reads a field, and makes it a witness. */
u64 vm_sighting__add(struct vm_sighting *sighting, struct jvm *jvm, u64 address, u8 size);
bool vm_sighting__holds(struct vm_sighting *sighting, struct jvm *jvm, u64 time);

/* Whether something that is gone could have been there at that time. */
bool vm_sighting__is_recent(const struct vm_sighting *sighting, u64 time);

/* Until when another class may have had its place, and has gone in turn. That takes two unloadings. */
u64 vm_sighting__doubt_until(const struct vm_sighting *sighting, const struct jvm *jvm);

/* One of the VM's compressed numbers. */
u32 jvm__take_number(const struct jvm *jvm, struct cursor *stream);

/* methods.c. NULL if no method is there. Check `not_before` against the time. */
struct java_method *jvm__method(struct jvm *jvm, u64 address, u64 time);

/* The addresses that stand in a chain for a place in the bytecode, and for something of the VM's own. */
u64 jvm__frame(const struct jvm *jvm, const struct java_method *method, u64 bytecode_index);
u64 jvm__stub_frame(const struct jvm *jvm, const char *name);

/* blobs.c. NULL if no code was there at that time, or it is not known which. */
const struct code_site *jvm__site(struct jvm *jvm, u64 pc, bool is_exact, u64 time);

/* prologue.c: `code` holds that many bytes on each side of the instruction. */
#define BYTES_AROUND_SITE 32
enum frame_progress frame_progress_at(u16 machine, const u8 *code, bool is_in_prologue);
bool follows_call_at(u16 machine, const u8 *code);

/* frames.c */
enum runtime_step jvm__step_out(struct jvm *jvm, struct walk *walk);
