#include "util/cmd/script/embedded.h"

const struct python_module python_modules[] = {
#include "python-modules.inc"
	{ 0 },
};

const char default_python[] =
#include "python-name.inc"
	;
