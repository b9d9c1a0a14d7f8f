// Finds which kernels this processor can run. CMake says which were built.
#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "kernels.hpp"

#ifdef READROOM_AVX_VNNI
#include <cpuid.h>
#endif
#if defined(READROOM_NEON_DOT) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace readroom {

namespace {

std::vector<const Kernels*> usable() {
  std::vector<const Kernels*> found;
#ifdef READROOM_AVX512
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512vl"))
    found.push_back(&kAvx512Kernels);
#endif
#ifdef READROOM_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
#ifdef READROOM_AVX_VNNI
    unsigned a, b, c, d;
    if (__get_cpuid_count(7, 1, &a, &b, &c, &d) && (a >> 4 & 1)) found.push_back(&kAvxVnniKernels);
#endif
    found.push_back(&kAvx2Kernels);
  }
#endif
#if defined(READROOM_NEON_DOT) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) found.push_back(&kNeonDotKernels);
#elif defined(READROOM_NEON_DOT) && defined(__APPLE__)
  found.push_back(&kNeonDotKernels);
#endif
#ifdef READROOM_NEON
  found.push_back(&kNeonKernels);
#endif
  found.push_back(&kPlainKernels);
  return found;
}

double best_rate(bool in_int8) {
  const Kernels& kernels = *usable()[0];
  double best = 0;
  for (int round = 0; round < 200; ++round) {
    const auto start = std::chrono::steady_clock::now();
    const double count = kernels.spin(in_int8, 20000);
    best = std::max(best,
                    count / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

}  // namespace

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  for (const Kernels* each : usable()) names.emplace_back(each->name);
  return names;
}

const Kernels& kernels_named(const std::string& name) {
  for (const Kernels* each : usable()) {
    if (name == each->name) return *each;
  }
  throw std::invalid_argument("this processor can't run the kernels " + name);
}

std::pair<double, double> peak_rates() { return {best_rate(false), best_rate(true)}; }

}  // namespace readroom
