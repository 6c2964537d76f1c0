/* --help, made from the table of commands. */
#pragma once

#include "export/formats/writer.h"
#include "tools/cli/command.h"

void sift_help_program(struct sift_writer *w, const struct sift_program *program);
void sift_help_command(struct sift_writer *w, const struct sift_program *program,
                       const struct sift_command *command);
