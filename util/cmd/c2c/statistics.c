#include "util/base/statistics.h"
#include "util/cmd/c2c/text.h"

#define BANNER_WIDTH 49
#define LLC_MISSES (KIND(LOAD_LOCAL_DRAM) | KIND(LOAD_REMOTE_DRAM) | KIND(LOAD_REMOTE_HIT) | KIND(LOAD_REMOTE_HITM))
#define LLC_HITS (KIND(LOAD_LLC) | KIND(LOAD_LOCAL_HITM))

struct statistic {
	const char *label;
	u32 kinds;
	u32 share_of; /* zero for a count */
};

/* Scripts look for these labels. */
static const struct statistic of_all[] = {
	{ "Total records", KIND(ACCESS_ANY), 0 },
	{ "Locked Load/Store Operations", KIND(ACCESS_LOCKED), 0 },
	{ "Load Operations", KIND(ACCESS_LOAD), 0 },
	{ "Loads - uncacheable", KIND(LOAD_UNCACHED), 0 },
	{ "Loads - IO", KIND(LOAD_IO), 0 },
	{ "Loads - Miss", KIND(LOAD_MISS), 0 },
	{ "Loads - no mapping", KIND(LOAD_NO_ADDRESS), 0 },
	{ "Load Fill Buffer Hit", KIND(LOAD_FILL_BUFFER), 0 },
	{ "Load L1D hit", KIND(LOAD_L1), 0 },
	{ "Load L2D hit", KIND(LOAD_L2), 0 },
	{ "Load LLC hit", LLC_HITS, 0 },
	{ "Load Local HITM", KIND(LOAD_LOCAL_HITM), 0 },
	{ "Load Remote HITM", KIND(LOAD_REMOTE_HITM), 0 },
	{ "Load Remote HIT", KIND(LOAD_REMOTE_HIT), 0 },
	{ "Load Local DRAM", KIND(LOAD_LOCAL_DRAM), 0 },
	{ "Load Remote DRAM", KIND(LOAD_REMOTE_DRAM), 0 },
	{ "Load MESI State Exclusive", KIND(LOAD_EXCLUSIVE), 0 },
	{ "Load MESI State Shared", KIND(LOAD_SHARED), 0 },
	{ "Load LLC Misses", LLC_MISSES, 0 },
	{ "Load access blocked by data", KIND(LOAD_BLOCKED_BY_DATA), 0 },
	{ "Load access blocked by address", KIND(LOAD_BLOCKED_BY_ADDRESS), 0 },
	{ "Load HIT Local Peer", KIND(LOAD_LOCAL_PEER), 0 },
	{ "Load HIT Remote Peer", KIND(LOAD_REMOTE_PEER), 0 },
	{ "LLC Misses to Local DRAM", KIND(LOAD_LOCAL_DRAM), LLC_MISSES },
	{ "LLC Misses to Remote DRAM", KIND(LOAD_REMOTE_DRAM), LLC_MISSES },
	{ "LLC Misses to Remote cache (HIT)", KIND(LOAD_REMOTE_HIT), LLC_MISSES },
	{ "LLC Misses to Remote cache (HITM)", KIND(LOAD_REMOTE_HITM), LLC_MISSES },
	{ "Store Operations", KIND(ACCESS_STORE), 0 },
	{ "Store - uncacheable", KIND(STORE_UNCACHED), 0 },
	{ "Store - no mapping", KIND(STORE_NO_ADDRESS), 0 },
	{ "Store L1D Hit", KIND(STORE_L1_HIT), 0 },
	{ "Store L1D Miss", KIND(STORE_L1_MISS), 0 },
	{ "Store No available memory level", KIND(STORE_NO_LEVEL), 0 },
	{ "No Page Map Rejects", KIND(ACCESS_UNMAPPED), 0 },
	{ "Unable to parse data source", KIND(ACCESS_UNKNOWN), 0 },
	{ 0 },
};

static const struct statistic of_contended[] = {
	{ "Load HITs on shared lines", KIND(ACCESS_LOAD), 0 },
	{ "Fill Buffer Hits on shared lines", KIND(LOAD_FILL_BUFFER), 0 },
	{ "L1D hits on shared lines", KIND(LOAD_L1), 0 },
	{ "L2D hits on shared lines", KIND(LOAD_L2), 0 },
	{ "LLC hits on shared lines", LLC_HITS, 0 },
	{ "Load hits on peer cache or nodes", PEER_KINDS, 0 },
	{ "Locked Access on shared lines", KIND(ACCESS_LOCKED), 0 },
	{ "Blocked Access on shared lines", KIND(LOAD_BLOCKED_BY_DATA) | KIND(LOAD_BLOCKED_BY_ADDRESS), 0 },
	{ "Store HITs on shared lines", KIND(ACCESS_STORE), 0 },
	{ "Store L1D hits on shared lines", KIND(STORE_L1_HIT), 0 },
	{ "Store No available memory level", KIND(STORE_NO_LEVEL), 0 },
	{ "Total Merged records", HITM_KINDS | KIND(ACCESS_STORE), 0 },
	{ 0 },
};

void c2c__format_banner(const char *title, struct outbuf *out)
{
	outbuf__fill(out, '=', BANNER_WIDTH);
	outbuf__printf(out, "\n%*s\n", (int)(BANNER_WIDTH + strlen(title)) / 2, title);
	outbuf__fill(out, '=', BANNER_WIDTH);
	outbuf__putc(out, '\n');
}

static void put_label(const char *label, struct outbuf *out)
{
	outbuf__printf(out, "  %-34s: ", label);
}

static void put_statistics(const struct statistic *each, const struct access_counts *counts, struct outbuf *out)
{
	for (; each->label; each++) {
		const u64 count = access_counts__sum(counts, each->kinds);

		put_label(each->label, out);
		if (each->share_of)
			outbuf__printf(out, "%10.1f%%\n",
			               percent_of(count, access_counts__sum(counts, each->share_of)));
		else
			outbuf__printf(out, "%10" PRIu64 "\n", count);
	}
	outbuf__putc(out, '\n');
}

void c2c__format_statistics(const struct c2c *c2c, struct outbuf *out)
{
	static const char *const orders[] = { [CONTENTION_TOTAL] = "Total HITMs",
		                              [CONTENTION_LOCAL] = "Local HITMs",
		                              [CONTENTION_REMOTE] = "Remote HITMs",
		                              [CONTENTION_PEER] = "Peer Snoop" };
	const u32 by = c2c->options.coalescing;

	c2c__format_banner("Trace Event Information", out);
	put_statistics(of_all, &c2c->all, out);
	c2c__format_banner("Global Shared Cache Line Event Information", out);
	put_label("Total Shared Cache Lines", out);
	outbuf__printf(out, "%10" PRIu64 "\n", c2c->contended_lines);
	put_statistics(of_contended, &c2c->contended, out);
	c2c__format_banner("c2c details", out);
	evlist_for_each(evsel, &c2c->session->header->evlist) {
		put_label(evsel->index ? "" : "Events", out);
		outbuf__put_name_between(out, "", evsel->name, "\n");
	}
	put_label("Cachelines sort on", out);
	outbuf__printf(out, "%s\n", orders[c2c->options.contention]);
	put_label("Cacheline data grouping", out);
	outbuf__printf(out, "offset%s%s%s%s\n", by & BY_PID ? ",pid" : "", by & BY_TID ? ",tid" : "",
	               by & BY_CODE ? ",iaddr" : "", by & BY_DSO ? ",dso" : "");
}
