/* Names from a trace are any bytes at all. These make them fit for a terminal, or for a UTF-8 format. */
#pragma once

#include <locale.h>

#include "export/formats/writer.h"

/* Decodes the first character of @text, which is not empty. Returns its length, or 0 if it is invalid. */
size_t sift_utf8_decode(struct sift_text text, uint32_t *code);
bool sift_utf8_is_valid(struct sift_text text);
/* Whether the character would steer a terminal. */
bool sift_is_control(uint32_t code);

/* Each invalid byte becomes U+FFFD. */
void sift_put_utf8(struct sift_writer *w, struct sift_text text);
/* Each invalid byte, and each byte of a character that controls the terminal, becomes \xNN. */
void sift_put_printable(struct sift_writer *w, struct sift_text text);

/* Measures text for a terminal, whatever the user's locale. All zeros is ready. */
struct sift_ruler {
	locale_t utf8;
};

/* @text must be printable. */
size_t sift_ruler_measure(struct sift_ruler *ruler, struct sift_text text);
void sift_ruler_free(struct sift_ruler *ruler);
