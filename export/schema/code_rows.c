#include "export/schema/code_rows.h"

#define ZERO sift_int(0)
#define UNKNOWN sift_string("unknown")
/* perf's viewer looks for the outermost frames under this row. */
#define ROOT_ID 1

int sift_code_rows_begin(struct sift_code_rows *rows, struct sift_sink *const *sinks, struct sift_error *err)
{
	rows->sinks = sinks;
	if (SIFT_ROW(sinks[SIFT_DSOS], err, ZERO, ZERO, UNKNOWN, UNKNOWN, sift_string("")) < 0 ||
	    SIFT_ROW(sinks[SIFT_SYMBOLS], err, ZERO, ZERO, ZERO, ZERO, ZERO, UNKNOWN) < 0)
		return -1;
	return SIFT_ROW(sinks[SIFT_CALL_PATHS], err, ZERO, ZERO, ZERO, ZERO);
}

static int use_dso(struct sift_code_rows *rows, const struct sift_dso *dso, uint32_t *id,
                   struct sift_error *err)
{
	if (!sift_vec_extend(&rows->dso_ids, dso->index + (size_t)1))
		return sift_no_memory(err);
	*id = rows->dso_ids.at[dso->index];
	if (*id)
		return 0;
	*id = rows->dso_ids.at[dso->index] = ++rows->dso_count;
	rows->scratch.len = 0;
	sift_put_hex_bytes(&rows->scratch, dso->build_id);
	if (sift_writer_check(&rows->scratch, err) < 0)
		return -1;
	return SIFT_ROW(rows->sinks[SIFT_DSOS], err, sift_uint(*id), sift_int(SIFT_HOST_ID),
	                sift_string(dso->short_name), sift_string(dso->name),
	                sift_text_value(sift_writer_text(&rows->scratch)));
}

/* An address with no symbol gets one of no size, called "unknown", which still tells its binary. */
static int use_frame(struct sift_code_rows *rows, const struct sift_stack_frame *frame,
                     struct sift_code_ids *ids, struct sift_error *err)
{
	const struct sift_location *location = frame->location;
	const struct sift_symbol *symbol = frame->symbol;
	uint32_t function = sift_frame_function(frame);
	uint64_t start = symbol ? symbol->start : location->offset;

	*ids = (struct sift_code_ids){ 0 };
	if (!location->dso)
		return 0;
	if (!sift_vec_extend(&rows->symbol_ids, function + (size_t)1))
		return sift_no_memory(err);
	if (use_dso(rows, location->dso, &ids->dso, err) < 0)
		return -1;
	ids->offset = location->offset - start;
	ids->symbol = rows->symbol_ids.at[function];
	if (ids->symbol)
		return 0;
	ids->symbol = rows->symbol_ids.at[function] = ++rows->symbol_count;
	return SIFT_ROW(rows->sinks[SIFT_SYMBOLS], err, sift_uint(ids->symbol), sift_uint(ids->dso),
	                sift_hex(start), sift_hex(symbol ? symbol->end : start),
	                sift_int(symbol ? symbol->binding : 0), symbol ? sift_string(symbol->name) : UNKNOWN);
}

int sift_code_rows_use(struct sift_code_rows *rows, const struct sift_location *location,
                       struct sift_code_ids *ids, struct sift_error *err)
{
	if (!location)
		return sift_no_memory(err);
	return use_frame(rows, &(struct sift_stack_frame){ .location = location, .symbol = location->symbol },
	                 ids, err);
}

uint64_t sift_call_path_id(const struct sift_path *path)
{
	return ROOT_ID + (path ? path->index + UINT64_C(1) : 0);
}

int sift_code_rows_use_path(struct sift_code_rows *rows, const struct sift_path *path, uint64_t *id,
                            struct sift_error *err)
{
	struct sift_sink *sink = rows->sinks[SIFT_CALL_PATHS];

	*id = path ? sift_call_path_id(path) : 0;
	if (path && !rows->paths_put && SIFT_ROW(sink, err, sift_int(ROOT_ID), ZERO, ZERO, ZERO) < 0)
		return -1;
	for (size_t end = path ? rows->paths.all.len : 0; rows->paths_put < end; rows->paths_put++) {
		struct sift_code_ids ids;

		path = rows->paths.all.at[rows->paths_put];
		if (use_frame(rows, &path->frame, &ids, err) < 0 ||
		    SIFT_ROW(sink, err, sift_uint(sift_call_path_id(path)),
		             sift_uint(sift_call_path_id(path->caller)), sift_uint(ids.symbol),
		             sift_hex(ids.symbol ? 0 : path->frame.ip)) < 0)
			return -1;
	}
	return 0;
}

void sift_code_rows_free(struct sift_code_rows *rows)
{
	sift_vec_free(&rows->dso_ids);
	sift_vec_free(&rows->symbol_ids);
	sift_paths_free(&rows->paths);
	sift_writer_free(&rows->scratch);
}
