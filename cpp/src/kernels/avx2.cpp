// Built twice: with READROOM_DOT, for processors that have VNNI without AVX-512, and without.
#include <immintrin.h>

#include "generic.hpp"

namespace readroom {
namespace {

struct Avx2 {
  using Floats = __m256;
  using Ints = __v8si;
  using Quads = __m256i;
  static constexpr int kLanes = 8, kTilePixels = 4;
  static constexpr bool kSignedBytes = false;

  static Floats all(float value) { return _mm256_set1_ps(value); }
  static Floats load(const float* from) { return _mm256_loadu_ps(from); }
  static Floats held(Floats x) { return x; }
  static void store(float* to, Floats x) { _mm256_storeu_ps(to, x); }
  static Floats add(Floats a, Floats b) { return _mm256_add_ps(a, b); }
  static Floats mul(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
  static Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
  static Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
  static Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
  static Floats leak(Floats x, Floats slope) { return _mm256_blendv_ps(x, mul(x, slope), x); }
  static void store_bytes(std::uint8_t* to, Floats x) {
    const __m256i whole = _mm256_cvtps_epi32(x);
    const __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
    _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_packus_epi16(halves, halves));
  }
  static void store_quads(std::uint8_t* to, Floats a, Floats b, Floats c) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_cvtps_epi32(a) |
                                                            _mm256_slli_epi32(_mm256_cvtps_epi32(b), 8) |
                                                            _mm256_slli_epi32(_mm256_cvtps_epi32(c), 16));
  }
  static __m256i load_bits(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
  static __m256i repeat_bits(const void* from) {
    int quad;
    __builtin_memcpy(&quad, from, 4);
    return _mm256_set1_epi32(quad);
  }
  static Ints load_ints(const std::int32_t* from) { return Ints(load_bits(from)); }
  static Floats to_floats(Ints x) { return _mm256_cvtepi32_ps(__m256i(x)); }

  static Quads load_weights(const std::int8_t* from) { return load_bits(from); }
  static Quads repeat_quad(const std::uint8_t* from) { return repeat_bits(from); }
  static Ints dot(Ints sum, Quads x, Quads w) {
#ifdef READROOM_DOT
    return Ints(_mm256_dpbusd_epi32(__m256i(sum), x, w));
#else  // no two weights add up to more than kLargestPair, so their products do not saturate 16 bits
    return sum + Ints(_mm256_madd_epi16(_mm256_maddubs_epi16(x, w), _mm256_set1_epi16(1)));
#endif
  }
};

}  // namespace

#ifdef READROOM_DOT
const Kernels kAvxVnniKernels = Generic<Avx2>::named("AVX-VNNI");
#else
const Kernels kAvx2Kernels = Generic<Avx2>::named("AVX2");
#endif

}  // namespace readroom
