#include "util/capture/ignored-options.h"

void events__warn_about_ignored(const struct evlist *evlist, bool watches_cpus, struct cli *cli)
{
	bool all_name_modes = evlist->evsels.count, all_inherit = evlist->evsels.count;

	evlist_for_each(evsel, evlist) {
		all_name_modes &= evsel->request.privilege;
		all_inherit &= evsel->request.inherit > 0;
	}
	warn_about_ignored(
		cli,
		{ watches_cpus, "--no-inherit -i --per-thread",
	          "when whole CPUs are watched. Name a command, -p or -t, without -a and -G." },
		{ all_inherit, "--no-inherit -i", "when each event has the term inherit. Remove the terms." },
		{ all_name_modes, "--all-user --all-kernel",
	          "when each event has the modifier u, k or h. Remove the modifiers." });
}

static bool has_other_call_graph(const struct evsel *evsel, enum call_graph mode)
{
	struct call_graph_choice own;
	struct error reported_later;

	return evsel->request.call_graph &&
	       !call_graph_choice__parse(&own, evsel->request.call_graph, &reported_later) && own.mode != mode;
}

void sampling__warn_about_ignored(const struct sampling *sampling, bool watches_cpus, struct cli *cli)
{
	const struct evlist *evlist = &sampling->evlist;
	bool all_have_rates = evlist->evsels.count, all_keep_samples = evlist->evsels.count;
	bool all_have_graphs = evlist->evsels.count && !sampling->off_cpu,
	     lacks_times = sampling->times == TRISTATE_OFF;

	evlist_for_each(evsel, evlist) {
		all_have_rates &= evsel->request.period;
		all_keep_samples &= evsel->request.overwrite < 0;
		all_have_graphs &= has_other_call_graph(evsel, sampling->call_graph.mode);
		lacks_times &= evsel->request.time <= 0;
	}
	events__warn_about_ignored(evlist, watches_cpus, cli);
	warn_about_ignored(
		cli,
		{ all_have_rates, "--freq --count", "when each event has a period or freq term. Remove the terms." },
		{ all_keep_samples, "--overwrite", "when each event has the term no-overwrite. Remove the terms." },
		{ all_have_graphs, "-g --call-graph",
	          "when each event has a call-graph term of its own. Leave it out." },
		{ sampling->heap && !evlist->evsels.count && !sampling->off_cpu, "--freq --count",
	          "on the heap's events. --heap=BYTES sets their interval." },
		{ lacks_times, "--clockid", "with --no-timestamp. Leave out one of them." },
		{ watches_cpus, "--stat", "when whole CPUs are watched. Name a command or -p, without -a and -G." });
}
