#include "util/cli/config.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"

enum line_kind {
	LINE_EMPTY,
	LINE_SECTION,
	LINE_VARIABLE,
	LINE_MALFORMED
};

struct config_line {
	enum line_kind kind;
	const char *name, *value;
};

static bool is_valid_name(const char *name)
{
	for (const char *at = name; *at; at++) {
		if (!isalnum((u8)*at) && !strchr("-_.", *at))
			return false;
	}
	return *name;
}

/* Removes quotes, escapes and a trailing comment, in place. NULL when a quote is left open. */
static char *unquote(char *text)
{
	char *to = text, *end = text;
	bool quoted = false;

	for (const char *from = text; *from && (quoted || !strchr("#;", *from)); from++) {
		if (*from == '"') {
			quoted = !quoted;
		} else if (*from == '\\' && from[1]) {
			from++;
			*to++ = (char)(*from == 'n' ? '\n' : *from == 't' ? '\t' : *from);
			end = to;
		} else {
			const bool significant = quoted || !isspace((u8)*from);

			*to++ = *from;
			end = significant ? to : end;
		}
	}
	*end = '\0';
	return quoted ? NULL : text;
}

static struct config_line parse_line(char *text)
{
	struct config_line line = { .kind = LINE_MALFORMED };

	if (!*text || *text == '#' || *text == ';')
		return (struct config_line){ .kind = LINE_EMPTY };

	const size_t name_length = strcspn(text, "=#;");
	const bool has_value = text[name_length] == '=';

	line.value = has_value ? unquote(trim(text + name_length + 1)) : "true";
	text[name_length] = '\0';
	text = trim(text);
	if (!has_value && *text == '[' && ends_with(text, "]")) {
		text[strlen(text) - 1] = '\0';
		line.name = trim(text + 1);
		line.kind = is_valid_name(line.name) ? LINE_SECTION : LINE_MALFORMED;
	} else if (is_valid_name(text) && line.value) {
		line.name = text;
		line.kind = LINE_VARIABLE;
	}
	return line;
}

static struct config_entry *find(const struct config *config, const char *name)
{
	vec_for_each(entry, &config->entries) {
		if (!strcasecmp(entry->name, name))
			return entry;
	}
	return NULL;
}

static void put(struct config *config, const char *section, const struct config_line *line)
{
	char *name = xasprintf("%s.%s", section, line->name);
	struct config_entry *entry = find(config, name);

	for (char *at = name; *at; at++)
		*at = (char)tolower((u8)*at);
	if (entry) {
		free(entry->name);
		free(entry->value);
	} else {
		entry = vec_extend(&config->entries);
	}
	*entry = (struct config_entry){ name, xstrdup(line->value) };
}

int config__parse(struct config *config, const char *text, const char *path, struct error *err)
{
	auto_free char *copy = xstrdup(text);
	const char *section = NULL;
	char *rest = copy;
	int number = 0;

	for (char *next; (next = next_line(&rest));) {
		const struct config_line line = parse_line(next);

		number++;
		if (line.kind == LINE_SECTION)
			section = line.name;
		else if (line.kind == LINE_VARIABLE && section)
			put(config, section, &line);
		else if (line.kind != LINE_EMPTY)
			return error__set(err, "%s, line %d: expected '[section]', or 'name = value' after one.", path,
			                  number);
	}
	return 0;
}

static char *read_config(const char *path, struct error *err)
{
	size_t size;
	char *text = strcmp(path, "/dev/null") ? read_file(path, &size) : NULL;

	if (!text && (!strcmp(path, "/dev/null") || errno == ENOENT || errno == ENOTDIR))
		return xstrdup("");
	if (!text) {
		error__format_errno(err, "cannot read %s", path);
	} else if (strlen(text) != size) {
		error__format(err, 0, "%s is not plain text. Save it as UTF-8.", path);
		free(text);
		return NULL;
	} else {
		mend_line_ends(text, size);
	}
	return text;
}

int config__load_file(struct config *config, const char *path, struct error *err)
{
	auto_free char *text = read_config(path, err);

	return text ? config__parse(config, text, path, err) : -1;
}

char *config__user_path(void)
{
	const char *chosen = getenv("PERF_CONFIG"), *home = getenv("HOME");

	if (chosen && *chosen)
		return xstrdup(chosen);
	return home && *home ? xasprintf("%s/.perfconfig", home) : NULL;
}

int config__load(struct config *config, struct error *err)
{
	const char *chosen = getenv("PERF_CONFIG");
	auto_free char *path = config__user_path();
	struct stat status;

	if (chosen && *chosen)
		return config__load_file(config, chosen, err);
	if (config__load_file(config, SYSTEM_CONFIG_PATH, err))
		return -1;
	if (!path || stat(path, &status))
		return 0;

	/* Under sudo, HOME may be another user's, and a config file can name a pager to run. */
	if (status.st_uid && status.st_uid != geteuid()) {
		pr_warning("%s is ignored, because it belongs to another user.", path);
		return 0;
	}
	return config__load_file(config, path, err);
}

void config__free(struct config *config)
{
	vec_for_each(entry, &config->entries) {
		free(entry->name);
		free(entry->value);
	}
	vec_free(&config->entries);
}

const char *config__get(const struct config *config, const char *name)
{
	const struct config_entry *entry = find(config, name);

	return entry ? entry->value : NULL;
}

bool config__get_bool(const struct config *config, const char *name, bool fallback)
{
	const char *text = config__get(config, name);
	bool value = fallback;

	if (text && !parse_bool(text, &value))
		pr_warning("config variable %s must be true or false, not '%s'.", name, text);
	return value;
}

static void format_variable(struct outbuf *out, const char *name, const char *value)
{
	const bool quote = !*value || strpbrk(value, "#;\"\\\n\t\v\f\r") || *value == ' ' || ends_with(value, " ");

	outbuf__printf(out, "\t%s = %s", name, quote ? "\"" : "");
	for (; *value; value++) {
		if (strchr("\"\\\n", *value))
			outbuf__putc(out, '\\');
		outbuf__putc(out, (char)(*value == '\n' ? 'n' : *value));
	}
	outbuf__puts(out, quote ? "\"\n" : "\n");
}

/* The new line goes first in the variable's section, and old lines for the variable are dropped. */
static void rewrite(const char *text, const char *section, const char *name, const char *value, struct outbuf *out)
{
	bool in_section = false, written = false;

	while (*text) {
		const size_t length = strcspn(text, "\n");
		auto_free char *copy = xstrndup(text, length);
		char *rest = copy;
		const struct config_line line =
			length ? parse_line(next_line(&rest)) : (struct config_line){ .kind = LINE_EMPTY };

		if (line.kind == LINE_SECTION)
			in_section = !strcasecmp(line.name, section);
		if (line.kind != LINE_VARIABLE || !in_section || strcasecmp(line.name, name) != 0)
			outbuf__printf(out, "%.*s\n", (int)length, text);
		if (in_section && !written) {
			format_variable(out, name, value);
			written = true;
		}
		text += length + (text[length] == '\n');
	}
	if (!written) {
		outbuf__printf(out, "[%s]\n", section);
		format_variable(out, name, value);
	}
}

int config__store(const char *path, const char *name, const char *value, struct error *err)
{
	const char *dot = strchr(name, '.');

	if (!is_valid_name(name) || !dot || dot == name || !dot[1])
		return error__set(err, "'%s' is not a variable name. Write it as section.name.", name);

	auto_free char *section = xstrndup(name, (size_t)(dot - name));
	auto_free char *text = read_config(path, err);
	auto_free char *real_path = realpath(path, NULL);
	struct stat status = { .st_mode = 0644 };
	auto_outbuf struct outbuf out = { 0 };

	if (!text)
		return -1;
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return error__set(err, "cannot store variables in %s, which is not a regular file.", path);
	rewrite(text, section, dot + 1, value, &out);

	if (replace_file(real_path ?: path, out.data, out.size, status.st_mode & 0777))
		return error__errno(err, "cannot write %s", path);
	return 0;
}
