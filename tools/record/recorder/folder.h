/* A recording that is a folder, as --kcore makes it: the file `data`, and kcore_dir. */
#pragma once

#include <stdbool.h>

#define SIFT_FOLDER_DATA "data"

bool sift_is_recording_folder(const char *path);
/* Removes a file, or such a folder; one that holds anything else keeps that, and stays. */
void sift_recording_remove(const char *path);
