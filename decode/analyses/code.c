#include "decode/analyses/code.h"

#include <stdio.h>

#include "reader/base/notes.h"

#define ZERO sift_int(0)
#define UNKNOWN sift_string("unknown")
/* perf's viewer looks for the outermost frames under this row. */
#define ROOT_ID 1

struct sift_code_ids {
	uint32_t dso, symbol;
};

int sift_code_rows_use_machine(struct sift_code_rows *rows, unsigned cpumode)
{
	if (!sift_mode_is_guest(cpumode))
		return SIFT_HOST_ID;
	rows->has_guest = true;
	return SIFT_GUEST_ID;
}

static int use_dso(struct sift_code_rows *rows, const struct sift_dso *dso, uint32_t *id,
                   struct sift_error *err)
{
	char build_id[2 * SIFT_BUILD_ID_SIZE + 1] = "";

	if (!sift_vec_extend(&rows->dso_ids, dso->index + (size_t)1))
		return sift_no_memory(err);
	*id = rows->dso_ids.at[dso->index];
	if (*id)
		return 0;
	*id = rows->dso_ids.at[dso->index] = ++rows->dso_count;
	for (size_t i = 0; i < dso->build_id.len && 2 * i + 2 < sizeof build_id; i++)
		snprintf(build_id + 2 * i, 3, "%02x", dso->build_id.at[i]);
	return SIFT_ROW(rows->dsos, err, sift_uint(*id),
	                sift_int(sift_code_rows_use_machine(rows, dso->foreign_mode)),
	                sift_string(dso->short_name), sift_string(dso->name), sift_string(build_id));
}

/* An address with no symbol gets one of no size, called "unknown", which still tells its binary. */
static int put_symbol(struct sift_code_rows *rows, const struct sift_stack_frame *frame,
                      struct sift_code_ids *ids, struct sift_error *err)
{
	const struct sift_symbol *symbol = frame->symbol;
	const struct sift_dso *dso = symbol ? symbol->dso : frame->location->dso;
	uint64_t start = symbol ? symbol->start : frame->location->offset;

	if (use_dso(rows, dso, &ids->dso, err) < 0)
		return -1;
	ids->symbol = ++rows->symbol_count;
	return SIFT_ROW(rows->symbols, err, sift_uint(ids->symbol), sift_uint(ids->dso), sift_hex(start),
	                sift_hex(symbol ? symbol->end : start), sift_int(symbol ? symbol->binding : 0),
	                symbol ? sift_string(symbol->name) : UNKNOWN);
}

/* NULL on failure. */
static const struct sift_code_ids *use_function(struct sift_code_rows *rows,
                                                const struct sift_stack_frame *frame, struct sift_error *err)
{
	static const struct sift_code_ids unmapped;
	uint32_t function = sift_frame_function(frame);
	struct sift_code_ids *ids;

	if (!frame->symbol && !frame->location->dso)
		return &unmapped;
	if (!(ids = sift_vec_slot(&rows->by_function, function)))
		return sift_no_memory_null(err);
	return ids->symbol || put_symbol(rows, frame, ids, err) == 0 ? ids : NULL;
}

int sift_code_rows_use(struct sift_code_rows *rows, const struct sift_location *location,
                       struct sift_code_place *place, struct sift_error *err)
{
	struct sift_stack_frame frame = { .location = location };
	const struct sift_code_ids *ids;

	if (!location)
		return sift_no_memory(err);
	frame.symbol = location->symbol;
	if (!(ids = use_function(rows, &frame, err)))
		return -1;
	*place = (struct sift_code_place){ ids->dso, ids->symbol,
		                           frame.symbol ? location->offset - frame.symbol->start : 0 };
	return 0;
}

uint64_t sift_call_path_id(const struct sift_path *path)
{
	return ROOT_ID + (path ? (uint64_t)path->id : 0);
}

int sift_code_rows_use_path(struct sift_code_rows *rows, const struct sift_path *path, uint64_t *id,
                            struct sift_error *err)
{
	struct sift_sink *sink = rows->call_paths;

	*id = path ? sift_call_path_id(path) : 0;
	if (path && !rows->paths_put && SIFT_ROW(sink, err, sift_int(ROOT_ID), ZERO, ZERO, ZERO) < 0)
		return -1;
	for (size_t end = path ? rows->paths->count : 0; rows->paths_put < end; rows->paths_put++) {
		const struct sift_stack_frame *frame;
		const struct sift_code_ids *ids;

		path = sift_paths_at(rows->paths, rows->paths_put + 1);
		frame = sift_path_frame(path);
		if (!(ids = use_function(rows, frame, err)) ||
		    SIFT_ROW(sink, err, sift_uint(sift_call_path_id(path)),
		             sift_uint(ROOT_ID + (uint64_t)path->caller), sift_uint(ids->symbol),
		             sift_hex(ids->symbol ? 0 : frame->ip)) < 0)
			return -1;
	}
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_code_rows *rows = state;

	rows->paths = &pass->paths;
	rows->dsos = sift_pass_sink(pass, &sift_dsos_table);
	rows->symbols = sift_pass_sink(pass, &sift_symbols_table);
	rows->call_paths = sift_pass_sink(pass, &sift_call_paths_table);
	if (SIFT_ROW(rows->dsos, pass->err, ZERO, ZERO, UNKNOWN, UNKNOWN, sift_string("")) < 0 ||
	    SIFT_ROW(rows->symbols, pass->err, ZERO, ZERO, ZERO, ZERO, ZERO, UNKNOWN) < 0)
		return -1;
	return SIFT_ROW(rows->call_paths, pass->err, ZERO, ZERO, ZERO, ZERO);
}

static void free_state(void *state)
{
	struct sift_code_rows *rows = state;

	sift_vec_free(&rows->dso_ids);
	sift_vec_free(&rows->by_function);
}

const struct sift_analysis sift_code_analysis = {
	.size = sizeof(struct sift_code_rows),
	SIFT_TABLES(&sift_dsos_table, &sift_symbols_table, &sift_call_paths_table),
	.is_restartable = true,
	.start = start,
	.free = free_state,
};
