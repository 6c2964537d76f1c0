/*
 * Finds the map file and the jitdump of a recorded process. Only a pid ties them to it, and other machines,
 * boots and processes have that pid too. So one that the user did not supply must suit the process's life.
 */
#pragma once

#include "decode/symbols/containers.h"
#include "decode/symbols/state.h"

/*
 * Gets the file of @role for a JIT's @binary from the user's paths, the process's container, or where it was
 * written. Notes in binary->files if it passed one over. @containers may know where a process that has gone
 * used to live. False when out of memory.
 */
bool sift_jit_file_find(struct sift_resolver *resolver, struct sift_containers *containers,
                        struct sift_binary *binary, enum sift_role role, struct sift_reading how,
                        struct sift_contents *contents);
