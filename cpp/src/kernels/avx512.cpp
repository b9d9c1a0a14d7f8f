// GCC 12 takes the undefined vectors in its own headers for mistakes.
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include "generic.hpp"

namespace readroom {
namespace {

struct Avx512 {
  using Floats = __m512;
  using Ints = __v16si;  // as __m512i, GCC copies each sum before it adds to it
  using Quads = __m512i;
  static constexpr int kLanes = 16, kTilePixels = 8;
  static constexpr bool kSignedBytes = false;

  static Floats all(float value) { return _mm512_set1_ps(value); }
  static Floats load(const float* from) { return _mm512_loadu_ps(from); }
  static Floats held(Floats x) {  // in a register, and not loaded again for each use
    asm("" : "+v"(x));
    return x;
  }
  static void store(float* to, Floats x) { _mm512_storeu_ps(to, x); }
  static Floats add(Floats a, Floats b) { return _mm512_add_ps(a, b); }
  static Floats mul(Floats a, Floats b) { return _mm512_mul_ps(a, b); }
  static Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
  static Floats max(Floats a, Floats b) { return _mm512_max_ps(a, b); }
  static Floats min(Floats a, Floats b) { return _mm512_min_ps(a, b); }
  static Floats leak(Floats x, Floats slope) {
    return _mm512_mask_mul_ps(x, _mm512_cmp_ps_mask(x, all(0), _CMP_LT_OQ), x, slope);
  }
  static void store_bytes(std::uint8_t* to, Floats x) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                     _mm512_cvtusepi32_epi8(_mm512_cvtps_epi32(max(x, all(0)))));
  }
  static void store_quads(std::uint8_t* to, Floats a, Floats b, Floats c) {
    _mm512_storeu_si512(to, _mm512_cvtps_epi32(a) | _mm512_slli_epi32(_mm512_cvtps_epi32(b), 8) |
                                _mm512_slli_epi32(_mm512_cvtps_epi32(c), 16));
  }
  static Ints load_ints(const std::int32_t* from) { return Ints(_mm512_loadu_si512(from)); }
  static Quads load_weights(const std::int8_t* from) { return _mm512_loadu_si512(from); }
  static Quads repeat_quad(const std::uint8_t* from) { return _mm512_broadcastd_epi32(_mm_loadu_si32(from)); }
  static Ints dot(Ints sum, Quads x, Quads w) { return Ints(_mm512_dpbusd_epi32(__m512i(sum), x, w)); }
  static Floats to_floats(Ints x) { return _mm512_cvtepi32_ps(__m512i(x)); }
};

}  // namespace

const Kernels kAvx512Kernels = Generic<Avx512>::named("AVX-512 VNNI");

}  // namespace readroom
