/* Walks a run of Java frames, from where the native walker meets generated code to the native code that called it. */
#include <elf.h>

#include "util/runtime/hotspot/jvm.h"

/* An interpreted frame's words, counted down from its frame pointer. The VM's tables do not have all of these. */
#define SENDER_SP_SLOT 1
#define METHOD_SLOT 3

/* A guess at the first caller is taken as right if it leads this far. */
#define FRAMES_OF_PROOF 3
#define MOST_SEARCHED_WORDS 96
#define MOST_KEPT_BYTES (192 * MIB)

static const struct vm_registers {
	u8 bytecode_slot;
	u8 bytecode, method, sender_sp, newer_sender_sp, returning_pc; /* by their DWARF numbers */
} x86_registers = { 8, 13, 3, 13, 13, 0 }, arm64_registers = { 9, 22, 12, 13, 19, ARM64_LR };

struct java_frame {
	u64 pc, sp, fp;
};

struct java_walk {
	struct jvm *jvm;
	struct walk *walk;
	const struct vm_registers *registers;
	u64 time;
	struct java_frame frame;
	bool is_outside_copy;
};

static bool read_stack(struct java_walk *self, u64 address, u64 *word)
{
	const bool is_read = address % sizeof(u64) == 0 && cfi_state__read(&self->walk->state, address, word);

	self->is_outside_copy = !is_read && address - self->walk->state.stack_start < GIB;
	return is_read;
}

static u64 register_of(const struct java_walk *self, u8 number)
{
	return self->walk->state.known & BIT(number) ? self->walk->state.values[number] : 0;
}

static bool add(struct java_walk *self, u64 address)
{
	struct walk *walk = self->walk;

	self->is_outside_copy = walk->next == walk->end;
	if (!self->is_outside_copy)
		*walk->next++ = (struct chain_entry){ address, PERF_RECORD_MISC_USER, true,
			                              (u32)(self->frame.sp - walk->state.stack_start) };
	return !self->is_outside_copy;
}

static bool is_generated(const struct jvm *jvm, u64 pc)
{
	return pc >= jvm->code_low && pc < jvm->code_high;
}

static bool is_interpreter(const struct jvm *jvm, u64 pc)
{
	return pc - jvm->interpreter < jvm->interpreter_size;
}

/* To the caller whose frame pointer and return address lie there. */
static bool leave_by_record(struct java_walk *self, u64 record, u64 sp)
{
	struct java_frame caller = { .sp = sp };

	if (sp <= self->frame.sp || !read_stack(self, record, &caller.fp) ||
	    !read_stack(self, record + sizeof(u64), &caller.pc))
		return false;
	caller.pc &= self->walk->code_mask;
	self->frame = caller;
	return true;
}

static struct java_method *interpreted_method(struct java_walk *self)
{
	u64 address;

	return self->frame.fp >= self->frame.sp &&
	                       read_stack(self, self->frame.fp - METHOD_SLOT * sizeof(u64), &address)
	               ? jvm__method(self->jvm, address, self->time)
	               : NULL;
}

static bool add_method(struct java_walk *self, struct java_method *method, u64 bytecode_index)
{
	if (self->time < method->sighting.not_before)
		return add(self, jvm__stub_frame(self->jvm, UNKNOWN_METHOD));
	method->sighting.ran_at = MAX(method->sighting.ran_at, self->time);
	return add(self, jvm__frame(self->jvm, method, bytecode_index));
}

/* The frame has the place in the bytecode as of its last call, and `live` may have the present one. */
static bool leave_interpreted(struct java_walk *self, u64 live)
{
	struct java_method *method = interpreted_method(self);
	const u64 fp = self->frame.fp;
	u64 saved = 0, sp;

	/* That slot is the last to be pushed. */
	read_stack(self, fp - self->registers->bytecode_slot * sizeof(u64), &saved);
	if (!method || !read_stack(self, fp - SENDER_SP_SLOT * sizeof(u64), &sp))
		return false;
	return add_method(self, method,
	                  (live - method->bytecode < method->bytecode_size ? live : saved) - method->bytecode) &&
	       leave_by_record(self, fp, sp);
}

static bool add_site(struct java_walk *self, const struct code_site *site)
{
	for (u16 i = 0; i < site->count; i++) {
		if (!add(self, site->frames[i]))
			return false;
	}
	return true;
}

static bool leave_whole_frame(struct java_walk *self, const struct code_blob *blob)
{
	const u64 sp = self->frame.sp + blob->frame_size;

	return blob->frame_size && leave_by_record(self, sp - 2 * sizeof(u64), sp);
}

/* A frame that awaits its deoptimization returns to a handler, and keeps the address that it had. */
static const struct code_site *caller_site(struct java_walk *self)
{
	const struct code_site *site = jvm__site(self->jvm, self->frame.pc, false, self->time);
	u64 pc;

	if (site &&
	    (self->frame.pc == site->blob->deopt_handlers[0] || self->frame.pc == site->blob->deopt_handlers[1]))
		site = read_stack(self, self->frame.sp + (u64)(s64)site->blob->original_pc, &pc)
		               ? jvm__site(self->jvm, pc, false, self->time)
		               : NULL;
	return site && (site->follows_call || site->is_barrier) ? site : NULL;
}

/* To the carrier's frames. The VM's tables do not give the size of the continuation's entry, which lies between. */
static bool leave_continuation(struct java_walk *self)
{
	u64 slot = self->frame.sp, pc;

	for (u32 i = 0; i < MOST_SEARCHED_WORDS && read_stack(self, slot += sizeof(u64), &pc); i++) {
		pc &= self->walk->code_mask;
		if (!is_generated(self->jvm, pc))
			continue;

		const struct code_site *site =
			is_interpreter(self->jvm, pc) ? NULL : jvm__site(self->jvm, pc, false, self->time);

		if (!site || !site->is_barrier)
			return leave_by_record(self, slot - sizeof(u64), slot + sizeof(u64));
	}
	return false;
}

static bool leave_compiled(struct java_walk *self)
{
	const struct code_site *site = caller_site(self);

	return site && add_site(self, site) &&
	       (site->is_barrier ? leave_continuation(self) : leave_whole_frame(self, site->blob));
}

/* Goes on from a return address, as far as it can. `*count` is how many frames that was. */
static bool follow_callers(struct java_walk *self, u32 *count)
{
	struct jvm *jvm = self->jvm;

	for (*count = 0; is_generated(jvm, self->frame.pc); ++*count) {
		self->is_outside_copy = false;
		if (self->frame.pc == jvm->call_stub_return) {
			if (!leave_by_record(self, self->frame.fp, self->frame.fp + 2 * sizeof(u64)))
				return false;
			break;
		}
		if (is_interpreter(jvm, self->frame.pc) ? !leave_interpreted(self, 0) : !leave_compiled(self))
			return false;
	}
	self->is_outside_copy = false;
	return !is_generated(jvm, self->frame.pc) && walk__follows_call(self->walk, self->frame.pc);
}

enum guess {
	GUESS_IS_WRONG,
	GUESS_LEADS_ON, /* but not to the end */
	GUESS_IS_RIGHT,
};

/* A wrong guess changes nothing. Native code calls only stubs, and the call stub. */
static enum guess try_caller(struct java_walk *self, struct java_frame caller, bool may_be_native)
{
	const struct java_frame own = self->frame;
	struct chain_entry *const next = self->walk->next;
	u32 count;

	self->frame = caller;
	self->frame.pc &= self->walk->code_mask;
	if (may_be_native || is_generated(self->jvm, self->frame.pc)) {
		if (follow_callers(self, &count))
			return GUESS_IS_RIGHT;
		if (count >= FRAMES_OF_PROOF)
			return GUESS_LEADS_ON;
	}
	self->frame = own;
	self->walk->next = next;
	return GUESS_IS_WRONG;
}

/* For code that has not touched the stack. */
static enum guess try_without_frame(struct java_walk *self, u64 skipped, bool may_be_native)
{
	struct java_frame caller = { register_of(self, ARM64_LR), self->frame.sp + skipped, self->frame.fp };

	if (self->walk->abi->has_link_register)
		return try_caller(self, caller, may_be_native);
	caller.sp = self->frame.sp + MAX(skipped, sizeof(u64));
	return read_stack(self, caller.sp - sizeof(u64), &caller.pc) ? try_caller(self, caller, may_be_native)
	                                                             : GUESS_IS_WRONG;
}

static enum guess try_record(struct java_walk *self, u64 record, u64 sp, bool may_be_native)
{
	struct java_frame caller = { .sp = sp };

	return read_stack(self, record, &caller.fp) && read_stack(self, record + sizeof(u64), &caller.pc)
	               ? try_caller(self, caller, may_be_native)
	               : GUESS_IS_WRONG;
}

/* For a frame of no known size: the nearest word that is a return address, and leads on. */
static enum guess search_caller(struct java_walk *self, bool may_be_native)
{
	const struct java_frame own = self->frame;
	enum guess guess = GUESS_IS_WRONG;
	u64 word;

	for (u64 i = 0, slot = own.sp; !guess && i < MOST_SEARCHED_WORDS && read_stack(self, slot, &word);
	     i++, slot += sizeof(u64)) {
		const bool is_in_record = slot - sizeof(u64) == own.fp;

		if (!is_in_record)
			guess = try_caller(self, (struct java_frame){ word, slot + sizeof(u64), own.fp },
			                   may_be_native && !i);
		if (!guess && i)
			guess = try_record(self, slot - sizeof(u64), slot + sizeof(u64), may_be_native && is_in_record);
	}
	return guess || own.fp < own.sp + MOST_SEARCHED_WORDS * sizeof(u64) || !may_be_native
	               ? guess
	               : try_record(self, own.fp, own.fp + 2 * sizeof(u64), true);
}

static enum guess leave_first_stub(struct java_walk *self, const struct code_site *site, bool is_exact)
{
	const struct code_blob *blob = site->blob;
	const u64 sp = self->frame.sp + blob->frame_size;
	enum guess guess = GUESS_IS_WRONG;
	u64 stored = 0;

	if (blob->frame_size && site->state == FRAME_IS_WHOLE)
		guess = try_record(self, sp - 2 * sizeof(u64), sp, true);
	read_stack(self, self->frame.fp + sizeof(u64), &stored);
	if (!guess && is_exact && self->walk->abi->has_link_register && stored != register_of(self, ARM64_LR))
		guess = try_without_frame(self, 0, true);
	return guess ?: search_caller(self, true);
}

static enum guess leave_first_compiled(struct java_walk *self, const struct code_site *site, bool is_exact)
{
	const u64 size = site->blob->frame_size, sp = self->frame.sp, record_size = 2 * sizeof(u64);
	enum guess guess;

	if (site->state == FRAME_IS_ABSENT || !size)
		guess = try_without_frame(self, 0, false);
	else if (site->state == FRAME_HAS_ONLY_LINK)
		guess = try_record(self, sp, sp + record_size, false);
	else if (site->state == FRAME_LACKS_LINK)
		guess = try_without_frame(self, size, false);
	else
		guess = try_record(self, sp + size - record_size, sp + size, false);
	if (!guess && is_exact && self->walk->abi->has_link_register)
		guess = try_without_frame(self, 0, false);

	/* Around a call of the VM, code saves registers below its frame. */
	for (u64 extra = sizeof(u64);
	     !guess && size && site->state == FRAME_IS_WHOLE && extra <= MOST_SEARCHED_WORDS * sizeof(u64);
	     extra += sizeof(u64))
		guess = try_record(self, sp + extra + size - record_size, sp + extra + size, false);
	return guess ?: search_caller(self, false);
}

/* Until a method's frame is built, registers hold the method, its caller's stack pointer and at times its return. */
static enum guess leave_entry_of_method(struct java_walk *self, u64 sender_sp)
{
	struct java_method *method = jvm__method(self->jvm, register_of(self, self->registers->method), self->time);
	struct java_frame caller = { .sp = sender_sp, .fp = self->frame.fp };
	struct chain_entry *const next = self->walk->next;
	enum guess guess = GUESS_IS_WRONG;

	if (!method || !add_method(self, method, 0))
		return GUESS_IS_WRONG;
	if (caller.fp >= self->frame.sp && caller.fp < sender_sp)
		guess = try_record(self, caller.fp, sender_sp, false);
	for (u64 slot = 0; !guess && !self->walk->abi->has_link_register && slot < 2; slot++) {
		if (read_stack(self, self->frame.sp + slot * sizeof(u64), &caller.pc))
			guess = try_caller(self, caller, false);
	}
	caller.pc = register_of(self, self->registers->returning_pc);
	guess = guess ?: try_caller(self, caller, false);
	self->walk->next = guess ? self->walk->next : next;
	return guess;
}

static enum guess leave_first_interpreted(struct java_walk *self, bool is_exact)
{
	const struct vm_registers *registers = self->registers;
	struct java_method *method = interpreted_method(self);
	const u64 live = is_exact ? register_of(self, registers->bytecode) : 0;
	const u64 sender_sp =
		register_of(self, self->jvm->version >= 21 ? registers->newer_sender_sp : registers->sender_sp);
	const bool is_running = method && live - method->bytecode < method->bytecode_size;
	enum guess guess = GUESS_IS_WRONG;
	u32 count;

	if (is_exact && !is_running && sender_sp - self->frame.sp < self->walk->state.stack_size)
		guess = leave_entry_of_method(self, sender_sp);

	/* On x86, a method that has left its frame has its return and its caller's stack pointer in those registers. */
	if (!guess && is_generated(self->jvm, live))
		guess = try_caller(
			self, (struct java_frame){ live, register_of(self, registers->method), self->frame.fp }, false);
	if (guess)
		return guess;
	if (!method)
		return add(self, jvm__stub_frame(self->jvm, "Interpreter")) ? search_caller(self, false)
		                                                            : GUESS_IS_WRONG;
	return leave_interpreted(self, live) && follow_callers(self, &count) ? GUESS_IS_RIGHT : GUESS_LEADS_ON;
}

static enum guess leave_first(struct java_walk *self, bool is_exact)
{
	u32 count;

	if (!is_exact && self->frame.pc == self->jvm->call_stub_return)
		return follow_callers(self, &count) ? GUESS_IS_RIGHT : GUESS_LEADS_ON;
	if (is_interpreter(self->jvm, self->frame.pc))
		return leave_first_interpreted(self, is_exact);

	const struct code_site *site = is_exact ? NULL : caller_site(self);

	site = site ?: jvm__site(self->jvm, self->frame.pc, is_exact, self->time);
	if (!site || !add_site(self, site))
		return GUESS_IS_WRONG;
	return site->blob->name ? leave_first_stub(self, site, is_exact) : leave_first_compiled(self, site, is_exact);
}

enum runtime_step jvm__step_out(struct jvm *jvm, struct walk *walk)
{
	const struct unwind_abi *abi = walk->abi;
	struct cfi_state *state = &walk->state;
	struct java_walk self = { jvm, walk, jvm->machine == EM_AARCH64 ? &arm64_registers : &x86_registers,
		                  .time = walk->sample->time };

	if (!is_generated(jvm, walk->pc) || abi->elf_machine != jvm->machine)
		return RUNTIME_HAS_NO_FRAME;
	if (jvm->kept_bytes > MOST_KEPT_BYTES)
		jvm__forget_all(jvm);

	/* The methods take the place of the code's own address, which has no name. */
	struct chain_entry *const first = --walk->next;
	const struct chain_entry own = *first;

	self.frame = (struct java_frame){ walk->pc, state->values[abi->stack_pointer],
		                          register_of(&self, abi->frame_pointer) };

	const enum guess guess = leave_first(&self, walk->is_exact);

	if (walk->next == first)
		*walk->next++ = own;
	first->is_return = own.is_return;
	if (guess != GUESS_IS_RIGHT)
		return self.is_outside_copy ? RUNTIME_LEFT_COPY : RUNTIME_IS_STUCK;
	walk->pc = self.frame.pc;
	state->values[abi->stack_pointer] = self.frame.sp;
	state->values[abi->frame_pointer] = self.frame.fp;

	/* On arm64 the call stub's record is not at the top of its frame. */
	state->known = BIT(abi->frame_pointer) | (abi->has_link_register ? 0 : BIT(abi->stack_pointer));
	return RUNTIME_REACHED_CALLER;
}
