/* The options of report and top that have no effect on the samples at hand. */
#pragma once

#include "util/cli/ignored-options.h"
#include "util/report/report.h"

/* For a report that has been loaded or attached. */
void report__warn_about_ignored(const struct report *report, struct cli *cli);
