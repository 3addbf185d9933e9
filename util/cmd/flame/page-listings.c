/* The instructions that the page shows. They take time and room, so the hottest functions get them first. */
#include "util/cmd/annotate/listing.h"
#include "util/cmd/flame/page.h"
#include "util/symbol/shorten.h"

#define MOST_CODE (192 * KIB)
#define MOST_FUNCTIONS 500

/* What is spent in a callee says less about a function's code than what is spent in that code. */
#define WEIGHT_OF_CALLS (1.0 / 32)

/* In hex. */
#define SHORTEST_ADDRESS 8

struct listing_candidate {
	u32 frame;
	double heat, hottest;
	const struct location *location; /* of its hottest site */
};

/* Each event counts the same. */
static void measure_sites(const struct flame *flame, double *heat)
{
	auto_free double *totals = xcalloc(flame->events.count, sizeof(double));
	auto_free struct node_heat {
		double self, total;
	} *nodes = xcalloc(flame->nodes.count, sizeof(*nodes));

	vec_for_each(cell, &flame->cells)
		totals[flame->tracks.items[cell->track].event] += (double)cell->weight.period;
	vec_for_each(cell, &flame->cells) {
		nodes[cell->node].self += (double)cell->weight.period / totals[flame->tracks.items[cell->track].event];
		nodes[cell->node].total = nodes[cell->node].self;
	}
	for (size_t i = flame->nodes.count; --i;) {
		const struct flame_node *node = &flame->nodes.items[i];

		nodes[node->parent].total += nodes[i].total;
		if (flame_site__is_inlined(&flame->sites.items[node->site]))
			nodes[node->parent].self += nodes[i].self;
		else
			heat[node->site] += nodes[i].self + nodes[i].total * WEIGHT_OF_CALLS;
	}
}

static int compare_candidates(const void *left, const void *right)
{
	const struct listing_candidate *a = left, *b = right;

	return COMPARE(b->heat, a->heat) ?: COMPARE(a->frame, b->frame);
}

/* Code that was read from memory holds addresses, and those of a kernel are a secret while it runs. */
static void hide_addresses(const char *text, struct outbuf *out)
{
	while (*text) {
		const size_t digits = strspn(text, "0123456789abcdef");

		if (digits >= SHORTEST_ADDRESS)
			outbuf__puts(out, "…");
		else
			outbuf__put(out, text, MAX(digits, (size_t)1));
		text += MAX(digits, (size_t)1);
	}
}

static void add_listing(struct flame *flame, u32 frame, const struct annotation *annotation)
{
	const struct listing listing = { annotation, &annotation->annotator->options, true, .shorten = shorten_name };
	struct flame_listing made = { .frame = frame, .symbol = annotation->symbol };
	auto_outbuf struct outbuf text = { 0 }, hidden = { 0 }, place = { 0 };

	for (u32 i = 0; i < annotation->instructions.count; i++) {
		const struct instruction *instruction = &annotation->instructions.items[i];
		const struct listing_row row = { .kind = ROW_INSTRUCTION, .index = i };

		text.size = hidden.size = place.size = 0;
		listing__format_text(&listing, &row, &text);
		listing__format_remark(&listing, &row, &text);
		if (!annotation->code.is_from_file)
			hide_addresses(outbuf__string(&text), &hidden);
		if (instruction->line != NO_INDEX)
			listing__format_place(&listing, &annotation->lines.items[instruction->line], &place);
		vec_push(&made.instructions,
		         (struct flame_instruction){
				 instruction->offset,
				 interner__string(&flame->names, outbuf__string(hidden.size ? &hidden : &text)),
				 interner__string(&flame->names, outbuf__string(&place)) });
	}
	vec_push(&flame->listings, made);
}

void flame__add_listings(struct flame *flame)
{
	auto_free double *heat = xcalloc(flame->sites.count, sizeof(double));
	auto_vec VEC(struct listing_candidate) candidates = { 0 };
	struct annotator annotator;
	u64 room = MOST_CODE;

	measure_sites(flame, heat);
	for (size_t i = 0; i < flame->sites.count; i++) {
		const struct flame_site *site = &flame->sites.items[i];

		if (heat[i] <= 0 || !site->location || !frame_kind_is_function(site->location->kind))
			continue;
		if (!candidates.count || vec_last(&candidates)->frame != site->frame)
			vec_push(&candidates, (struct listing_candidate){ .frame = site->frame });

		struct listing_candidate *candidate = vec_last(&candidates);

		candidate->heat += heat[i];
		candidate->location = heat[i] > candidate->hottest ? site->location : candidate->location;
		candidate->hottest = MAX(candidate->hottest, heat[i]);
	}
	vec_sort(&candidates, compare_candidates);
	annotator__init(&annotator, &(struct annotate_options){ 0 });
	for (size_t i = 0; i < MIN(candidates.count, (size_t)MOST_FUNCTIONS); i++) {
		const struct location *location = candidates.items[i].location;
		const struct symbol *symbol = location ? location__function(location) : NULL;
		struct error ignored;
		struct annotation *annotation = symbol && symbol->size <= room
		                                        ? annotation__new(&annotator, location->dso, symbol, &ignored)
		                                        : NULL;

		if (!annotation)
			continue;
		add_listing(flame, candidates.items[i].frame, annotation);
		room -= symbol->size;
		annotation__delete(annotation);
	}
	annotator__free(&annotator);
}
