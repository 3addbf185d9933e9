/* What makes each runtime name its generated code. */
#pragma once

/* A sentence, for a process that maps a binary of this name; NULL if that is no runtime's. */
const char *jit_naming_advice(const char *binary);
