/* A packet as `perf script -D` spells it: "TNT TTN (3)", "TIP 0x1345". */
#pragma once

#include "decode/pt/packet.h"

/* More than any packet needs. */
#define SIFT_PACKET_WORDS_ROOM 128

/* Writes at @at, and returns the end. */
char *sift_write_packet(char *at, const struct sift_pt_packet *packet);
