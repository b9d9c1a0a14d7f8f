// Built twice: with READROOM_DOT, for processors that have dot products, and without, as for a Raspberry
// Pi 4.
#include <arm_neon.h>

#include "generic.hpp"

namespace readroom {
namespace {

struct Neon {
  using Floats = float32x4_t;
  using Ints = int32x4_t;
  using Quads = int8x16_t;
  static constexpr int kLanes = 4, kTilePixels = 4;
  static constexpr bool kSignedBytes = true;

  static Floats all(float value) { return vdupq_n_f32(value); }
  static Floats load(const float* from) { return vld1q_f32(from); }
  static Floats held(Floats x) { return x; }
  static void store(float* to, Floats x) { vst1q_f32(to, x); }
  static Floats add(Floats a, Floats b) { return vaddq_f32(a, b); }
  static Floats mul(Floats a, Floats b) { return vmulq_f32(a, b); }
  static Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
  static Floats max(Floats a, Floats b) { return vmaxq_f32(a, b); }
  static Floats min(Floats a, Floats b) { return vminq_f32(a, b); }
  static Floats leak(Floats x, Floats slope) { return vbslq_f32(vcltzq_f32(x), mul(x, slope), x); }
  static void store_bytes(std::uint8_t* to, Floats x) {
    const uint16x4_t halves = vqmovun_s32(vcvtnq_s32_f32(x));
    const uint8x8_t bytes = veor_u8(vqmovn_u16(vcombine_u16(halves, halves)), vdup_n_u8(128));
    __builtin_memcpy(to, &bytes, 4);
  }
  static void store_quads(std::uint8_t* to, Floats a, Floats b, Floats c) {
    const Ints quads = vcvtnq_s32_f32(a) | vcvtnq_s32_f32(b) << 8 | vcvtnq_s32_f32(c) << 16;
    vst1q_u8(to, veorq_u8(vreinterpretq_u8_s32(quads), vdupq_n_u8(128)));
  }
  static Ints load_ints(const std::int32_t* from) { return vld1q_s32(from); }
  static Quads load_weights(const std::int8_t* from) { return vld1q_s8(from); }
  static Quads repeat_quad(const std::uint8_t* from) {
    std::int32_t quad;
    __builtin_memcpy(&quad, from, 4);
    return vreinterpretq_s8_s32(vdupq_n_s32(quad));
  }
  static Ints dot(Ints sum, Quads x, Quads w) {
#ifdef READROOM_DOT
    return vdotq_s32(sum, x, w);
#else  // no weight is -128, so two products fit in 16 bits
    return vpadalq_s16(sum, vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(w)), vmull_high_s8(x, w)));
#endif
  }
  static Floats to_floats(Ints x) { return vcvtq_f32_s32(x); }
};

}  // namespace

#ifdef READROOM_DOT
const Kernels kNeonDotKernels = Generic<Neon>::named("NEON with dot products");
#else
const Kernels kNeonKernels = Generic<Neon>::named("NEON");
#endif

}  // namespace readroom
