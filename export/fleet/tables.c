#include "export/fleet/tables.h"

#include <strings.h>

struct sift_joint_table {
	struct sift_table table;
	SIFT_VEC(struct sift_column) columns;
};

size_t sift_fleet_table_id(const struct sift_fleet_tables *tables, const struct sift_table *own)
{
	for (size_t id = 0; id < tables->joint.len; id++)
		if (!strcasecmp(tables->joint.at[id]->table.name, own->name))
			return id;
	return SIZE_MAX;
}

/* These give false when out of memory. */

/* No column is unique any more, so the key becomes an index like the others. */
static bool label_indexes(struct sift_fleet_tables *tables, struct sift_table *table)
{
	size_t count = 0;

	while (table->indexes[count].name)
		count++;
	if (table->keyed)
		table->indexes[count++] = (struct sift_index){ "key", .columns = table->columns[0].name };
	while (count--) {
		struct sift_index *index = &table->indexes[count];

		index->keys_ascend = false;
		if (!(index->columns =
		              sift_arena_printf(&tables->arena, SIFT_RECORDING_ID ", %s", index->columns)))
			return false;
	}
	table->keyed = table->mostly_zero = false;
	return true;
}

static bool add_table(struct sift_fleet_tables *tables, const struct sift_dataset_table *own)
{
	struct sift_joint_table *joint = sift_arena_new(&tables->arena, *joint);

	if (!joint || !sift_vec_push(&tables->joint, joint))
		return false;
	joint->table = *own->table;
	return (joint->table.name = sift_arena_text(&tables->arena, sift_text_of(own->table->name))) &&
	       label_indexes(tables, &joint->table) &&
	       sift_vec_push(&joint->columns, sift_recording_id_column) &&
	       sift_vec_push(&tables->dataset.tables,
	                     (struct sift_dataset_table){ &joint->table, own->analysis });
}

static bool add_column(struct sift_fleet_tables *tables, struct sift_joint_table *joint,
                       struct sift_column own)
{
	sift_vec_each(column, &joint->columns) {
		if (strcasecmp(column->name, own.name) != 0)
			continue;
		/* Kernels may differ in the type of a field. */
		if (column->kind != own.kind && (column->kind > SIFT_HEX || own.kind > SIFT_HEX))
			column->kind = SIFT_NULL;
		return true;
	}
	own.floor = SIFT_FLOOR_NONE;
	return (own.name = sift_arena_text(&tables->arena, sift_text_of(own.name))) &&
	       sift_vec_push(&joint->columns, own);
}

static bool add_tables(struct sift_fleet_tables *tables, const struct sift_dataset *dataset)
{
	sift_vec_each(own, &dataset->tables) {
		size_t id = sift_min(sift_fleet_table_id(tables, own->table), tables->joint.len);
		struct sift_joint_table *joint;

		if (id == tables->joint.len && !add_table(tables, own))
			return false;
		joint = tables->joint.at[id];
		if (joint->columns.len > 1 && own->analysis != &sift_tracepoints_analysis)
			continue;
		for (size_t i = 0; i < own->table->width; i++)
			if (!add_column(tables, joint, own->table->columns[i]))
				return false;
		joint->table.columns = joint->columns.at;
		joint->table.width = joint->columns.len;
	}
	return true;
}

static int open_one(void *context SIFT_UNUSED, struct sift_visit *visit)
{
	struct sift_dataset *dataset = visit->state;

	dataset->origin = &visit->origin;
	return sift_dataset_open(dataset, &visit->err);
}

static void free_one(void *state)
{
	sift_dataset_free(state);
}

int sift_fleet_tables_open(struct sift_fleet_tables *tables, struct sift_error *err)
{
	struct sift_tour tour = { tables->fleet,   err, open_one, NULL, sizeof(struct sift_dataset),
		                  .free = free_one };
	int rc;

	tables->dataset.many = tables;
	while ((rc = sift_tour_next(&tour)) > 0 && add_tables(tables, tour.visit->state))
		continue;
	if (rc > 0)
		rc = sift_no_memory(err);
	sift_tour_end(&tour);
	tables->fleet->is_settled = true;
	return rc;
}

void sift_fleet_tables_free(struct sift_fleet_tables *tables)
{
	sift_vec_each(joint, &tables->joint)
		sift_vec_free(&(*joint)->columns);
	sift_vec_free(&tables->joint);
	sift_dataset_free(&tables->dataset);
	sift_arena_free(&tables->arena);
}
