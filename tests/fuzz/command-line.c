/* The whole program, as a function. */
#include "tests/fuzz/fuzz.h"

int perf_main(int argc, char **argv);
#define main perf_main
#include "perf.c"

void run_command_line(const char *line, const char *last_word)
{
	string_vec words = { 0 };

	split_list(&words, "perf --no-pager", " ");
	split_list(&words, line, " ");
	if (last_word)
		vec_push(&words, xstrdup(last_word));

	/* Parsing reorders it. */
	auto_free char **argv = xcalloc(words.count + 1, sizeof(*argv));

	memcpy(argv, words.items, words.count * sizeof(*argv));

	const int status = perf_main((int)words.count, argv);

	/* Otherwise the line is mistyped, and tests nothing. */
	require(status != EXIT_USAGE || last_word);
	string_vec__free(&words);
}
