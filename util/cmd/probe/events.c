#include "util/cmd/probe/events.h"

#include "util/cmd/probe/arguments.h"
#include "util/cmd/probe/filter.h"
#include "util/cmd/probe/registry.h"
#include "util/cmd/probe/targets.h"

#define NAME_COLUMNS 20

struct probed_place {
	struct target_name target;
	const char *text; /* within the target */
	const char *symbol;
	u64 offset;
};

/* PATH:OFFSET(SEMAPHORE), or [MODULE:]SYMBOL[+OFFSET]. */
static struct probed_place parse_place(const struct probe_definition *definition, struct arena *arena)
{
	char *text = arena__strdup(arena, definition->place), *colon = strrchr(text, ':');
	struct probed_place place = { .target.kind = definition->is_uprobe ? PROBE_PROGRAM
		                                     : colon               ? PROBE_MODULE
		                                                           : PROBE_KERNEL };

	if (colon || definition->is_uprobe)
		place.target.name = text;
	if (colon) {
		*colon = '\0';
		text = colon + 1;
	}
	text[strcspn(text, "(")] = '\0';
	place.text = arena__strdup(arena, text);
	if (!starts_with(text, "0x"))
		place.symbol = strsep(&text, "+");
	place.offset = text ? strtoull(text, NULL, 0) : 0;
	return place;
}

static bool find_address(const struct probe_target *target, const struct probed_place *place, u64 *address)
{
	if (target->kind == PROBE_PROGRAM)
		return elf_file__address_of(target->image, place->offset, address);

	const struct symbol *symbol = place->symbol ? symtab__find_by_name(&target->names, place->symbol) : NULL;

	*address = symbol ? symbol->start + place->offset : 0;
	return symbol;
}

/* The line of the copy that starts at the address, counted from its first; -1 when none does. */
static s64 relative_line(struct debug_info *info, const struct function_copy *copy, u64 address, s64 preferred)
{
	auto_vec line_starts starts = { 0 };
	s64 line = address == copy->start || address == debug_info__body_start(info, copy) ? 0 : -1;

	debug_info__lines_of_copy(info, copy, &starts);
	vec_for_each(start, &starts) {
		if (start->address == address && (line < 0 || start->line - copy->line == preferred))
			line = start->line - copy->line;
	}
	return line;
}

static bool is_named_after(const char *event, const char *function, struct arena *arena)
{
	const char *last = strrchr(function, ':');

	return strstr(event, make_identifier(last ?: function, LONGEST_EVENT_NAME, arena));
}

/* An address may start several functions and lines. The event's name often tells which was meant. */
static bool put_source_place(const struct probe_definition *definition, struct debug_info *info, u64 address,
                             struct arena *arena, struct outbuf *out)
{
	const char *line_mark = strstr(definition->event, "_L");
	const struct function_copy *best = NULL;
	auto_vec copy_vec copies = { 0 };
	s64 best_line = 0;

	debug_info__copies_at(info, address, &copies);
	for (size_t i = 0; i < (definition->is_return ? MIN(copies.count, (size_t)1) : copies.count); i++) {
		const struct function_copy *copy = copies.items[i];
		const s64 line =
			copy->file ? relative_line(info, copy, address, line_mark ? strtol(line_mark + 2, NULL, 10) : 0)
				   : -1;

		if (line >= 0 && (!best || (is_named_after(definition->event, copy->name, arena) &&
		                            !is_named_after(definition->event, best->name, arena)))) {
			best = copy;
			best_line = line;
		}
	}
	if (!best)
		return false;
	outbuf__put_name(out, best->name);
	if (best_line)
		outbuf__printf(out, ":%" PRId64, best_line);
	outbuf__puts(out, definition->is_return ? "%return@" : "@");
	outbuf__put_name(out, path_basename(best->file));
	return true;
}

static void put_place(const struct probe_definition *definition, const struct probed_place *place,
                      struct probe_target *target, struct arena *arena, struct outbuf *out)
{
	u64 address = 0;
	const bool is_known = target && find_address(target, place, &address);
	const struct symbol *symbol = is_known ? symtab__find(&target->places, address) : NULL;

	if (is_known && probe_target__debug_info(target) &&
	    put_source_place(definition, target->debug, address, arena, out))
		return;
	outbuf__put_name(out, symbol ? symbol__name(symbol) : place->text);
	if (symbol && address > symbol->start)
		outbuf__printf(out, "+%" PRIu64, address - symbol->start);
	outbuf__puts(out, definition->is_return ? "%return" : "");
}

/* A module that was opened by its file is not found again by its name. */
static struct probe_target *find_target(struct probe_targets *targets, struct target_name name)
{
	struct error ignored;

	vec_for_each(opened, &targets->opened) {
		if (name.name && opened->target->kind == name.kind && !strcmp(opened->target->name, name.name))
			return opened->target;
	}
	return probe_targets__get(targets, name, NULL, &ignored);
}

/* Appends a line such as "  probe_x:fn (on fn@file.c in /path/x with n)". */
static void probe_definition__describe(const struct probe_definition *definition, struct probe_targets *targets,
                                       struct outbuf *out)
{
	auto_free char *name = xasprintf("%s:%s", definition->group, definition->event);
	auto_arena struct arena arena = { 0 };
	const struct probed_place place = parse_place(definition, &arena);
	auto_strings string_vec arguments = { 0 };

	outbuf__puts(out, "  ");
	outbuf__put_name_padded(out, name, -NAME_COLUMNS);
	outbuf__puts(out, " (on ");
	put_place(definition, &place, find_target(targets, place.target), &arena, out);
	if (place.target.name)
		outbuf__put_name_between(out, " in ", place.target.name, "");
	split_list(&arguments, definition->arguments, " ");
	outbuf__puts(out, arguments.count ? " with" : "");
	vec_for_each(argument, &arguments) {
		outbuf__putc(out, ' ');
		outbuf__put_escaped(out, *argument, strcspn(*argument, "="));
	}
	outbuf__puts(out, ")\n");
}

void probe_events__announce(const probe_definitions *added, struct probe_targets *targets, bool dry_run,
                            struct outbuf *out)
{
	outbuf__printf(out, "%s new event%s:\n", dry_run ? "Would add" : "Added", added->count > 1 ? "s" : "");
	vec_for_each(definition, added)
		probe_definition__describe(definition, targets, out);
	if (dry_run)
		return;
	outbuf__puts(out, "\nTo record:\n\n\tperf record");
	vec_for_each(definition, added) {
		if (probe_definitions__starts_event(added, definition))
			outbuf__printf(out, " -e %s:%s", definition->group, definition->event);
	}
	outbuf__puts(out, " -- COMMAND\n");
}

static bool is_chosen(const struct probe_choice *choice, const struct probe_definition *definition)
{
	auto_free char *name = xasprintf("%s:%s", definition->group, definition->event);
	const char *rest = choice->owner ? after_prefix(definition->place, choice->owner) : ":";

	return rest && *rest == ':' &&
	       name_filter__accepts(choice->filter, definition->event, strchr(choice->filter, ':') ? name : NULL);
}

int probe_events__list(const struct probe_choice *choice, struct probe_targets *targets, struct outbuf *out,
                       struct error *err)
{
	auto_struct(probe_registry) registry = { 0 };

	if (probe_registry__open(&registry, err))
		return -1;
	vec_for_each(definition, &registry.installed) {
		if (is_chosen(choice, definition))
			probe_definition__describe(definition, targets, out);
	}
	return 0;
}

int probe_events__remove(const struct probe_choice *choice, bool dry_run, struct error *err)
{
	auto_struct(probe_registry) registry = { 0 };
	size_t chosen = 0, failures = 0;

	if (probe_registry__open(&registry, err))
		return -1;
	vec_for_each(definition, &registry.installed) {
		struct error reason;

		if (!is_chosen(choice, definition) || !probe_definitions__starts_event(&registry.installed, definition))
			continue;
		chosen++;
		if (dry_run || !probe_registry__remove(&registry, definition, &reason))
			pr_info("%s event: %s:%s", dry_run ? "Would remove" : "Removed", definition->group,
			        definition->event);
		else if (failures++)
			error__append(err, "\n%s", reason.text);
		else
			*err = reason;
	}
	if (!chosen && !strpbrk(choice->filter, "*?["))
		return error__set(err, "there is no probe named '%s'. 'perf probe --list' shows the probes.",
		                  choice->filter);
	if (!chosen)
		pr_info("No probe matches '%s'.", choice->filter);
	return failures ? -1 : 0;
}
