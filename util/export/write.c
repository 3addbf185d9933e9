#include "util/export/write.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "util/base/text.h"

static const struct {
	const char *ending;
	void (*format)(const struct flame *flame, struct flame_output *output);
} forms[] = {
	[FLAME_HTML] = { ".html", flame__format_html },
	[FLAME_SVG] = { ".svg", flame__format_svg },
	[FLAME_FOLDED] = { ".folded", flame__format_folded },
};

static int check_writable(const char *path, struct error *err)
{
	auto_free char *real_path = realpath(path, NULL) ?: xstrdup(path);
	struct stat status;
	const bool exists = !stat(path, &status), needs_folder = !exists || S_ISREG(status.st_mode);

	if (exists && S_ISDIR(status.st_mode))
		return error__set(err, "%s is a directory. Choose another file with -o.", path);
	if ((access(path, W_OK) && errno != ENOENT) || (needs_folder && access(dirname(real_path), W_OK | X_OK))) {
		error__format_errno(err, "cannot write %s", path);
		error__append(err, ". Choose another file with -o.");
		return -1;
	}
	return 0;
}

int flame__check_output(const char *path, enum flame_form *form, struct error *err)
{
	*form = FLAME_FOLDED;
	if (!strcmp(path, "-"))
		return 0;
	for (*form = 0; *form < ARRAY_SIZE(forms); ++*form) {
		if (ends_with(path, forms[*form].ending))
			return check_writable(path, err);
	}
	return error__set(err, "the ending of -o picks the form, and '%s' has none of .html, .svg and .folded.", path);
}

void flame_output__flush(struct flame_output *output)
{
	output->failed = output->failed || destination__write(&output->to, &output->text, output->err);
	output->text.size = 0;
}

int flame__write(const struct flame *flame, const char *path, struct error *err)
{
	struct flame_output output = { .err = err };

	output.failed = destination__open(&output.to, path, true, err);
	if (!output.failed) {
		forms[flame->request->form].format(flame, &output);
		flame_output__flush(&output);
	}

	const int result = output.failed ? -1 : destination__publish(&output.to, err);

	destination__close(&output.to);
	outbuf__free(&output.text);
	return result;
}
