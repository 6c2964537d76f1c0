#include "export/formats/table_files.h"

#define FLUSH_AT (64 * SIFT_KIB)

struct sift_table_file {
	struct sift_sink sink;
	struct sift_table_files *files;
	struct sift_output_member member;
	struct sift_table labelled;
	struct sift_printer printer;
	struct sift_writer text;
	struct sift_table_file *next;
};

static int flush(struct sift_table_file *file, struct sift_error *err)
{
	if (sift_output_append(file->files->folder, &file->member, file->text.at, file->text.len, err) < 0)
		return -1;
	file->text.len = 0;
	return 0;
}

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_table_file *file = sift_container(sink, struct sift_table_file, sink);
	struct sift_batch *row = &file->files->row;
	size_t first = file->labelled.width - sink->table->width;

	sift_batch_clear(row);
	if ((first && !sift_vec_push(&row->cells, file->files->label)) ||
	    !sift_batch_add(row, cells, sink->table->width))
		return sift_no_memory(err);
	for (size_t i = 0; i < sink->table->width; i++)
		if (sift_kind_is_integer(cells[i].kind))
			row->cells.at[first + i] =
				sift_stored_integer(sink->table->columns[i].kind, cells[i].i);
	if (sift_sink_put(&file->printer.sink, row->cells.at, row->cells.len, err) < 0)
		return -1;
	return file->text.len < FLUSH_AT ? 0 : flush(file, err);
}

/* A table's name may have a slash, but never a space. */
static const char *name_file(struct sift_table_files *files, const struct sift_table *table)
{
	char *name = sift_arena_printf(&files->arena, "%s.%s", table->name,
	                               files->style.format == SIFT_FORMAT_CSV ? "csv" : "json");

	for (char *slash = name; slash && (slash = strchr(slash, '/'));)
		*slash = ' ';
	return name;
}

struct sift_sink *sift_table_files_add(struct sift_table_files *files, const struct sift_table *table,
                                       struct sift_error *err)
{
	struct sift_table_file *file = sift_arena_new(&files->arena, *file);
	struct sift_column *columns = sift_arena_alloc(&files->arena, table->width + 1, sizeof *columns);
	size_t first = files->label.kind != SIFT_NULL;

	if (!file || !columns || !(file->member.name = name_file(files, table)))
		return sift_no_memory_null(err);
	columns[0] = files->label_column;
	memcpy(columns + first, table->columns, table->width * sizeof *columns);
	file->labelled =
		(struct sift_table){ .name = table->name, .columns = columns, .width = first + table->width };
	file->sink = (struct sift_sink){ table, .put = put_row };
	file->files = files;
	file->next = files->files;
	files->files = file;
	return sift_printer_begin(&file->printer, &file->text, &file->labelled, &files->style, err)
	               ? &file->sink
	               : NULL;
}

int sift_table_files_finish(struct sift_table_files *files, struct sift_error *err)
{
	for (struct sift_table_file *file = files->files; file; file = file->next)
		if (sift_writer_check(&file->text, err) < 0 || flush(file, err) < 0)
			return -1;
	for (struct sift_table_file *file = files->files; file; file = file->next)
		if (sift_output_include(files->folder, &file->member, err) < 0)
			return -1;
	return 0;
}

void sift_table_files_free(struct sift_table_files *files)
{
	for (struct sift_table_file *file = files->files; file; file = file->next) {
		sift_output_member_close(&file->member);
		sift_printer_free(&file->printer);
		sift_writer_free(&file->text);
	}
	sift_batch_free(&files->row);
	sift_arena_free(&files->arena);
}
