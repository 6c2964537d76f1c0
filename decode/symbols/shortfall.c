/* Keeps count of the samples that could not be named, and says why. */
#include "decode/symbols/state.h"

void sift_resolver_count_sample(struct sift_resolver *resolver, const struct sift_location *location)
{
	struct sift_binary *binary = sift_binary_of(location->dso);

	resolver->samples++;
	if (!binary) {
		resolver->kernel_sampled |= location->offset >> 63;
		return;
	}
	binary->samples++;
	binary->unnamed_samples += !location->symbol;
}

bool sift_resolver_kernel_hidden(const struct sift_resolver *resolver)
{
	const struct sift_kernel *kernel = &resolver->kernel;

	return !kernel->anchor && (resolver->kernel_sampled || (kernel->binary && kernel->binary->samples));
}
