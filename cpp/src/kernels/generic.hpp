#pragma once

// Holds the kernels, written once over a vector type `V`. Each file that includes this is built for its own
// instructions, so nothing here may be shared with another file: no standard function is called.

#include "kernels.hpp"

#if defined(__GNUC__) && !defined(READROOM_COMPACT)
#define READROOM_INLINE __attribute__((always_inline)) inline
#define READROOM_UNROLL _Pragma("GCC unroll 24")
#else
#define READROOM_INLINE inline
#define READROOM_UNROLL
#endif
#define READROOM_EACH(index, count) READROOM_UNROLL for (int index = 0; index < (count); ++index)

namespace readroom {
namespace {

template <typename V>
struct Generic {
  using F = typename V::Floats;
  using I = typename V::Ints;
  static constexpr int kLanes = V::kLanes;

  // Adds the residual, applies the activation and stores the result, for one vector of channels in each of
  // `Count` pixels.
  template <int Count>
  static READROOM_INLINE void finish(F (&sums)[Count], const Target& to, int pixel, int channel,
                                     int count = Count) {
    const F zero = V::all(0);
    const std::ptrdiff_t lanes = to.lanes, at = pixel * lanes + channel;
    if (channel < to.residual_lanes) {
      const std::ptrdiff_t step = to.residual_lanes;
      const float* residual = to.residual + pixel * step + channel;
      READROOM_EACH(i, Count) if (i < count) sums[i] = V::add(sums[i], V::load(residual + i * step));
    }
    if (to.activation == Activation::kPrelu) {
      const F slope = V::load(to.slopes + channel);
      READROOM_EACH(i, Count) sums[i] = V::leak(sums[i], slope);
    } else if (to.activation != Activation::kNone) {
      READROOM_EACH(i, Count) sums[i] = V::max(sums[i], zero);
      if (to.activation == Activation::kRelu6) READROOM_EACH(i, Count) sums[i] = V::min(sums[i], V::all(6));
    }
    if (float* floats = to.floats) {
      READROOM_EACH(i, Count) if (i < count) V::store(floats + at + i * lanes, sums[i]);
    }
    if (std::uint8_t* bytes = to.bytes) {
      if (to.gains) {
        const F gain = V::load(to.gains + channel), offset = V::load(to.offsets + channel);
        READROOM_EACH(i, Count) sums[i] = V::fma(sums[i], gain, offset);
      }
      READROOM_EACH(i, Count) if (i < count) V::store_bytes(bytes + at + i * lanes, sums[i]);
    }
  }

  template <bool InInt8, int Pixels, int Vectors>
  static READROOM_INLINE void convolve_tile(const Convolution& layer, const Target& to, int pixel,
                                            int channel) {
    const std::ptrdiff_t step = layer.step, block = layer.tap_count * 4 * kBlock;
    const std::ptrdiff_t next = kLanes == kBlock ? block : 4 * kLanes;
    const auto* weights = static_cast<const std::int8_t*>(layer.weights) + channel / kBlock * block;
    const std::uint8_t* input = layer.input + pixel * step;
    const int *tap = layer.taps, *end = tap + layer.tap_count;
    F sums[Vectors][Pixels];
    if constexpr (InInt8) {
      I totals[Vectors][Pixels];
      READROOM_EACH(v, Vectors) {
        READROOM_EACH(i, Pixels) totals[v][i] = V::load_ints(layer.starts + channel + v * kLanes);
      }
      do {
        typename V::Quads w[Vectors];
        READROOM_EACH(v, Vectors) w[v] = V::load_weights(weights + v * next);
        const std::uint8_t* at = input + *tap;
        READROOM_EACH(i, Pixels) {
          const auto x = V::repeat_quad(at + i * step);
          READROOM_EACH(v, Vectors) totals[v][i] = V::dot(totals[v][i], x, w[v]);
        }
        weights += 4 * kBlock;
      } while (++tap != end);
      READROOM_EACH(v, Vectors) {
        const F scale = V::load(layer.scales + channel + v * kLanes);
        const F bias = V::load(to.bias + channel + v * kLanes);
        READROOM_EACH(i, Pixels) sums[v][i] = V::fma(V::to_floats(totals[v][i]), scale, bias);
        finish(sums[v], to, pixel, channel + v * kLanes);
      }
    } else {
      READROOM_EACH(v, Vectors) READROOM_EACH(i, Pixels) sums[v][i] = V::load(to.bias + channel + v * kLanes);
      do {
        F w[Vectors];
        READROOM_EACH(v, Vectors) w[v] = V::load(reinterpret_cast<const float*>(weights + v * next));
        const std::uint8_t* at = input + *tap;
        READROOM_EACH(i, Pixels) {
          const F x = V::all(*reinterpret_cast<const float*>(at + i * step));
          READROOM_EACH(v, Vectors) sums[v][i] = V::fma(x, w[v], sums[v][i]);
        }
        weights += 4 * kBlock;
      } while (++tap != end);
      READROOM_EACH(v, Vectors) finish(sums[v], to, pixel, channel + v * kLanes);
    }
  }

  template <bool InInt8, int Vectors>
  static void convolve_channels(const Convolution layer, const Target to, int channel) {
    int pixel = 0;
    if constexpr (V::kTilePixels > 4) {
      for (; pixel + V::kTilePixels <= to.pixels; pixel += V::kTilePixels) {
        convolve_tile<InInt8, V::kTilePixels, Vectors>(layer, to, pixel, channel);
      }
    }
    for (; pixel + 4 <= to.pixels; pixel += 4) convolve_tile<InInt8, 4, Vectors>(layer, to, pixel, channel);
    for (; pixel < to.pixels; ++pixel) convolve_tile<InInt8, 1, Vectors>(layer, to, pixel, channel);
  }

  template <bool InInt8>
  static void convolve(const Convolution& layer, const Target& to) {
    int channel = 0;
    if constexpr (kLanes == kBlock) {
      for (int left = to.lanes / kBlock; left > 1; left = (to.lanes - channel) / kBlock) {
        const bool two = left == 2 || left == 4;
        two ? convolve_channels<InInt8, 2>(layer, to, channel)
            : convolve_channels<InInt8, 3>(layer, to, channel);
        channel += (two ? 2 : 3) * kBlock;
      }
    }
    for (; channel < to.lanes; channel += kBlock)
      convolve_channels<InInt8, kBlock / kLanes>(layer, to, channel);
  }

  // Computes one row of a depthwise layer. Each input is loaded once for all the outputs of a tile that it
  // falls in. Tiles of more than four pixels divide the row, so only their outermost columns can be beyond
  // its edge.
  template <int Kernel, int Stride, int Pixels>
  static void depthwise_row(const Depthwise layer, const Target to) {
    constexpr int kSpan = (Pixels - 1) * Stride + Kernel;
    const std::ptrdiff_t lanes = to.lanes;
    for (int pixel = 0; pixel < to.pixels; pixel += Pixels) {
      const int first = pixel * Stride - layer.left, within = layer.input_width - first;
      for (int channel = 0; channel < to.lanes; channel += kLanes) {
        const float* weights =
            layer.weights + channel / kBlock * (Kernel * Kernel * kBlock) + channel % kBlock;
        F sums[Pixels];
        READROOM_EACH(i, Pixels) sums[i] = V::load(to.bias + channel);
        for (int y = 0; y < Kernel; ++y, weights += Kernel * kBlock) {
          const float* row = layer.rows[y];
          if (!row) continue;
          F w[Kernel];
          READROOM_EACH(x, Kernel) w[x] = V::load(weights + x * kBlock);
          std::ptrdiff_t at = first * lanes + channel - lanes;
          READROOM_EACH(column, kSpan) {
            at += lanes;
            if (column < Kernel / 2 && first + column < 0) continue;
            if ((Pixels <= 4 || column >= kSpan - Kernel / 2) && column >= within) continue;
            const F value = V::held(V::load(row + at));
            READROOM_EACH(x, Kernel) {
              const int from = column - x, i = from / Stride;
              if (from >= 0 && from % Stride == 0 && i < Pixels) sums[i] = V::fma(value, w[x], sums[i]);
            }
          }
        }
        finish(sums, to, pixel, channel, Pixels > 4 ? Pixels : to.pixels - pixel);
      }
    }
  }

  template <int Kernel, int Stride>
  static void depthwise_of(const Depthwise& layer, const Target& to) {
    if (to.pixels % 8 == 0) return depthwise_row<Kernel, Stride, 8>(layer, to);
    if (to.pixels % 7 == 0) return depthwise_row<Kernel, Stride, 7>(layer, to);
    if (to.pixels % 6 == 0) return depthwise_row<Kernel, Stride, 6>(layer, to);
    depthwise_row<Kernel, Stride, 4>(layer, to);
  }

  static void depthwise(const Depthwise& layer, const Target& to) {
    if (layer.kernel == 3)
      return layer.stride == 1 ? depthwise_of<3, 1>(layer, to) : depthwise_of<3, 2>(layer, to);
    layer.stride == 1 ? depthwise_of<5, 1>(layer, to) : depthwise_of<5, 2>(layer, to);
  }

  template <typename Value>
  static READROOM_INLINE void each_vector(const Target to, Value value) {
    for (int pixel = 0; pixel < to.pixels; ++pixel) {
      for (int channel = 0; channel < to.lanes; channel += kLanes) {
        F sums[] = {value(pixel, channel)};
        finish(sums, to, pixel, channel);
      }
    }
  }

  static void max_pool(const float* upper, const float* lower, const Target& to) {
    each_vector(to, [=, lanes = to.lanes](int pixel, int channel) {
      const int at = 2 * pixel * lanes + channel;
      return V::max(V::max(V::load(upper + at), V::load(upper + at + lanes)),
                    V::max(V::load(lower + at), V::load(lower + at + lanes)));
    });
  }

  static void resize(const float* nearer, const float* further, const Target& to) {
    const auto mix = [](F most, F least) {
      return V::fma(most, V::all(0.75f), V::mul(least, V::all(0.25f)));
    };
    each_vector(to, [=, lanes = to.lanes, last = to.pixels - 1](int pixel, int channel) {
      const int own = pixel / 2, other = pixel == 0 || pixel == last ? own : own + pixel % 2 * 2 - 1;
      const int a = own * lanes + channel, b = other * lanes + channel;
      return mix(mix(V::load(nearer + a), V::load(further + a)),
                 mix(V::load(nearer + b), V::load(further + b)));
    });
  }

  static void copy(const float* input, const Target& to) {
    each_vector(to, [=, lanes = to.lanes](int pixel, int channel) {
      return V::load(input + pixel * lanes + channel);
    });
  }

  static void interleave(const float* red, int plane, const Target& target) {
    const Target to = target;
    for (int next = 0; next < to.pixels; next += kLanes) {
      // Where vectors don't divide the row, the last one overlaps the one before it.
      const int pixel = next + kLanes <= to.pixels ? next : to.pixels - kLanes;
      F levels[3];
      READROOM_EACH(c, 3) {
        const F level = V::fma(V::load(red + c * plane + pixel), V::all(to.gains[c]), V::all(to.offsets[c]));
        levels[c] = V::min(V::max(level, V::all(0)), V::all(255));
      }
      V::store_quads(to.bytes + 4 * pixel, levels[0], levels[1], levels[2]);
    }
  }

  static double spin(bool in_int8, int rounds) {
    constexpr int kChains = V::kTilePixels > 4 ? 24 : 12;
    alignas(64) std::int32_t scratch[kBlock] = {rounds};
    auto x = V::repeat_quad(reinterpret_cast<const std::uint8_t*>(scratch));
    const auto w = V::load_weights(reinterpret_cast<const std::int8_t*>(scratch));
    const F half = V::all(0.5f);
    F sums[kChains], total = half;
    if (in_int8) {
      I totals[kChains];
      READROOM_EACH(i, kChains) scratch[1] = i, totals[i] = V::load_ints(scratch);
      for (int round = 0; round < rounds; ++round) {
        READROOM_EACH(i, kChains) {
          if constexpr (sizeof x == sizeof(I))
            x = decltype(x)(totals[i]);  // or the product is made only once
          totals[i] = V::dot(totals[i], x, w);
        }
      }
      READROOM_EACH(i, kChains) sums[i] = V::to_floats(totals[i]);
    } else {
      READROOM_EACH(i, kChains) sums[i] = V::all(static_cast<float>(i + rounds));
      for (int round = 0; round < rounds; ++round)
        READROOM_EACH(i, kChains) sums[i] = V::fma(half, half, sums[i]);
    }
    READROOM_EACH(i, kChains) total = V::add(total, sums[i]);
    float kept[kLanes];
    V::store(kept, total);
    for (float each : kept) [[maybe_unused]]
      volatile float used = each;
    return (in_int8 ? 4.0 : 1.0) * kLanes * kChains * rounds;
  }

  static constexpr Kernels named(const char* name) {
    return {
        name, V::kSignedBytes, convolve<false>, convolve<true>, depthwise, max_pool, resize, copy, interleave,
        spin};
  }
};

}  // namespace
}  // namespace readroom
