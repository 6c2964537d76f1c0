#include "export/formats/tag_text.h"

#include "export/formats/unicode.h"
#include "reader/base/text.h"

void sift_put_tag(struct sift_writer *w, const struct sift_tag *tag)
{
	sift_put_printable(w, sift_text_of(tag->host ? tag->host : "[unknown host]"));
	if (!tag->path)
		return;
	sift_put_string(w, " (");
	sift_put_printable(w, sift_text_of(tag->path));
	sift_put_char(w, ')');
}
