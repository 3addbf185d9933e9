#include "util/cmd/kmem/gfp.h"

#include "util/base/sort.h"
#include "util/base/text.h"

/* The initials of a flag's words, "NO" being one. Where another flag has those, more of the last word is added. */
static void abbreviate(const struct gfp_names *names, const char *flag, struct outbuf *out)
{
	const char *words = after_prefix(flag + strspn(flag, "_"), "GFP_"), *rest = "";

	if (!words)
		outbuf__puts(out, flag);
	for (const char *at = words; at && *at; at += strspn(at, "_")) {
		outbuf__putc(out, *at);
		rest = at + 1;
		at += starts_with(at, "NO") ? strlen("NO") : strcspn(at, "_");
	}
	while (interner__find(&names->short_flags, outbuf__string(out), out->size) >= 0)
		outbuf__putc(out, (char)(*rest ? *rest++ : '+'));
}

static const char *short_flag(struct gfp_names *names, const char *flag)
{
	const u32 id = interner__add(&names->flags, flag, strlen(flag));
	auto_outbuf struct outbuf text = { 0 };

	if (id == names->short_flags.values.count) {
		abbreviate(names, flag, &text);
		interner__string(&names->short_flags, outbuf__string(&text));
	}
	return interner__bytes(&names->short_flags, id);
}

static char *shorten(struct gfp_names *names, const char *name)
{
	struct outbuf text = { 0 };
	auto_strings string_vec flags = { 0 };

	split_list(&flags, name, "|");
	vec_for_each(flag, &flags)
		outbuf__printf(&text, "%s%s", text.size ? "|" : "", short_flag(names, *flag));
	return outbuf__string(&text);
}

static char *read_name(u64 value, const struct tracepoint *tracepoint, const struct sample *sample)
{
	static const char label[] = "gfp_flags=";
	auto_outbuf struct outbuf text = { 0 };

	tracepoint__format(tracepoint, sample->raw, sample->raw_size, NULL, NULL, &text);

	const char *found = strstr(outbuf__string(&text), label), *flags = found ? found + strlen(label) : NULL;
	return flags ? xstrndup(flags, strcspn(flags, " ")) : xasprintf("%#" PRIx64, value);
}

u32 gfp_names__add(struct gfp_names *names, u64 value, const struct tracepoint *tracepoint, const struct sample *sample)
{
	union hashmap_value *place = hashmap__slot(&names->places, value, 0);

	if (unlikely(!place->number)) {
		char *name = read_name(value, tracepoint, sample), *short_name = shorten(names, name);

		vec_push(&names->masks, (struct gfp_mask){ value, name, short_name });
		names->width = MAX(names->width, (int)strlen(short_name));
		place->number = names->masks.count;
	}
	return (u32)place->number - 1;
}

const struct gfp_mask *gfp_names__find(const struct gfp_names *names, u64 value)
{
	return &names->masks.items[hashmap__get(&names->places, value, 0).number - 1];
}

void gfp_names__format_legend(const struct gfp_names *names, struct outbuf *out)
{
	auto_vec keyed_vec order = { 0 };

	for (size_t i = 0; i < names->masks.count; i++)
		vec_push(&order, (struct keyed){ names->masks.items[i].value, i });
	sort_keyed(order.items, order.count);
	outbuf__puts(out, "#\n# GFP flags\n# ---------\n");
	vec_for_each(entry, &order) {
		const struct gfp_mask *mask = &names->masks.items[entry->value];

		outbuf__printf(out, "# %08" PRIx64 ": %*s: %s\n", mask->value, names->width, mask->short_name,
		               mask->name);
	}
}

void gfp_names__free(struct gfp_names *names)
{
	vec_for_each(mask, &names->masks) {
		free(mask->name);
		free(mask->short_name);
	}
	vec_free(&names->masks);
	hashmap__free(&names->places);
	interner__free(&names->flags);
	interner__free(&names->short_flags);
}
