#include "reader/header/aux_data.h"

#include "reader/base/file.h"

bool sift_aux_buffer_read(struct sift_aux_buffer *buffer, const struct sift_frame *frame, bool swap)
{
	struct sift_cursor body = sift_frame_body(frame, swap);

	sift_take_u64(&body);
	buffer->bytes = sift_frame_payload(frame);
	buffer->offset = sift_take_u64(&body);
	buffer->reference = sift_take_u64(&body);
	buffer->ring = sift_take_u32(&body);
	buffer->tid = sift_take_u32(&body);
	buffer->cpu = sift_take_u32(&body);
	return !body.overrun;
}

static int add_buffer(struct sift_aux_data *aux, const struct sift_frame *frame, bool swap, bool mapped,
                      struct sift_error *err)
{
	struct sift_aux_buffer buffer;

	if (!sift_aux_buffer_read(&buffer, frame, swap) || !buffer.bytes.len)
		return 0;
	if (!mapped) {
		if (sift_temp_allow(aux->spool.len + buffer.bytes.len, err) < 0 ||
		    sift_spool_add(&aux->spool, buffer.bytes.at, buffer.bytes.len, err) < 0)
			return -1;
		buffer.bytes.at = NULL;
	}
	return sift_vec_push(&aux->buffers, buffer) ? 0 : sift_no_memory(err);
}

int sift_aux_data_add(struct sift_aux_data *aux, const struct sift_frame *frame, bool swap, bool mapped,
                      struct sift_error *err)
{
	struct sift_cursor body = sift_frame_body(frame, swap);
	struct sift_text filters;

	if (frame->type == SIFT_RECORD_AUXTRACE && aux->format == SIFT_AUX_INTEL_PT)
		return add_buffer(aux, frame, swap, mapped, err);
	if (frame->type != SIFT_RECORD_AUXTRACE_INFO || aux->present)
		return 0;
	aux->present = true;
	aux->format = sift_take_u32(&body);
	sift_take_u32(&body);
	for (size_t i = 0; i < SIFT_AUX_SETTINGS; i++)
		aux->settings[i] = sift_take_u64(&body);
	filters = sift_take_text(&body, aux->format == SIFT_AUX_INTEL_PT ? sift_take_u64(&body) : 0);
	return sift_vec_append(&aux->filters, filters.at, filters.len) ? 0 : sift_no_memory(err);
}

int sift_aux_data_finish(struct sift_aux_data *aux, struct sift_error *err)
{
	const uint8_t *at;

	if (sift_spool_seal(&aux->spool, err) < 0)
		return -1;
	at = aux->spool.at;
	sift_vec_each(buffer, &aux->buffers) {
		if (buffer->bytes.at)
			continue;
		buffer->bytes.at = at;
		at += buffer->bytes.len;
	}
	return 0;
}

void sift_aux_data_free(struct sift_aux_data *aux)
{
	sift_spool_free(&aux->spool);
	sift_vec_free(&aux->filters);
	sift_vec_free(&aux->buffers);
	sift_vec_free(&aux->losses);
}
