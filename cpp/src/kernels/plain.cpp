// For any processor. It has no fused multiply-add, so its last bits differ from the others'.
#include <cmath>
#include <cstring>

#define READROOM_COMPACT 1
#include "generic.hpp"

namespace readroom {
namespace {

#define READROOM_LANES(Type, value)                        \
  Type result;                                             \
  for (int i = 0; i < kLanes; ++i) result.at[i] = (value); \
  return result

struct Plain {
  static constexpr int kLanes = 16, kTilePixels = 4;
  static constexpr bool kSignedBytes = false;
  struct Floats {
    float at[kLanes];
  };
  struct Ints {
    std::int32_t at[kLanes];
  };
  using Quads = const std::int8_t*;

  static Floats all(float value) { READROOM_LANES(Floats, value); }
  static Floats load(const float* from) { READROOM_LANES(Floats, from[i]); }
  static Floats held(Floats x) { return x; }
  static void store(float* to, Floats x) { std::memcpy(to, x.at, sizeof x); }
  static Floats add(Floats a, Floats b) { READROOM_LANES(Floats, a.at[i] + b.at[i]); }
  static Floats mul(Floats a, Floats b) { READROOM_LANES(Floats, a.at[i] * b.at[i]); }
  static Floats fma(Floats a, Floats b, Floats c) { READROOM_LANES(Floats, a.at[i] * b.at[i] + c.at[i]); }
  static Floats max(Floats a, Floats b) { READROOM_LANES(Floats, a.at[i] > b.at[i] ? a.at[i] : b.at[i]); }
  static Floats min(Floats a, Floats b) { READROOM_LANES(Floats, a.at[i] < b.at[i] ? a.at[i] : b.at[i]); }
  static Floats leak(Floats x, Floats slope) { return fma(min(x, all(0)), slope, max(x, all(0))); }
  static void store_bytes(std::uint8_t* to, Floats x, int step = 1) {
    x = min(max(x, all(0)), all(255));
    for (int i = 0; i < kLanes; ++i) to[i * step] = static_cast<std::uint8_t>(std::lrint(x.at[i]));
  }
  static void store_quads(std::uint8_t* to, Floats a, Floats b, Floats c) {
    store_bytes(to, a, 4), store_bytes(to + 1, b, 4), store_bytes(to + 2, c, 4);
  }
  static Ints load_ints(const std::int32_t* from) { READROOM_LANES(Ints, from[i]); }
  static Quads load_weights(const std::int8_t* from) { return from; }
  static const std::uint8_t* repeat_quad(const std::uint8_t* from) { return from; }
  static Ints dot(Ints sum, const std::uint8_t* x, Quads w) {
    READROOM_LANES(
        Ints, sum.at[i] + x[0] * w[4 * i] + x[1] * w[4 * i + 1] + x[2] * w[4 * i + 2] + x[3] * w[4 * i + 3]);
  }
  static Floats to_floats(Ints x) { READROOM_LANES(Floats, static_cast<float>(x.at[i])); }
};

}  // namespace

const Kernels kPlainKernels = Generic<Plain>::named("plain");

}  // namespace readroom
