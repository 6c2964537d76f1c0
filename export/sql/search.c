#include "export/sql/search.h"

#include <math.h>

/*
 * No table's length is known before it is read. These costs make a long table the outer loop of a join, where
 * it needs no index, and make any look-up in an inner loop better than a scan.
 */
#define LONG_ROWS 1e6
#define SHORT_ROWS 1e3
#define STORING_COST 2e4
/* SQLite 3.40 charges nothing for sorting the rows of virtual tables. So few make up for the storing. */
#define SORTED_ROWS (LONG_ROWS / STORING_COST)

/* From the most useful to an index to the least. A term varies if it is not a literal, as in a join. */
enum rank {
	VARYING_EQUALITY,
	FIXED_EQUALITY,
	VARYING_RANGE,
	FIXED_RANGE,
	USELESS,
};

static enum rank rank_of(sqlite3_index_info *info, int at, const struct sift_table *table)
{
	const struct sqlite3_index_constraint *term = &info->aConstraint[at];
	bool is_equality = term->op == SQLITE_INDEX_CONSTRAINT_EQ;
	sqlite3_value *literal;

	if (!term->usable || (term->iColumn < 0 && !table->keyed))
		return USELESS;
	if (!is_equality && term->op != SQLITE_INDEX_CONSTRAINT_LT &&
	    term->op != SQLITE_INDEX_CONSTRAINT_LE && term->op != SQLITE_INDEX_CONSTRAINT_GT &&
	    term->op != SQLITE_INDEX_CONSTRAINT_GE)
		return USELESS;
	/* SQLite would search once for each value after IN, and one scan is quicker than storing for that. */
	if (sqlite3_stricmp(sqlite3_vtab_collation(info, at), "BINARY") ||
	    (table->is_long && sqlite3_vtab_in(info, at, -1)))
		return USELESS;
	return (is_equality ? VARYING_EQUALITY : VARYING_RANGE) +
	       (sqlite3_vtab_rhs_value(info, at, &literal) == SQLITE_OK);
}

static void estimate(sqlite3_index_info *info, const unsigned *counts, bool is_long, bool is_unique)
{
	double rows = is_long ? LONG_ROWS : SHORT_ROWS, cost = rows;

	if (is_unique) {
		info->idxFlags = SQLITE_INDEX_SCAN_UNIQUE;
		rows = 1;
		cost = is_long ? 10 : 2;
	} else if (counts[VARYING_EQUALITY]) {
		rows /= is_long ? 1000 : 100;
		cost = is_long ? STORING_COST : rows;
	} else if (counts[VARYING_RANGE]) {
		rows = cost = rows / 8;
	}
	/* Each further term makes it a little better. */
	cost -= cost / 16 * (counts[VARYING_EQUALITY] + counts[VARYING_RANGE]);
	if (is_long && counts[FIXED_EQUALITY] + counts[FIXED_RANGE])
		rows /= 4;
	info->estimatedRows = rows < 1 ? 1 : rows;
	info->estimatedCost = cost;
}

/*
 * A short table that comes in the order of GROUP BY or ORDER BY can be the outer loop of a join, and SQLite
 * then need not sort the many rows of that. DISTINCT sorts nothing in any case.
 */
static void take_order(struct sift_search *search, sqlite3_index_info *info, const struct sift_table *table)
{
	struct sift_search sorted = *search;

	if (!info->nOrderBy || info->nOrderBy > SIFT_MOST_TERMS || sqlite3_vtab_distinct(info) > 1)
		return;
	for (int i = 0; i < info->nOrderBy; i++) {
		int column = info->aOrderBy[i].iColumn;

		if (column < 0 || (!sift_kind_is_integer(table->columns[column].kind) &&
		                   table->columns[column].kind != SIFT_TEXT))
			return;
		sorted.keys[sorted.key_count++] =
			(struct sift_sort_key){ column, info->aOrderBy[i].desc ? -1 : 1 };
	}
	*search = sorted;
	info->estimatedRows = SORTED_ROWS;
	info->orderByConsumed = true;
}

struct sift_search sift_search_plan(sqlite3_index_info *info, const struct sift_table *table)
{
	struct sift_search search = { .columns = info->colUsed | table->keyed };
	bool is_unique = false, are_integers = true;
	unsigned counts[USELESS] = { 0 };

	for (enum rank rank = 0; rank < USELESS; rank++) {
		for (int i = 0; i < info->nConstraint && search.term_count < SIFT_MOST_TERMS; i++) {
			int column = info->aConstraint[i].iColumn < 0 ? 0 : info->aConstraint[i].iColumn;

			if (rank_of(info, i, table) != rank)
				continue;
			search.terms[search.term_count++] =
				(struct sift_term){ column, info->aConstraint[i].op };
			search.columns |= UINT64_C(1) << sift_min(column, 63);
			info->aConstraintUsage[i].argvIndex = search.term_count;
			/* The bounds check it, far quicker than SQLite would. */
			info->aConstraintUsage[i].omit = table->is_long && rank <= FIXED_EQUALITY &&
			                                 sift_kind_is_integer(table->columns[column].kind);
			is_unique |= table->keyed && !column && rank <= FIXED_EQUALITY;
			are_integers &= sift_kind_is_integer(table->columns[column].kind);
			counts[rank]++;
		}
	}
	search.equalities = counts[VARYING_EQUALITY] + counts[FIXED_EQUALITY];
	/* As in "the last switch on this CPU before that time", which an index answers at once. */
	if (counts[VARYING_EQUALITY] && counts[VARYING_RANGE] && info->nOrderBy == 1 &&
	    info->aOrderBy->iColumn == search.terms[search.equalities].column && are_integers) {
		search.order = info->aOrderBy->desc ? -1 : 1;
		info->orderByConsumed = true;
	}
	estimate(info, counts, table->is_long, is_unique);
	if (!table->is_long && !search.term_count)
		take_order(&search, info, table);
	return search;
}

static struct sift_column_bound bound_of(struct sift_term term, sqlite3_value *value)
{
	struct sift_value number = sift_sqlite_number(value);
	struct sift_column_bound bound = { term.column, INT64_MIN, INT64_MAX };

	if (number.kind == SIFT_INT) {
		bound.least = bound.most = number.i;
	} else if (number.kind == SIFT_REAL && number.real >= -0x1p63 && number.real < 0x1p63) {
		bound.least = ceil(number.real);
		bound.most = floor(number.real);
	} else if (term.op == SQLITE_INDEX_CONSTRAINT_EQ) {
		/* No integer equals it. */
		bound.least = INT64_MAX;
		bound.most = INT64_MIN;
	}
	if (term.op == SQLITE_INDEX_CONSTRAINT_LT || term.op == SQLITE_INDEX_CONSTRAINT_LE)
		bound.least = INT64_MIN;
	if (term.op == SQLITE_INDEX_CONSTRAINT_GT || term.op == SQLITE_INDEX_CONSTRAINT_GE)
		bound.most = INT64_MAX;
	return bound;
}

void sift_bounds_set(struct sift_bounds *bounds, const struct sift_search *search,
                     const struct sift_table *table, sqlite3_value **values)
{
	bounds->len = 0;
	for (size_t i = 0; i < search->term_count; i++)
		if (sift_kind_is_integer(table->columns[search->terms[i].column].kind))
			bounds->at[bounds->len++] = bound_of(search->terms[i], values[i]);
}
