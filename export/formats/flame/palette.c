#include "export/formats/flame/palette.h"

#include <math.h>

#define SHADES 8

/* Warm is on a CPU, and blue is off it. */
const struct sift_frame_look sift_frame_looks[SIFT_FRAME_KINDS] = {
	[SIFT_FRAME_THREAD] = { "thread", 0xb4bfce, 0xcdd5e0 },
	[SIFT_FRAME_USER] = { "user", 0xf7a541, 0xfcc765 },
	[SIFT_FRAME_INLINED] = { "inlined", 0xf5e3a3, 0xfaefc3 },
	[SIFT_FRAME_JIT] = { "JIT", 0x7cc47f, 0xa9dc94 },
	[SIFT_FRAME_KERNEL] = { "kernel", 0xee7468, 0xf69a88 },
	[SIFT_FRAME_WAITING] = { "off CPU", 0x92c5f5, 0xb7dbfa },
	[SIFT_FRAME_WAITING_KERNEL] = { "off CPU, kernel", 0x6c9cec, 0x88b0f2 },
	[SIFT_FRAME_WAKER] = { "waker", 0x62cbc3, 0x94e0d6 },
	[SIFT_FRAME_UNKNOWN] = { "unknown", 0xcfc6bb, 0xcfc6bb },
	[SIFT_FRAME_MARK] = { "mark", 0xc9b3ea, 0xc9b3ea },
	[SIFT_FRAME_OPEN] = { "at least", 0xf582c5, 0xf582c5 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_RUNNING)] = { "another task ran", 0xb5d98a, 0xc6e3a3 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_IRQ)] = { "irq", 0xc4c45e, 0xd2d27e },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_CPU)] = { "cpu", 0xb08cf0, 0xc0a4f4 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_WAKEUP)] = { "wakeup", 0xd9c8f5, 0xe3d6f8 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_THROTTLED)] = { "throttled", 0xe08ae8, 0xe8a4ee },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_DISK)] = { "disk", 0x5c9cf0, 0x7aaff3 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_MEMORY)] = { "memory", 0x3fbf9a, 0x66cdb0 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_NETWORK)] = { "network", 0x5fd0ec, 0x86dcf1 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_TIMER)] = { "timer", 0xcfe3f5, 0xdcebf8 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_DEVICE)] = { "device", 0x8fb3b0, 0xa5c3c0 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_STOPPED)] = { "stopped", 0xc49a78, 0xd1ae92 },
	[SIFT_FRAME_OF_CAUSE(SIFT_WHY_UNKNOWN)] = { "unknown cause", 0xa8a8a8, 0xb8b8b8 },
};

const uint32_t sift_change_colors[SIFT_CHANGE_STEPS] = { 0x5b97ea, 0x7faeee, 0xa1c3f0, 0xc2d6ef, 0xdfe1e5,
	                                                 0xf3cfc6, 0xf5b1a2, 0xf3907f, 0xee6c5d };

static uint32_t shade_of(enum sift_frame_kind kind, uint32_t shade)
{
	const struct sift_frame_look *look = &sift_frame_looks[kind];
	uint32_t color = 0;

	for (unsigned shift = 0; shift < 24; shift += 8) {
		uint32_t dark = look->dark >> shift & 0xff, light = look->light >> shift & 0xff;

		color |= (dark * (SHADES - shade) + light * shade) / SHADES << shift;
	}
	return color;
}

uint32_t sift_frame_color(const struct sift_flame_frame *frame)
{
	uint64_t hash = 0;

	/* Byte by byte, so that the host's byte order does not show. */
	for (const char *c = frame->name; *c; c++)
		hash = sift_hash_mix(hash, (uint8_t)*c);
	return shade_of(frame->kind, hash % (SHADES + 1));
}

uint32_t sift_frame_kind_color(enum sift_frame_kind kind)
{
	return shade_of(kind, SHADES / 2);
}

uint32_t sift_change_color(double share, double base_share)
{
	double doublings = share >= 2 * base_share ? 1 : fmax(log2(share / base_share), -1);

	return sift_change_colors[lround((doublings + 1) * (SIFT_CHANGE_STEPS - 1) / 2)];
}
