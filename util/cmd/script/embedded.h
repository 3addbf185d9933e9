/* What the build puts into the binary: the files of python/, and the name of the default interpreter. */
#pragma once

struct python_module {
	const char *name, *source;
};

/* Ends with a zeroed entry. */
extern const struct python_module python_modules[];
extern const char default_python[];
