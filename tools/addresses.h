/* Notices when a table gets a raw address, which makes its output file as private as the inputs. */
#pragma once

#include "decode/pass/table.h"
#include "export/formats/permissions.h"

struct sift_address_watch {
	struct sift_sink sink, *next;
	struct sift_permissions *permissions;
	bool shows_hidden; /* columns */
};

/* A sink that passes its rows on to `next`. Set all members but the first. */
struct sift_sink *sift_address_watch_begin(struct sift_address_watch *watch);
