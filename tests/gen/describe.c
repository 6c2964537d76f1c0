/* How a file describes its recording: attrs, ids and the usual feature sections. */
#include <sys/utsname.h>
#include <time.h>

#include "tests/gen/writer_private.h"

/* The width of each field of perf_event_attr, up to size 144. */
static const uint8_t attr_widths[] = {
	4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8, 8, 8, 4, 4, 8, 4, 2, 2, 4, 4, 8, 8, 8
};
enum {
	ATTR_FLAGS_OFFSET = 40
};

static void reverse_bytes(uint8_t *at, size_t len)
{
	for (size_t i = 0; i < len / 2; i++) {
		uint8_t byte = at[i];

		at[i] = at[len - 1 - i];
		at[len - 1 - i] = byte;
	}
}

static void reverse_bits_of_each(uint8_t *at, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		uint8_t byte = 0;

		for (int bit = 0; bit < 8; bit++)
			byte |= (at[i] >> bit & 1) << (7 - bit);
		at[i] = byte;
	}
}

/* The other byte order also lays bit fields out from the other end of each byte. */
static void swap_attr(struct perf_event_attr *attr)
{
	uint8_t *at = (uint8_t *)attr;

	attr->precise_ip = attr->precise_ip >> 1 | (attr->precise_ip & 1) << 1;
	for (size_t i = 0, offset = 0; i < COUNT(attr_widths) && offset < sizeof *attr; i++) {
		if (offset == ATTR_FLAGS_OFFSET)
			reverse_bits_of_each(at + offset, attr_widths[i]);
		else
			reverse_bytes(at + offset, attr_widths[i]);
		offset += attr_widths[i];
	}
}

void put_attr(struct bytes *b, const struct writer *w, int event)
{
	struct perf_event_attr attr = w->events[event].attr;
	size_t size = w->options.attr_size, known = size < sizeof attr ? size : sizeof attr;

	attr.size = size;
	if (b->big_endian != HOST_IS_BIG_ENDIAN)
		swap_attr(&attr);
	put_data(b, &attr, known);
	put_zeros(b, size - known);
}

void put_ids(struct bytes *b, const struct writer *w, int event)
{
	for (unsigned cpu = 0; cpu < id_count(w, event); cpu++)
		put_u64(b, writer_id(w, event, cpu));
}

void put_feature_text(struct bytes *b, const char *text)
{
	size_t size = (strlen(text) / 64 + 1) * 64;

	put_u32(b, size);
	put_chars(b, text, size);
}

static void put_hostname(struct bytes *b, const struct writer *w)
{
	struct utsname host;

	put_feature_text(b, w->options.at_home && !uname(&host) ? host.nodename : w->options.host ?: "testbox");
}

static void put_osrelease(struct bytes *b, const struct writer *w)
{
	struct utsname host;

	put_feature_text(b, w->options.at_home && !uname(&host) ? host.release : "6.1.0");
}

static void put_arch(struct bytes *b, const struct writer *w)
{
	put_feature_text(b, w->options.big_endian ? "s390x" : "x86_64");
}

static void put_nrcpus(struct bytes *b, const struct writer *w)
{
	put_u32(b, w->options.cpus); /* available */
	put_u32(b, w->options.cpus); /* online */
}

static void put_cmdline(struct bytes *b, const struct writer *w)
{
	unsigned words = 0;

	while (w->options.words && w->options.words[words])
		words++;
	put_u32(b, 2 + words + 2 * w->event_count);
	put_feature_text(b, "perf");
	put_feature_text(b, "record");
	for (unsigned i = 0; i < words; i++)
		put_feature_text(b, w->options.words[i]);
	for (int i = 0; i < w->event_count; i++) {
		put_feature_text(b, "-e");
		put_feature_text(b, w->events[i].name);
	}
}

static void put_event_desc(struct bytes *b, const struct writer *w)
{
	put_u32(b, w->event_count);
	put_u32(b, w->options.attr_size);
	for (int i = 0; i < w->event_count; i++) {
		put_attr(b, w, i);
		put_u32(b, id_count(w, i));
		put_feature_text(b, w->events[i].name);
		put_ids(b, w, i);
	}
}

static void put_dir_format(struct bytes *b, const struct writer *w __attribute__((unused)))
{
	put_u64(b, 1); /* version */
}

static void put_compressed(struct bytes *b, const struct writer *w)
{
	put_u32(b, 0); /* version */
	put_u32(b, 1); /* zstd */
	put_u32(b, 1); /* level */
	put_u32(b, 4); /* ratio */
	/* The ring buffer's size: perf takes it as the most that one record unpacks to. */
	put_u32(b, w->options.zstd_cut + 512 * 1024);
}

static void put_clock_data(struct bytes *b, const struct writer *w)
{
	put_u32(b, 1); /* version */
	put_u32(b, CLOCK_MONOTONIC);
	put_u64(b, w->options.epoch_ns + 1000); /* one moment, by the wall clock and in trace time */
	put_u64(b, 1000);
}

static bool has_tracepoints(const struct writer *w)
{
	for (int i = 0; i < w->event_count; i++)
		if (w->events[i].format)
			return true;
	return false;
}

void add_usual_features(struct writer *w)
{
	const struct writer_options *o = &w->options;
	const struct {
		unsigned feature;
		bool wanted;
		void (*put)(struct bytes *b, const struct writer *w);
	} usual[] = {
		{ FEATURE_TRACING_DATA, !o->bare && has_tracepoints(w), put_tracing_data },
		{ FEATURE_HOSTNAME, !o->bare, put_hostname },
		{ FEATURE_OSRELEASE, !o->bare, put_osrelease },
		{ FEATURE_ARCH, !o->bare, put_arch },
		{ FEATURE_NRCPUS, !o->bare, put_nrcpus },
		{ FEATURE_CMDLINE, !o->bare, put_cmdline },
		{ FEATURE_EVENT_DESC, !o->bare, put_event_desc },
		{ FEATURE_DIR_FORMAT, o->parts != 0, put_dir_format },
		{ FEATURE_COMPRESSED, o->zstd != 0, put_compressed },
		{ FEATURE_CLOCK_DATA, o->epoch_ns != 0, put_clock_data },
	};

	for (size_t i = 0; i < COUNT(usual); i++)
		if (usual[i].wanted && !w->features[usual[i].feature])
			usual[i].put(writer_add_feature(w, usual[i].feature), w);
}
