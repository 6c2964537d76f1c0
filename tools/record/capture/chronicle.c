#include "tools/record/capture/chronicle.h"

/* A survey costs far more than to keep records of the same size. */
#define LOG_PER_SURVEY 8
/* An era is to outlast the stretch that a dump covers, unless memory forbids. */
#define LEAST_AGE_NS (20 * SIFT_SECOND)
#define USUAL_LOG (1 * SIFT_MIB)
#define MOST_LOG (16 * SIFT_MIB)

static void append(struct sift_chronicle *chronicle, sift_record_list *list, struct sift_bytes records)
{
	if (!sift_vec_append(list, records.at, records.len))
		chronicle->no_memory = true;
}

static void free_era(struct sift_era *era)
{
	sift_vec_free(&era->survey);
	sift_vec_free(&era->log);
}

void sift_chronicle_begin_era(struct sift_chronicle *chronicle, uint64_t now_ns)
{
	free_era(&chronicle->earlier);
	chronicle->earlier = chronicle->current;
	chronicle->current = (struct sift_era){ .begun_ns = now_ns };
	chronicle->has_lost = false;
}

void sift_chronicle_add_survey(struct sift_chronicle *chronicle, struct sift_bytes records)
{
	append(chronicle, &chronicle->current.survey, records);
}

void sift_chronicle_add(struct sift_chronicle *chronicle, struct sift_bytes records)
{
	append(chronicle, &chronicle->current.log, records);
}

/* As a LOST record, it would make a gap among the samples of a dump, none of which are missing. */
static void enter_loss(struct sift_chronicle *chronicle, struct sift_bytes lost)
{
	const size_t count_at = SIFT_RECORD_HEADER_SIZE + sizeof(uint64_t);
	const struct {
		uint32_t type;
		uint16_t misc, size;
	} header = { SIFT_RECORD_LOST_SAMPLES, 0, lost.len - sizeof(uint64_t) };
	const size_t before = chronicle->current.log.len;

	sift_chronicle_add(chronicle, (struct sift_bytes){ (const uint8_t *)&header, sizeof header });
	sift_chronicle_add(chronicle, (struct sift_bytes){ lost.at + count_at, lost.len - count_at });
	if (chronicle->no_memory)
		chronicle->current.log.len = before;
	chronicle->has_lost = true;
}

void sift_chronicle_enter(struct sift_chronicle *chronicle, struct sift_bytes record)
{
	switch (sift_record_type(record.at)) {
	case SIFT_RECORD_LOST:
		enter_loss(chronicle, record);
		break;
	case SIFT_RECORD_FORK:
	case SIFT_RECORD_COMM:
	case SIFT_RECORD_EXIT:
	case SIFT_RECORD_MMAP2:
	case SIFT_RECORD_CGROUP:
	case SIFT_RECORD_KSYMBOL:
		sift_chronicle_add(chronicle, record);
		break;
	}
}

static bool is_longer_than(const struct sift_era *era, size_t size)
{
	return era->log.len > sift_max(LOG_PER_SURVEY * era->survey.len, size);
}

bool sift_chronicle_is_long(const struct sift_chronicle *chronicle, uint64_t age_ns)
{
	if (age_ns < LEAST_AGE_NS)
		return is_longer_than(&chronicle->current, MOST_LOG);
	return chronicle->has_lost || is_longer_than(&chronicle->current, USUAL_LOG);
}

bool sift_chronicle_is_overlong(const struct sift_chronicle *chronicle)
{
	return chronicle->current.log.len >
	       2 * sift_max(LOG_PER_SURVEY * chronicle->current.survey.len, MOST_LOG);
}

uint64_t sift_chronicle_reach(const struct sift_chronicle *chronicle)
{
	return chronicle->earlier.surveyed_ns ? chronicle->earlier.surveyed_ns
	                                      : chronicle->current.surveyed_ns;
}

const struct sift_era *sift_chronicle_era_at(const struct sift_chronicle *chronicle, uint64_t ns)
{
	return chronicle->earlier.surveyed_ns && ns < chronicle->current.surveyed_ns ? &chronicle->earlier
	                                                                             : &chronicle->current;
}

bool sift_chronicle_list(const struct sift_chronicle *chronicle, uint64_t from_ns, uint64_t to_ns,
                         sift_agenda *agenda)
{
	const struct sift_era *const eras[] = { &chronicle->earlier, &chronicle->current };

	for (size_t i = 0; i < SIFT_COUNT(eras); i++) {
		for (size_t at = 0; at < eras[i]->log.len; at += sift_record_at(eras[i]->log.at + at).len) {
			const uint8_t *record = eras[i]->log.at + at;
			uint64_t time = sift_record_time(record, chronicle->sample_type);

			if (time >= from_ns && time < to_ns && !sift_agenda_add(agenda, record, time))
				return false;
		}
	}
	return true;
}

void sift_chronicle_free(struct sift_chronicle *chronicle)
{
	free_era(&chronicle->earlier);
	free_era(&chronicle->current);
}
