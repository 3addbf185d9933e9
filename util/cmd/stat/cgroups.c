/* The cgroups that --for-each-cgroup names. */
#include <dirent.h>
#include <regex.h>

#include "util/base/interner.h"
#include "util/base/text.h"
#include "util/cmd/stat/events.h"

/* Those below `parent`, which is "" for the root. */
static void list_cgroups(int root, const char *parent, string_vec *names)
{
	struct dirent **entries = NULL;
	const int count = scandirat(root, *parent ? parent : ".", &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (entries[i]->d_type == DT_DIR && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
			vec_push(names, xasprintf("%s%s%s", parent, *parent ? "/" : "", name));
			list_cgroups(root, *vec_last(names), names);
		}
		free(entries[i]);
	}
	free(entries);
}

static int match_pattern(int root, const char *pattern, struct interner *found, struct error *err)
{
	auto_strings string_vec all = { 0 };
	bool matches = false;
	regex_t regex;
	char reason[128];
	const int code = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);

	if (code) {
		regerror(code, &regex, reason, sizeof(reason));
		return error__set(err, "--for-each-cgroup: '%s' is no regular expression: %s.", pattern, reason);
	}
	vec_push(&all, xstrdup("/"));
	list_cgroups(root, "", &all);
	vec_for_each(name, &all) {
		if (regexec(&regex, *name, 0, NULL, 0))
			continue;
		interner__string(found, *name);
		matches = true;
	}
	regfree(&regex);
	return matches ? 0 : error__set(err, "no cgroup matches '%s'. Their names do not start with a slash.", pattern);
}

int cgroups__match(const string_vec *lists, string_vec *names, struct error *err)
{
	auto_close const int root = open_cgroup("", err);
	auto_interner struct interner found = { 0 };
	auto_strings string_vec words = { 0 };

	if (root < 0)
		return -1;
	vec_for_each(list, lists)
		split_list(&words, *list, ",");
	if (!words.count)
		return error__set(err, "--for-each-cgroup needs the names of cgroups, or patterns.");
	vec_for_each(word, &words) {
		auto_close const int fd = open_cgroup(*word, err);

		if (fd >= 0)
			interner__string(&found, *word);
		else if (!strpbrk(*word, "{}[]()|*+?^$") || match_pattern(root, *word, &found, err))
			return -1;
	}
	vec_for_each(name, &found.values)
		vec_push(names, xstrdup(name->bytes));
	return 0;
}
