/* A flame graph in the terminal, hanging from the top. */
#pragma once

#include "ui/tui/function.h"

struct view *flame_view__new(struct browser *browser, const struct view_scope *scope);
