#pragma once

#include <cstddef>
#include <cstdint>

namespace readroom {

// BGR pixels, at least 2 x 2.
struct Picture {
  const std::uint8_t* pixels;
  int height, width;
  int row_bytes;
};

// A turned square of a picture: its centre and side in pixels, and radians clockwise.
struct Region {
  double x, y, size, angle;
};

struct CropStyle {
  float low = 0;              // what black becomes; white becomes 1
  bool black_beyond = false;  // beyond the picture's edge; otherwise the edge is repeated
  bool mirrored = false;
  bool averaged = false;  // four samples a pixel, against aliasing and noise
};

enum class Instructions { kBest, kUpToAvx2, kPlain };
constexpr int kMaxCropSide = 256;

// Cuts, turns, scales and normalizes in one pass, into planes of red, green and blue, each side x side.
void crop(const Picture& picture, const Region& region, int side, const CropStyle& style, float* planes,
          Instructions instructions = Instructions::kBest);

// From a crop's pixels to the picture's, in place. A third column, depth, is scaled alike.
void place(const Region& region, int side, float* points, std::size_t count, std::size_t columns);

}  // namespace readroom
