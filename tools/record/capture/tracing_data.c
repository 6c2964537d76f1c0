/* The formats of tracepoints, in the container that perf borrows from trace-cmd: trace.dat, version 0.6. */
#include <errno.h>
#include <unistd.h>

#include "reader/base/cursor.h"
#include "tools/record/capture/features.h"
#include "tools/record/host/probe.h"

#define OWN_SYSTEM "ftrace"

struct collector {
	struct sift_packer p;
	struct sift_probe probe;
	const char *tracefs;
	SIFT_VEC(const struct sift_event_spec *) specs; /* in the order of their systems */
};

static void pack_name(struct collector *c, const char *name)
{
	sift_put(&c->p.out, name, strlen(name) + 1);
}

static void pack_file(struct collector *c, struct sift_text text)
{
	sift_pack_u64(&c->p, text.len);
	sift_put_text(&c->p.out, text);
}

static int compare(const void *a, const void *b)
{
	const struct sift_event_spec *x = *(const struct sift_event_spec *const *)a,
				     *y = *(const struct sift_event_spec *const *)b;
	int order = strcmp(x->system, y->system);

	return order ? order : strcmp(x->tracepoint, y->tracepoint);
}

static int pack_formats(struct collector *c, const char *system, struct sift_error *err)
{
	size_t place = sift_pack_later(&c->p), count = 0;

	sift_vec_each(spec, &c->specs) {
		struct sift_text format;

		if (strcmp((*spec)->system, system) != 0 || (count && !compare(spec, spec - 1)))
			continue;
		format = sift_probe_read(&c->probe, "%s/events/%s/%s/format", c->tracefs, system,
		                         (*spec)->tracepoint);
		if (sift_probe_check(&c->probe, err) < 0)
			return -1;
		if (!format.len)
			return sift_fail(err, SIFT_IO,
			                 "cannot read the format of %s in tracefs (%s): %s; run as root, or "
			                 "allow it with `mount -o remount,mode=755 %s`",
			                 (*spec)->name, c->tracefs, strerror(errno), c->tracefs);
		pack_file(c, format);
		count++;
	}
	sift_pack_settle(&c->p, place, count);
	return 0;
}

static int pack_systems(struct collector *c, struct sift_error *err)
{
	size_t place = sift_pack_later(&c->p), count = 0;
	const char *last = OWN_SYSTEM;

	sift_vec_each(spec, &c->specs) {
		if (!strcmp((*spec)->system, last) || !strcmp((*spec)->system, OWN_SYSTEM))
			continue;
		last = (*spec)->system;
		pack_name(c, last);
		if (pack_formats(c, last, err) < 0)
			return -1;
		count++;
	}
	sift_pack_settle(&c->p, place, count);
	return 0;
}

static int pack_all(struct collector *c, struct sift_error *err)
{
	static const char *const headers[] = { "header_page", "header_event" };
	struct sift_text strings;

	pack_name(c, "\x17\x08\x44tracing0.6");
	sift_put_char(&c->p.out, SIFT_HOST_BIG_ENDIAN);
	sift_put_char(&c->p.out, sizeof(long));
	sift_pack_u32(&c->p, sysconf(_SC_PAGESIZE));
	for (size_t i = 0; i < SIFT_COUNT(headers); i++) {
		pack_name(c, headers[i]);
		pack_file(c, sift_probe_read(&c->probe, "%s/events/%s", c->tracefs, headers[i]));
	}
	if (pack_formats(c, OWN_SYSTEM, err) < 0 || pack_systems(c, err) < 0)
		return -1;
	sift_pack_u32(&c->p, 0); /* no kallsyms */
	/* Some tracepoints have only the addresses of their strings. */
	strings = sift_probe_read(&c->probe, "%s/printk_formats", c->tracefs);
	sift_pack_u32(&c->p, strings.len);
	sift_put_text(&c->p.out, strings);
	sift_pack_u64(&c->p, 0); /* no saved command lines */
	return sift_probe_check(&c->probe, err);
}

int sift_features_add_tracing_data(struct sift_preface *preface, struct sift_event_list *list,
                                   struct sift_error *err)
{
	struct collector c = { 0 };
	int rc = 0;

	sift_vec_each(spec, &list->specs)
		if (spec->system && !sift_vec_push(&c.specs, spec))
			rc = sift_no_memory(err);
	sift_vec_sort(&c.specs, compare);
	if (!rc && c.specs.len) {
		c.tracefs = sift_events_tracefs(list, err);
		rc = !c.tracefs || pack_all(&c, err) < 0
		             ? -1
		             : sift_preface_set_packed(preface, SIFT_FEATURE_TRACING_DATA, &c.p, err);
	}
	sift_vec_free(&c.specs);
	sift_probe_free(&c.probe);
	sift_packer_free(&c.p);
	return rc;
}
