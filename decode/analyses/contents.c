#include "decode/analyses/contents.h"

#include "reader/header/feature.h"
#include "reader/record/describe.h"

struct sift_type_tally {
	uint64_t type, records, bytes;
};

const struct sift_table sift_events_table = {
	"recorded_events",
	"a recorded event",
	.short_name = "events",
	SIFT_COLUMNS(COLUMN_EVENT(.title = "Event"),
	             SIFT_COLUMN("samples", UINT, "its sample records; null where they were not counted",
	                         .title = "Samples"),
	             SIFT_COLUMN("type", UINT, "its attr's type", .title = "Type"),
	             SIFT_COLUMN("config", HEX, "its attr's config", .title = "Config"),
	             SIFT_COLUMN("attr", OBJECT, "every field of its attr that is set", SIFT_HIDDEN),
	             SIFT_COLUMN("trace_fields", LIST, "the names of a tracepoint's fields", SIFT_HIDDEN,
	                         .item_kind = SIFT_TEXT),
	             SIFT_COLUMN("guest_samples", UINT, "those of its samples that fell in virtual machines",
	                         SIFT_HIDDEN),
	             SIFT_COLUMN("hypervisor_samples", UINT,
	                         "those that fell in the hypervisor above the recorded machine",
	                         SIFT_HIDDEN), ),
};

const struct sift_table sift_features_table = {
	"header_features",
	"a feature of the header",
	.short_name = "features",
	SIFT_COLUMNS(SIFT_COLUMN("id", UINT, "its number", .title = "Id"),
	             SIFT_COLUMN("feature", TEXT, "its name; null if it is newer than this program",
	                         .title = "Feature"),
	             SIFT_COLUMN("size", UINT, "its bytes", .title = "Size"),
	             SIFT_COLUMN("value", NULL, "what it says; null if it is a mass of data, such as BTF",
	                         .title = "Value"), ),
};

const struct sift_table sift_record_types_table = {
	"record_types",
	"a type of record",
	.short_name = "records",
	SIFT_COLUMNS(
		SIFT_COLUMN("type", TEXT, "its name; null if it is newer than this program", .title = "Type"),
		SIFT_COLUMN("type_id", UINT, "its number", .title = "Id"),
		SIFT_COLUMN("records", UINT, "how many there are", .title = "Records"),
		SIFT_COLUMN("size", UINT, "their bytes", .title = "Size"), ),
};

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_record_tally *tally = state;
	struct sift_error *err = pass->err;
	unsigned mode = event->frame.misc & SIFT_MISC_CPUMODE;
	struct sift_sample_tally *samples;
	struct sift_type_tally *type;

	if (event->frame.type == SIFT_RECORD_GAP)
		return 0;
	type = sift_keyed_get(&tally->types, &(uint64_t){ event->frame.type }, sizeof type->type,
	                      sizeof *type);
	if (!type)
		return sift_no_memory(err);
	type->records++;
	type->bytes += sift_frame_length(&event->frame);
	if (event->frame.type != SIFT_RECORD_SAMPLE)
		return 0;
	if (!(samples = sift_vec_slot(&tally->samples, event->attr->index)))
		return sift_no_memory(err);
	samples->all++;
	samples->in_guests += sift_mode_is_guest(mode);
	samples->in_hypervisor += mode == SIFT_MISC_HYPERVISOR;
	return 0;
}

static void free_state(void *state)
{
	struct sift_record_tally *tally = state;

	sift_vec_free(&tally->samples);
	sift_keyed_free(&tally->types);
}

static struct sift_value field_names(const struct sift_tracepoint *tp, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	for (uint32_t i = 0; i < tp->field_count; i++)
		if (!sift_field_is_common(&tp->fields[i]))
			sift_tree_add(tree, NULL, sift_string(tp->fields[i].name));
	return sift_tree_list(tree, begin);
}

int sift_events_put(struct sift_sink *sink, const struct sift_header *header,
                    const struct sift_record_tally *tally, struct sift_error *err)
{
	struct sift_tree tree = { 0 };
	int rc = 0;

	for (size_t i = 0; i < header->attrs.len && !rc; i++) {
		const struct sift_attr *attr = header->attrs.at[i];
		struct sift_sample_tally samples = tally && i < tally->samples.len
		                                           ? tally->samples.at[i]
		                                           : (struct sift_sample_tally){ 0 };
		struct sift_value described = sift_attr_describe(attr, &tree);
		struct sift_value fields = sift_if(attr->tracepoint, field_names(attr->tracepoint, &tree));

		rc = tree.failed ? sift_no_memory(err)
		                 : SIFT_ROW(sink, err, sift_string(attr->name),
		                            sift_if(tally, sift_uint(samples.all)), sift_uint(attr->type),
		                            sift_hex(attr->config), described, fields,
		                            sift_if(tally, sift_uint(samples.in_guests)),
		                            sift_if(tally, sift_uint(samples.in_hypervisor)));
		sift_tree_reset(&tree);
	}
	sift_tree_free(&tree);
	return rc;
}

static int put_features(struct sift_sink *sink, const struct sift_header *header, struct sift_error *err)
{
	for (size_t id = 0; id < SIFT_FEATURE_LIMIT; id++) {
		const struct sift_feature *feature = &header->features[id];

		if (feature->present && SIFT_ROW(sink, err, sift_uint(id), sift_string(sift_feature_name(id)),
		                                 sift_uint(feature->bytes.len), feature->value) < 0)
			return -1;
	}
	return 0;
}

static int compare_types(const void *left, const void *right)
{
	return sift_compare(**(const uint64_t *const *)left, **(const uint64_t *const *)right);
}

static int put_record_types(struct sift_sink *sink, struct sift_record_tally *tally, struct sift_error *err)
{
	sift_vec_sort(&tally->types.all, compare_types);
	sift_keyed_each(type, const struct sift_type_tally, &tally->types)
		if (SIFT_ROW(sink, err, sift_string(sift_record_name(type->type)), sift_uint(type->type),
		             sift_uint(type->records), sift_uint(type->bytes)) < 0)
			return -1;
	return 0;
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	if (sink->table == &sift_events_table)
		return sift_events_put(sink, pass->header, state, pass->err);
	if (sink->table == &sift_features_table)
		return put_features(sink, pass->header, pass->err);
	return put_record_types(sink, state, pass->err);
}

const struct sift_analysis sift_contents_analysis = {
	.size = sizeof(struct sift_record_tally),
	SIFT_TABLES(&sift_events_table, &sift_record_types_table, &sift_features_table),
	.runs_alone = true,
	.take_event = take_event,
	.put = put,
	.free = free_state,
};
