#include "export/script/press.h"

#include <errno.h>

#include "export/script/places.h"

/* A symbol is fetched twice this many frames ahead, and then its name. */
#define LOOK_AHEAD ((size_t)6)

static void put_frame(struct sift_page *page, const struct sift_press_frame *frame)
{
	const struct sift_symbol *symbol = frame->kind == SIFT_PRESS_NAMED ? frame->place : NULL;
	struct sift_location fleeting = { symbol ? symbol->dso : frame->place, symbol, frame->offset,
		                          SIFT_FLEETING };
	uint64_t fields = frame->shows_symbol * SIFT_F(SYM) | frame->shows_offset * SIFT_F(SYMOFF) |
	                  frame->shows_dso * SIFT_F(DSO);

	sift_put_frame_line(page, fields, frame->ip,
	                    frame->kind == SIFT_PRESS_KEPT ? frame->place : &fleeting);
}

static SIFT_HOT_LOOP void print(struct sift_page *page, const struct sift_press_batch *batch)
{
	const struct sift_press_frame *frames = batch->frames.at;
	struct sift_text text = sift_writer_text(&batch->text);
	size_t count = batch->frames.len, done = 0;

	for (size_t i = 0; i < count; i++) {
		const struct sift_press_frame *frame = &frames[i];

		if (i + 2 * LOOK_AHEAD < count) {
			__builtin_prefetch(frame[2 * LOOK_AHEAD].place);
			if (frame[LOOK_AHEAD].kind == SIFT_PRESS_NAMED)
				__builtin_prefetch(
					((const struct sift_symbol *)frame[LOOK_AHEAD].place)->name);
		}
		if (frame->at > done)
			sift_put(page->out, text.at + done, frame->at - done);
		done = frame->at;
		put_frame(page, frame);
	}
	sift_put(page->out, text.at + done, text.len - done);
}

static void *work(void *context)
{
	struct sift_press *press = context;

	pthread_mutex_lock(&press->lock);
	for (;;) {
		while (press->printed == press->released && !press->stopping)
			pthread_cond_wait(&press->changed, &press->lock);
		if (press->printed == press->released)
			break;
		pthread_mutex_unlock(&press->lock);
		print(&press->page, &press->batches[press->printed % SIFT_PRESS_BATCHES]);
		pthread_mutex_lock(&press->lock);
		press->printed++;
		press->failed = press->page.out->error;
		pthread_cond_signal(&press->changed);
		if (press->failed)
			break;
	}
	pthread_mutex_unlock(&press->lock);
	return NULL;
}

static void free_batch(struct sift_press_batch *batch)
{
	sift_writer_free(&batch->text);
	sift_vec_free(&batch->frames);
}

static void free_press(struct sift_press *press)
{
	free_batch(&press->open);
	for (size_t i = 0; i < SIFT_PRESS_BATCHES; i++)
		free_batch(&press->batches[i]);
	sift_page_free(&press->page);
	sift_free(press);
}

int sift_press_start(struct sift_press **started, struct sift_page *page, struct sift_resolver *resolver,
                     struct sift_error *err)
{
	struct sift_press *press = sift_alloc(1, sizeof *press);

	*started = NULL;
	if (!press)
		return sift_no_memory(err);
	*press = (struct sift_press){ .resolver = resolver,
		                      .lock = PTHREAD_MUTEX_INITIALIZER,
		                      .changed = PTHREAD_COND_INITIALIZER };
	if (!sift_page_init(&press->page, page->out, page->is_terminal)) {
		free_press(press);
		return sift_no_memory(err);
	}
	if (pthread_create(&press->thread, NULL, work, press)) {
		free_press(press);
		return 0;
	}
	page->out = &press->open.text;
	sift_resolver_allow_promises(resolver);
	*started = press;
	return 0;
}

/* Puts the open batch in a free slot. The next takes the buffers of one that has been printed, if any. */
static void rotate(struct sift_press *press)
{
	press->batches[press->sent++ % SIFT_PRESS_BATCHES] = press->open;
	press->open = (struct sift_press_batch){ 0 };
	if (!sift_resolver_owes(press->resolver))
		press->released = press->sent;
	pthread_cond_signal(&press->changed);
	while (press->sent - press->printed == SIFT_PRESS_BATCHES && !press->failed)
		pthread_cond_wait(&press->changed, &press->lock);
	if (press->reused < press->printed) {
		struct sift_press_batch *spent = &press->batches[press->reused++ % SIFT_PRESS_BATCHES];

		press->open = *spent;
		press->open.text.len = press->open.frames.len = 0;
		*spent = (struct sift_press_batch){ 0 };
	}
}

/* False if the thread has given up. */
static bool hand_over(struct sift_press *press)
{
	bool failed;

	pthread_mutex_lock(&press->lock);
	if (!press->failed)
		rotate(press);
	failed = press->failed;
	pthread_mutex_unlock(&press->lock);
	return !failed;
}

SIFT_APART int sift_press_send(struct sift_press *press, struct sift_error *err)
{
	if (press->sent + 1 - press->released == SIFT_PRESS_BATCHES && !sift_resolver_settle(press->resolver))
		press->open.text.error = ENOMEM;
	if (sift_writer_check(&press->open.text, err) < 0)
		return -1;
	return hand_over(press) ? 0 : sift_writer_explain(press->page.out, err);
}

void sift_press_stop(struct sift_press *press, struct sift_page *page)
{
	if (!press)
		return;
	if (!press->open.text.error && !sift_resolver_settle(press->resolver))
		press->open.text.error = ENOMEM;
	if (!press->open.text.error)
		hand_over(press);
	pthread_mutex_lock(&press->lock);
	press->stopping = true;
	pthread_cond_signal(&press->changed);
	pthread_mutex_unlock(&press->lock);
	pthread_join(press->thread, NULL);
	page->out = press->page.out;
	if (!page->out->error)
		page->out->error = press->open.text.error;
	free_press(press);
}
