#include "decode/profile/noise.h"

#include <math.h>

#define MOST_STEPS 64
/* Beyond this, t is as good as normal. */
#define MOST_DEGREES 1000

/* The log of the likelihood of the counts, at their own share. */
static double best_fit(double part, double all)
{
	double rest = all - part;

	return (part > 0 ? part * log(part / all) : 0) + (rest > 0 ? rest * log(rest / all) : 0);
}

/* The least share whose likelihood is @risk times the best. In log odds that is convex, so Newton's method
 * finds it. */
static double least_share(double part, double all, double risk)
{
	double rest = all - part, goal = best_fit(part, all) + log(risk), odds, step = 1;

	if (part <= 0 || rest <= 0)
		return part <= 0 ? 0 : pow(risk, 1 / all);
	odds = log(part / rest) - sqrt(-2 * log(risk) * all / (part * rest));
	for (int i = 0; i < MOST_STEPS && fabs(step) > 1e-9; i++) {
		step = (part * odds - all * log1p(exp(odds)) - goal) / (part - all / (1 + exp(-odds)));
		odds -= step;
	}
	return 1 / (1 + exp(-odds));
}

struct sift_interval sift_share_interval(double part, double all, double risk)
{
	return (struct sift_interval){ least_share(part, all, risk), 1 - least_share(all - part, all, risk) };
}

/* The chance that |t| is below sqrt(@degrees) tan(@angle): Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double student_within(double angle, unsigned degrees)
{
	double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;

	for (unsigned power = degrees % 2; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double sift_student_quantile(double risk, unsigned degrees)
{
	double low = 0, high = M_PI_2;

	degrees = sift_min(degrees, MOST_DEGREES);
	for (int i = 0; i < MOST_STEPS; i++) {
		double middle = (low + high) / 2;

		if (student_within(middle, degrees) < 1 - 2 * risk)
			low = middle;
		else
			high = middle;
	}
	return sqrt(degrees) * tan(low);
}

double sift_change_evidence(double part, double all, double other_part, double other_all)
{
	return best_fit(part, all) + best_fit(other_part, other_all) -
	       best_fit(part + other_part, all + other_all);
}
