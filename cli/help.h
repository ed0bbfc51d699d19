/* What groupx says about itself: --help, --version and --completion. */
#pragma once

#include "cli/arguments.h"

/* If the arguments ask for one of those, or are none at all while the input is a terminal, prints
 * the answer and returns true. */
bool help_answer(const struct arguments *arguments);

/* Append the completion script for a shell. */
void completion_for_bash(struct buffer *out);
void completion_for_zsh(struct buffer *out);
