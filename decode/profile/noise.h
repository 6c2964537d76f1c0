/* How far figures from samples can be from the truth. */
#pragma once

#include "reader/base/util.h"

struct sift_interval {
	double low, high;
};

/*
 * The share that @part of @all samples stand for. Each end is wrong with a chance of at most @risk. That is
 * Chernoff's bound, which unlike the normal approximation holds for the smallest counts too.
 */
struct sift_interval sift_share_interval(double part, double all, double risk);

/* What Student's t exceeds with a chance of @risk. */
double sift_student_quantile(double risk, unsigned degrees);

/* The log of how much likelier the counts are if the two shares differ than if they are the same. */
double sift_change_evidence(double part, double all, double other_part, double other_all);
