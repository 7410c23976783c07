// dlib's krls behind a C interface. INPUTS is fixed at compile time, which is dlib's fastest form.
#include <dlib/svm/kernel.h>
#include <dlib/svm/krls.h>

using Sample = dlib::matrix<double, INPUTS, 1>;
using Kernel = dlib::radial_basis_kernel<Sample>;
using Filter = dlib::krls<Kernel>;

extern "C" {

Filter *fit(const double *x, const double *y, long rows, double bandwidth, double threshold) {
    auto *filter = new Filter(Kernel(0.5 / (bandwidth * bandwidth)), threshold);
    for (long i = 0; i < rows; i++) filter->train(Sample(dlib::mat(x + i * INPUTS, INPUTS)), y[i]);
    return filter;
}

void predict(const Filter *filter, const double *x, long rows, double *out) {
    for (long i = 0; i < rows; i++) out[i] = (*filter)(Sample(dlib::mat(x + i * INPUTS, INPUTS)));
}

long centers(const Filter *filter) { return filter->dictionary_size(); }

void release(Filter *filter) { delete filter; }
}
