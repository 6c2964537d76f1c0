#include "export/profile/keys.h"

static const char *heading_of(const struct sift_key_columns *columns, enum sift_key key)
{
	static const char *const headings[SIFT_KEYS] = {
		"Command",
		"    Pid:Command",
		"   Tgid:Command",
		"CPU",
		"Cgroup",
		"Shared Object",
		"Symbol",
		"Source:Line",
		"Target Shared Object",
		"Target Symbol",
		"To Source:Line",
		"Branch Mispredicted",
		"Basic Block Cycles",
	};
	static const char *const of_sources[] = { "Source Shared Object", "Source Symbol",
		                                  "From Source:Line" };

	return columns->of_branches && key >= SIFT_KEY_DSO && key <= SIFT_KEY_SRCLINE
	               ? of_sources[key - SIFT_KEY_DSO]
	               : headings[key];
}

static void put_name(struct sift_writer *w, const char *name, const char *otherwise)
{
	sift_put_printable(w, sift_text_of(name ? name : otherwise));
}

void sift_put_function(struct sift_writer *w, const struct sift_site_label *site)
{
	if (!site->nameless) {
		put_name(w, site->sym, "[unknown]");
		sift_put_string(w, site->inlined ? " (inlined)" : "");
	} else {
		sift_put_string(w, "0x");
		sift_put_hex(w, site->addr, 16, '0');
	}
}

static void put_task(struct sift_writer *w, int32_t id, const char *name)
{
	sift_put_signed(w, id, 7);
	sift_put_char(w, ':');
	put_name(w, name, ":");
	if (!name)
		sift_put_signed(w, id, 0);
}

static const char *level_of(const struct sift_site_label *site)
{
	switch (site->foreign_mode) {
	case SIFT_MISC_HYPERVISOR:
		return "[H] ";
	case SIFT_MISC_GUEST_KERNEL:
		return "[g] ";
	case SIFT_MISC_GUEST_USER:
		return "[u] ";
	default:
		return site->in_kernel ? "[k] " : "[.] ";
	}
}

static void put_cell(struct sift_writer *w, enum sift_key key, const struct sift_label *label)
{
	const struct sift_site_label *site = key >= SIFT_KEY_DSO_TO ? &label->target : &label->site;

	switch (key) {
	case SIFT_KEY_COMM:
		put_name(w, label->comm, "");
		break;
	case SIFT_KEY_THREAD:
		put_task(w, label->tid, label->thread_name);
		break;
	case SIFT_KEY_PROCESS:
		put_task(w, label->pid, label->process_name);
		break;
	case SIFT_KEY_CPU:
		sift_putf(w, label->cpu < 0 ? "-" : "%03d", label->cpu);
		break;
	case SIFT_KEY_CGROUP:
		put_name(w, label->cgroup, "N/A");
		break;
	case SIFT_KEY_DSO:
	case SIFT_KEY_DSO_TO:
		put_name(w, site->dso, "[unknown]");
		break;
	case SIFT_KEY_SYM:
	case SIFT_KEY_SYM_TO:
		sift_put_string(w, level_of(site));
		sift_put_function(w, site);
		break;
	case SIFT_KEY_MISPREDICT:
		sift_put_string(w, label->mispredicted < 0 ? "N/A" : label->mispredicted ? "Y" : "N");
		break;
	case SIFT_KEY_CYCLES:
		sift_putf(w, label->cycles < 0 ? "-" : "%d", label->cycles);
		break;
	default:
		put_name(w, site->srcline, "");
	}
}

/* Leaves the cell in the scratch writer, and returns its width. */
static size_t measure(struct sift_key_columns *columns, size_t column, const struct sift_label *label)
{
	columns->scratch.len = 0;
	put_cell(&columns->scratch, columns->keys[column], label);
	return sift_ruler_measure(&columns->ruler, sift_writer_text(&columns->scratch));
}

void sift_key_columns_reset(struct sift_key_columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		columns->widths[i] = strlen(heading_of(columns, columns->keys[i]));
}

/* The last column needs no padding, and one C++ name would stretch its heading over many lines. */
void sift_key_columns_fit(struct sift_key_columns *columns, const struct sift_label *label)
{
	for (size_t i = 0; i + 1 < columns->count; i++)
		columns->widths[i] = sift_max(columns->widths[i], measure(columns, i, label));
}

void sift_key_columns_put_headings(const struct sift_key_columns *columns, struct sift_writer *w)
{
	for (size_t i = 0; i < columns->count; i++)
		sift_putf(w, "  %-*s", (int)columns->widths[i], heading_of(columns, columns->keys[i]));
	sift_put_char(w, '\n');
}

void sift_key_columns_put_dots(const struct sift_key_columns *columns, struct sift_writer *w)
{
	for (size_t i = 0; i < columns->count; i++) {
		sift_put_string(w, "  ");
		sift_put_repeat(w, '.', columns->widths[i]);
	}
	sift_put_char(w, '\n');
}

void sift_key_columns_put(struct sift_key_columns *columns, struct sift_writer *w,
                          const struct sift_label *label)
{
	size_t owed = 0;

	for (size_t i = 0; i < columns->count; i++) {
		size_t width = measure(columns, i, label);

		sift_put_repeat(w, ' ', owed + 2);
		sift_put_text(w, sift_writer_text(&columns->scratch));
		owed = columns->widths[i] - sift_min(width, columns->widths[i]);
	}
	sift_put_char(w, '\n');
}

void sift_key_columns_free(struct sift_key_columns *columns)
{
	sift_writer_free(&columns->scratch);
	sift_ruler_free(&columns->ruler);
}
