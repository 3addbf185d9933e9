/* A still picture with the callers on top, where a viewer opens it. It has no script, so it shows wherever images do.
 */
#include <math.h>

#include "util/base/markup.h"
#include "util/base/text.h"
#include "util/export/export.h"
#include "util/export/palette.h"
#include "util/symbol/shorten.h"

#define WIDTH 1200
#define MARGIN 10
#define HEADER 58
#define ROW 17
#define COLUMN 6.7 /* of the 11-pixel monospaced font */
#define MIN_FRAME_WIDTH 0.2

struct picture {
	const struct flame *flame;
	const struct flame_sum *sums;
	const struct flame_event *event;
	struct outbuf *out, label;
	double scale; /* pixels for each unit of weight */
	double full_change;
	bool judges_shares;
	u32 depth;
	u32 kinds; /* a bit for each that is drawn */
};

static double width_of(const struct picture *picture, size_t node)
{
	return (double)picture->sums[node].value * picture->scale;
}

static double share_of(const struct picture *picture, size_t node)
{
	return (double)picture->sums[node].value / (double)picture->sums[0].value;
}

/* Of its share, or of its cost as a part of the baseline's total. */
static double change_of(const struct picture *picture, size_t node)
{
	const struct flame_sum *sum = &picture->sums[node], *all = picture->sums;

	return (double)sum->value / (double)(picture->judges_shares ? all->value : all->baseline) -
	       (double)sum->baseline / (double)all->baseline;
}

static void survey(struct picture *picture)
{
	const struct flame *flame = picture->flame;

	for (size_t i = 0; i < flame->nodes.count; i++) {
		if (flame->is_diff)
			picture->full_change = MAX(picture->full_change, fabs(change_of(picture, i)));
		if (width_of(picture, i) < MIN_FRAME_WIDTH)
			continue;
		picture->depth = MAX(picture->depth, flame->nodes.items[i].depth);
		picture->kinds |= BIT(flame->frames.items[flame->nodes.items[i].frame].kind);
	}
}

static void put_amount(const struct picture *picture, u64 amount)
{
	if (picture->event->series->is_heap && amount >= KIB)
		outbuf__printf(picture->out, amount >= MIB ? "%.1f MiB" : "%.1f KiB",
		               (double)amount / (amount >= MIB ? MIB : KIB));
	else if (!picture->event->is_time)
		outbuf__printf(picture->out, "%" PRIu64 " %s", amount,
		               picture->event->series->is_heap ? "bytes" : "events");
	else if (amount >= NSEC_PER_SEC)
		outbuf__printf(picture->out, "%.2f s", (double)amount / NSEC_PER_SEC);
	else if (amount >= NSEC_PER_MSEC)
		outbuf__printf(picture->out, "%.1f ms", (double)amount / NSEC_PER_MSEC);
	else
		outbuf__printf(picture->out, "%.1f µs", (double)amount / NSEC_PER_USEC);
}

static void put_key(const struct picture *picture, double *x, u32 colour, const char *label)
{
	outbuf__printf(picture->out,
	               "<rect x=\"%.0f\" y=\"35\" width=\"11\" height=\"11\" rx=\"2\" fill=\"#%06x\"/><text x=\"%.0f\" "
	               "y=\"45\">%s</text>\n",
	               *x, colour, *x + 15, label);
	*x += 30 + COLUMN * (double)strlen(label);
}

static void put_legend(const struct picture *picture)
{
	double x = MARGIN;

	if (picture->flame->is_diff) {
		put_key(picture, &x, COLOUR_GROWN,
		        picture->judges_shares ? "larger share than in the baseline"
		                               : "costs more than in the baseline");
		put_key(picture, &x, COLOUR_UNCHANGED, "the same");
		put_key(picture, &x, COLOUR_SHRUNK, picture->judges_shares ? "smaller" : "less");
		return;
	}
	for (int kind = FRAME_THREAD + 1; kind < FRAME_KIND_COUNT; kind++) {
		if (picture->kinds & BIT(kind))
			put_key(picture, &x, frame_kinds[kind].running, frame_kinds[kind].label);
	}
	if (picture->sums[0].waiting) {
		put_key(picture, &x, frame_kinds[FRAME_NATIVE].waiting, "waiting");
		put_key(picture, &x, frame_kinds[FRAME_KERNEL].waiting, "waiting, kernel");
	}
}

static void put_header(const struct picture *picture)
{
	const struct flame *flame = picture->flame;
	const u32 height = HEADER + (picture->depth + 1) * ROW + MARGIN;
	auto_free char *loss = export__loss_notice(flame->profile);
	struct outbuf *out = picture->out;

	outbuf__printf(out,
	               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
	               "font-family=\"monospace\" font-size=\"11\" fill=\"#1c1c1c\">\n"
	               "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n"
	               "<text x=\"%d\" y=\"22\" font-family=\"sans-serif\" font-size=\"15\">",
	               WIDTH, height, WIDTH, height, MARGIN);
	markup__puts(out, flame__busiest_name(flame));
	outbuf__puts(out, ": ");
	put_amount(picture, picture->sums[0].value);
	outbuf__puts(out, " of ");
	markup__puts(out, picture->event->name);
	outbuf__printf(out, "%s%s%s</text>\n",
	               flame->event != NO_EVENT && flame->waits != NO_EVENT ? " and waiting" : "", loss ? ". " : "",
	               loss ?: "");
	put_legend(picture);
}

static void put_tooltip(const struct picture *picture, size_t node, const struct flame_frame *frame)
{
	struct outbuf *out = picture->out;

	outbuf__puts(out, "<title>");
	markup__puts(out, frame->name);
	outbuf__puts(out, " (");
	put_amount(picture, picture->sums[node].value);
	outbuf__printf(out, ", %.2f%%", 100 * share_of(picture, node));
	if (picture->flame->is_diff && picture->judges_shares) {
		outbuf__printf(out, ", %+.2f points", 100 * change_of(picture, node));
	} else if (picture->flame->is_diff) {
		outbuf__puts(out, ", was ");
		put_amount(picture, picture->sums[node].baseline);
		outbuf__printf(out, ", %+.2f%% of the baseline's total", 100 * change_of(picture, node));
	}
	if (picture->sums[node].waiting) {
		outbuf__puts(out, ", waiting ");
		put_amount(picture, picture->sums[node].waiting);
	}
	outbuf__printf(out, ")\n%s%s", frame_kinds[frame->kind].label, *frame->binary ? ", " : "");
	markup__puts(out, frame->binary);
	outbuf__puts(out, "</title>");
}

static void put_box(const struct picture *picture, double x, u32 y, double width, u32 colour)
{
	outbuf__printf(picture->out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>", x, y,
	               width, ROW - 1, colour);
}

static void put_label(struct picture *picture, const struct flame_frame *frame, double x, u32 y, double width)
{
	struct outbuf *label = &picture->label;

	if (width < 4 * COLUMN + 5)
		return;

	const size_t columns = (size_t)((width - 5) / COLUMN);

	label->size = 0;
	outbuf__put_name(label, frame->name);
	if (text_width(label->data, label->size) > columns)
		shorten_name(label, 0);
	if (text_width(label->data, label->size) > columns) {
		label->size = text_clip(label->data, label->size, columns - 1);
		outbuf__puts(label, "…");
	}
	outbuf__printf(picture->out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + 12);
	markup__put_text(picture->out, label->data, label->size);
	outbuf__puts(picture->out, "</text>");
}

static void put_frame(struct picture *picture, size_t node, double x)
{
	const struct flame *flame = picture->flame;
	const struct flame_frame *frame = &flame->frames.items[flame->nodes.items[node].frame];
	const struct flame_sum *sum = &picture->sums[node];
	const u32 y = HEADER + flame->nodes.items[node].depth * ROW;
	const double room = width_of(picture, node), width = room > 2 ? room - 0.6 : room;
	const double waiting = width * (double)sum->waiting / (double)sum->value;

	outbuf__puts(picture->out, "<g>");
	put_tooltip(picture, node, frame);
	if (flame->is_diff) {
		const double change = change_of(picture, node);

		put_box(picture, x, y, width,
		        colour__mix(COLOUR_UNCHANGED, change > 0 ? COLOUR_GROWN : COLOUR_SHRUNK,
		                    sqrt(fabs(change) / picture->full_change)));
	} else {
		if (sum->waiting < sum->value)
			put_box(picture, x, y, width - waiting, flame_frame__colour(frame, false));
		if (sum->waiting)
			put_box(picture, x + width - waiting, y, waiting, flame_frame__colour(frame, true));
	}
	put_label(picture, frame, x, y, width);
	outbuf__puts(picture->out, "</g>\n");
}

static void write_svg(const struct flame *flame, struct destination *to)
{
	auto_free struct flame_sum *sums = flame__total_sums(flame);
	struct picture picture = {
		.flame = flame,
		.sums = sums,
		.event = &flame->events.items[flame->event != NO_EVENT ? flame->event : flame->waits],
		.out = &to->text,
		.scale = (WIDTH - 2 * MARGIN) / (double)sums[0].value,
		.full_change = FULL_COLOUR_CHANGE,
	};

	/* The room that is left over each frame. What mostly waits fills it from the right, where a frame is blue. */
	auto_free struct room {
		double left, right;
	} *rooms = xcalloc(flame->nodes.count, sizeof(*rooms));

	picture.judges_shares = flame->judges_shares || picture.event->units_differ;
	survey(&picture);
	put_header(&picture);
	rooms[0] = (struct room){ MARGIN, WIDTH - MARGIN };
	put_frame(&picture, 0, MARGIN);
	for (size_t i = 1; i < flame->nodes.count; i++) {
		struct room *parent = &rooms[flame->nodes.items[i].parent];
		const double width = width_of(&picture, i);

		if (flame->event != NO_EVENT && sums[i].waiting > sums[i].value / 2) {
			rooms[i] = (struct room){ parent->right - width, parent->right };
			parent->right -= width;
		} else {
			rooms[i] = (struct room){ parent->left, parent->left + width };
			parent->left += width;
		}
		if (width >= MIN_FRAME_WIDTH)
			put_frame(&picture, i, rooms[i].left);
		destination__drain(to);
	}
	outbuf__puts(picture.out, "</svg>\n");
	outbuf__free(&picture.label);
}

const struct flame_format svg_format = { ".svg", .write = write_svg };
