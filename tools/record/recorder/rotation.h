/*
 * --switch-output without --overwrite. The file that is being written has the name that -o gives, and gets
 * its time when it ends. Both calls return 0, or -1 with the session's error set; a full disk is no error.
 */
#pragma once

struct sift_recorder;

/* After each draining: begins the next file, if that is due. */
int sift_rotation_keep_up(struct sift_recorder *r);
/* Once all its records are written: completes the file. */
int sift_rotation_end_file(struct sift_recorder *r);
