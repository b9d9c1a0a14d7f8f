#pragma once

#include <cstdint>
#include <string>

#include "readroom/network.hpp"

namespace readroom {

constexpr int kBlock = 16;       // channels are padded to a multiple of this
constexpr int kMaxKernel = 5;    // of a depthwise layer
constexpr int kImageBorder = 2;  // pixels of zeros around the image

// Says what is done to a run of pixels once they are summed, and where they go.
struct Target {
  float* floats;
  std::uint8_t* bytes;
  const float* residual;
  int pixels, lanes, residual_lanes;
  Activation activation;
  const float *bias, *slopes, *gains, *offsets;
};

// Describes one run of a convolution. Weights are in blocks of output channels: for each tap, kBlock floats,
// or kBlock times four integers.
struct Convolution {
  const std::uint8_t* input;
  int step;         // bytes from one pixel's input to the next one's
  const int* taps;  // bytes from there to each float, or to each four integers
  int tap_count;
  const void* weights;
  const std::int32_t* starts;
  const float* scales;
};

// Describes one row of a depthwise convolution.
struct Depthwise {
  const float* rows[kMaxKernel];  // null beyond the edge
  int kernel, stride, left, input_width;
  const float* weights;  // in blocks of channels
};

// Holds the functions for one kind of vector instruction.
struct Kernels {
  const char* name;
  bool signed_bytes;  // activations are stored less 128
  void (*convolve_floats)(const Convolution&, const Target&);
  void (*convolve_bytes)(const Convolution&, const Target&);
  void (*depthwise)(const Depthwise&, const Target&);
  void (*max_pool)(const float* upper, const float* lower, const Target&);
  void (*resize)(const float* nearer, const float* further, const Target&);
  void (*copy)(const float* input, const Target&);
  // Writes one row of three planes as four bytes a pixel.
  void (*interleave)(const float* red, int plane, const Target&);
  // Does nothing but multiply and add, and says how often.
  double (*spin)(bool in_int8, int rounds);
};

extern const Kernels kPlainKernels, kAvx2Kernels, kAvxVnniKernels, kAvx512Kernels, kNeonKernels,
    kNeonDotKernels;

const Kernels& kernels_named(const std::string& name);

}  // namespace readroom
