/*
 * `list`: this machine's events. Each event's numbers come from parsing its name, so that the list cannot
 * disagree with -e.
 */
#include <errno.h>
#include <fnmatch.h>

#include "reader/base/tree.h"
#include "reader/header/generic.h"
#include "tools/record/events/pmu.h"
#include "tools/record/run/counters.h"
#include "tools/session.h"

enum event_kind {
	KIND_HARDWARE,
	KIND_CACHE,
	KIND_SOFTWARE,
	KIND_PMU,
	KIND_TRACEPOINT,
	KINDS
};

struct catalog {
	struct sift_sink *sink;
	struct sift_tree *tree;
	const char *const *words; /* kinds, shell patterns and parts of names; a row must match one */
	size_t word_count;

	size_t rows;
	struct sift_event_list list;
};

static const struct sift_table events_table = {
	"events",
	"an event that -e takes",
	SIFT_COLUMNS(
		SIFT_COLUMN("event", TEXT, "its name", .title = "Event"),
		SIFT_COLUMN("kind", TEXT, "hardware, cache, software, pmu or tracepoint", .title = "Kind"),
		SIFT_COLUMN("synonym", TEXT, "another name for it", SIFT_HIDDEN),
		SIFT_COLUMN("pmu", TEXT, "its PMU in sysfs; null if its type alone says it", SIFT_HIDDEN),
		SIFT_COLUMN("type", UINT, "its attr's type; null if it needs more terms", SIFT_HIDDEN),
		SIFT_COLUMN("config", HEX, "its attr's config", SIFT_HIDDEN),
		SIFT_COLUMN("config1", HEX, "its attr's config1", SIFT_HIDDEN),
		SIFT_COLUMN("config2", HEX, "its attr's config2", SIFT_HIDDEN),
		SIFT_COLUMN("config3", HEX, "its attr's config3", SIFT_HIDDEN),
		SIFT_COLUMN("scale", REAL, "what a count is multiplied by; null for 1", SIFT_HIDDEN),
		SIFT_COLUMN("unit", TEXT, "the unit of a scaled count", SIFT_HIDDEN),
		SIFT_COLUMN("meaning", TEXT, "what it counts, or the terms that it stands for",
	                    .title = "Meaning"),
		SIFT_COLUMN("config4", HEX, "its attr's config4", SIFT_HIDDEN), ),
};

static const struct sift_table pmus_table = {
	"pmus",
	"a source of events in sysfs",
	SIFT_COLUMNS(
		SIFT_COLUMN("pmu", TEXT, "its name", .title = "PMU"),
		SIFT_COLUMN("type", UINT, "the attr type of its events", .title = "Type"),
		SIFT_COLUMN("cpu_list", TEXT, "the CPUs that it serves; null for all", .title = "CPUs"),
		SIFT_COLUMN("events", UINT, "how many events it names", .title = "Events"),
		SIFT_COLUMN("caps", OBJECT, "the files of its caps directory", .title = "Capabilities"), ),
};

static const struct sift_table terms_table = {
	"terms",
	"a term of a PMU",
	SIFT_COLUMNS(SIFT_COLUMN("pmu", TEXT, "the PMU's name", .title = "PMU"),
	             SIFT_COLUMN("term", TEXT, "the term's name", .title = "Term"),
	             SIFT_COLUMN("field", TEXT, "the field of the attr that it sets", .title = "Field"),
	             SIFT_COLUMN("mask", HEX, "its bits in that field", .title = "Bits"),
	             SIFT_COLUMN("max", UINT, "its highest value", .title = "Maximum"), ),
};

static const struct {
	const char *name, *short_name;
	uint32_t generic_type;
} kinds[KINDS] = {
	[KIND_HARDWARE] = { "hardware", "hw", PERF_TYPE_HARDWARE },
	[KIND_CACHE] = { "cache", "hwcache", PERF_TYPE_HW_CACHE },
	[KIND_SOFTWARE] = { "software", "sw", PERF_TYPE_SOFTWARE },
	[KIND_PMU] = { "pmu", .short_name = "pmu" },
	[KIND_TRACEPOINT] = { "tracepoint", .short_name = "tracepoint" },
};

struct row {
	const char *name, *synonym, *meaning;
	enum event_kind kind;
	const struct sift_pmu *pmu;
	const struct sift_event_spec *spec; /* NULL if the name alone is no event */
};

/* KINDS if @word names none. */
static enum event_kind kind_named(const char *word)
{
	enum event_kind kind = 0;

	while (kind < KINDS && strcmp(word, kinds[kind].name) != 0 &&
	       strcmp(word, kinds[kind].short_name) != 0)
		kind++;
	return kind;
}

/* Whether any event of @kind could match. */
static bool wants_kind(const struct catalog *catalog, enum event_kind kind)
{
	for (size_t i = 0; i < catalog->word_count; i++)
		if (kind_named(catalog->words[i]) == kind || kind_named(catalog->words[i]) == KINDS)
			return true;
	return !catalog->word_count;
}

static bool matches(const char *word, const char *name)
{
	return name && (!fnmatch(word, name, FNM_CASEFOLD) || strcasestr(name, word));
}

static bool is_wanted(const struct catalog *catalog, const struct row *row)
{
	for (size_t i = 0; i < catalog->word_count; i++) {
		const char *word = catalog->words[i];

		if (kind_named(word) < KINDS ? kind_named(word) == row->kind
		                             : matches(word, row->name) || matches(word, row->synonym))
			return true;
	}
	return !catalog->word_count;
}

static int put_row(struct catalog *catalog, const struct row *row, struct sift_error *err)
{
	const struct sift_event_spec *spec = row->spec;

	if (!is_wanted(catalog, row))
		return 0;
	catalog->rows++;
	return SIFT_ROW(catalog->sink, err, sift_string(row->name), sift_string(kinds[row->kind].name),
	                sift_string(row->synonym), sift_string(row->pmu ? row->pmu->name : NULL),
	                sift_if(spec, sift_uint(spec->wide.attr.type)),
	                sift_if(spec, sift_hex(spec->wide.attr.config)),
	                sift_if(spec, sift_hex(spec->wide.attr.config1)),
	                sift_if(spec, sift_hex(spec->wide.attr.config2)),
	                sift_if(spec, sift_hex(spec->wide.words[SIFT_CONFIG3_WORD])),
	                sift_if(spec && spec->scale != 1, sift_real(spec->scale)),
	                sift_string(spec ? spec->unit : NULL), sift_string(row->meaning),
	                sift_if(spec, sift_hex(spec->wide.words[SIFT_CONFIG4_WORD])));
}

/* Only the kernel knows which generic events a CPU has. If it will not say, any core may have them. */
static bool is_counted_here(const struct sift_event_list *list, const struct sift_event_spec *spec)
{
	union sift_wide_attr wide = spec->wide;
	int error;

	wide.attr.exclude_kernel = true;
	wide.attr.exclude_guest = false;
	error = sift_attr_try(wide);
	return error == EACCES || error == EPERM ? sift_pmus_count_cores(list) > 0 : !error;
}

static int put_generic(struct catalog *catalog, enum event_kind kind, struct sift_error *err)
{
	struct sift_event_list *list = &catalog->list;
	struct sift_generic_event generic;

	for (size_t place = 0; sift_generic_next(&place, &generic);) {
		list->specs.len = 0;
		if (generic.type == kinds[kind].generic_type &&
		    sift_events_parse(list, generic.name, err) < 0)
			return -1;
		sift_vec_each(spec, &list->specs) {
			struct row row = { spec->name, generic.synonym, generic.doc, kind, spec->pmu, spec };

			if ((kind == KIND_SOFTWARE || is_counted_here(list, spec)) &&
			    put_row(catalog, &row, err) < 0)
				return -1;
		}
	}
	return 0;
}

/* An alias that is broken, or that needs more terms, is listed without numbers. @name may be empty. */
static int put_alias(struct catalog *catalog, const struct sift_pmu *pmu, const char *name,
                     struct sift_error *err)
{
	struct sift_event_list *list = &catalog->list;
	struct row row = { sift_arena_printf(&list->arena, "%s/%s/", pmu->name, name), .kind = KIND_PMU,
		           .pmu = pmu };
	struct sift_pmu_alias alias = { .terms = "a trace of every branch" };
	struct sift_error fault = { 0 };

	if (!row.name)
		return sift_no_memory(err);
	if (!is_wanted(catalog, &row))
		return 0;
	list->specs.len = 0;
	if ((!*name || sift_pmu_read_alias(list, pmu, name, &alias, &fault) == 0) &&
	    sift_events_parse(list, row.name, &fault) == 0)
		row.spec = list->specs.at;
	row.meaning = alias.terms;
	return fault.code == SIFT_NO_MEMORY ? sift_no_memory(err) : put_row(catalog, &row, err);
}

static int put_aliases(struct catalog *catalog, struct sift_error *err)
{
	if (sift_pmus_load(&catalog->list, err) < 0)
		return -1;
	sift_vec_each(each, &catalog->list.pmus) {
		struct sift_pmu *pmu = *each;

		if (sift_pmu_read_names(&catalog->list, pmu, err) < 0 ||
		    (!strcmp(pmu->name, SIFT_PT_PMU) && put_alias(catalog, pmu, "", err) < 0))
			return -1;
		for (size_t i = 0; i < pmu->aliases.len; i++)
			if (put_alias(catalog, pmu, pmu->aliases.at[i], err) < 0)
				return -1;
	}
	return 0;
}

static int put_tracepoints(struct catalog *catalog, struct sift_error *err)
{
	catalog->list.specs.len = 0;
	if (sift_events_parse(&catalog->list, "*:*", err) < 0)
		return -1;
	sift_vec_each(spec, &catalog->list.specs)
		if (put_row(catalog, &(struct row){ spec->name, .kind = KIND_TRACEPOINT, .spec = spec },
		            err) < 0)
			return -1;
	return 0;
}

static int put_kind(struct catalog *catalog, enum event_kind kind, struct sift_error *err)
{
	if (kind == KIND_PMU)
		return put_aliases(catalog, err);
	if (kind == KIND_TRACEPOINT)
		return put_tracepoints(catalog, err);
	return put_generic(catalog, kind, err);
}

static int put_pmu(struct catalog *catalog, struct sift_pmu *pmu, struct sift_error *err)
{
	struct sift_tree *tree = catalog->tree;
	struct sift_names caps = { 0 };
	struct sift_small_file file;
	struct sift_value object;

	if (!sift_names_read(&caps, &catalog->list.arena, "%s/caps", pmu->folder))
		return sift_no_memory(err);
	for (size_t i = 0; i < caps.len; i++)
		if (sift_small_file_read(&file, "%s/caps/%s", pmu->folder, caps.at[i]))
			sift_tree_add(tree, caps.at[i], sift_string(sift_tree_keep(tree, file.text)));
	object = sift_tree_object(tree, 0);
	catalog->rows++;
	return tree->failed ? sift_no_memory(err)
	                    : SIFT_ROW(catalog->sink, err, sift_string(pmu->name), sift_uint(pmu->type),
	                               sift_string(pmu->cpus), sift_uint(pmu->aliases.len),
	                               sift_if(caps.len, object));
}

static int put_terms(struct catalog *catalog, struct sift_pmu *pmu, struct sift_error *err)
{
	for (size_t i = 0; i < pmu->terms.len; i++, catalog->rows++) {
		struct sift_pmu_field field = sift_pmu_field(pmu, pmu->terms.at[i]);

		if (SIFT_ROW(catalog->sink, err, sift_string(pmu->name), sift_string(pmu->terms.at[i]),
		             sift_string(field.mask ? sift_config_names[field.config] : NULL),
		             sift_if(field.mask, sift_hex(field.mask)),
		             sift_if(field.mask, sift_uint(sift_field_most(field)))) < 0)
			return -1;
	}
	return 0;
}

static int for_each_pmu(struct catalog *catalog,
                        int (*put)(struct catalog *, struct sift_pmu *, struct sift_error *),
                        struct sift_error *err)
{
	if (sift_pmus_load(&catalog->list, err) < 0)
		return -1;
	sift_vec_each(pmu, &catalog->list.pmus)
		if (is_wanted(catalog, &(struct row){ (*pmu)->name, .kind = KIND_PMU }) &&
		    (sift_pmu_read_names(&catalog->list, *pmu, err) < 0 || put(catalog, *pmu, err) < 0))
			return -1;
	return 0;
}

/* Returns 0, 1 if some are left out, or -1. */
static int put_events(struct sift_session *session, struct catalog *catalog)
{
	int rc = 0;

	for (enum event_kind kind = 0; kind < KINDS; kind++) {
		struct sift_error why;

		if (!wants_kind(catalog, kind) || put_kind(catalog, kind, &why) == 0)
			continue;
		/* The other events are worth having even where tracefs is out of reach. */
		if (kind != KIND_TRACEPOINT || why.code == SIFT_NO_MEMORY || catalog->list.specs.len) {
			session->err = why;
			return -1;
		}
		sift_warn(&session->console, "tracepoints are left out: %s", why.text);
		rc = 1;
	}
	return rc;
}

static int run(struct sift_session *session)
{
	struct catalog catalog = { sift_session_table(session, session->table), &session->tree,
		                   session->args.operands.at, .word_count = session->args.operands.len };
	int rc;

	if (!catalog.sink)
		return -1;
	if (session->table == &pmus_table)
		rc = for_each_pmu(&catalog, put_pmu, &session->err);
	else if (session->table == &terms_table)
		rc = for_each_pmu(&catalog, put_terms, &session->err);
	else
		rc = put_events(session, &catalog);
	if (!rc && !catalog.rows)
		sift_warn(&session->console, "this machine has no such %s", session->table->name);
	sift_events_free(&catalog.list);
	return rc < 0 ? -1 : 0;
}

const struct sift_command sift_list_command = {
	.name = "list",
	.summary = "the events of this machine",
	.operands = "[hardware|cache|software|pmu|tracepoint|PATTERN]...",
	.example = "'sched:*'",
	.options = { sift_table_options },
	.tables = { &events_table, &pmus_table, &terms_table },
	.run = run,
};
