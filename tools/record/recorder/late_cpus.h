/* What a recording needs when a CPU comes online or goes offline: buffers for it, and a gap while it ran
 * unseen. */
#pragma once

#include "tools/record/run/hotplug.h"

struct sift_recorder;

/* Once the recorder has planned what to record. */
struct sift_hotplug_client sift_late_cpus_client(struct sift_recorder *r);
