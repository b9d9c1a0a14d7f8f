#include "readroom/colours.hpp"

#include <algorithm>
#include <cmath>

namespace readroom {

namespace {

constexpr int kSamplesASide = 16;
constexpr float kNoiseLevel = 12;  // added to each channel, so that a dark pixel's noise is no colour
constexpr float kHueRange = 0.6f;  // the natural log of the ratio of channels that falls in the outermost bin

// The lower of the two bins that share a value, and the upper one's share.
struct Shared {
  int bin;
  float upper;

  float weight(int step) const { return step ? upper : 1 - upper; }
};

Shared share(float from_0_to_1, int bins) {
  const float place = std::clamp(from_0_to_1, 0.0f, 1.0f) * static_cast<float>(bins - 1);
  const int bin = std::min(static_cast<int>(place), bins - 2);
  return {bin, place - static_cast<float>(bin)};
}

// Bins are narrowest around grey, near which most clothes are.
Shared share_hue(float log_ratio) {
  const float scaled = log_ratio / kHueRange;
  return share(0.5f + 0.5f * scaled * 1.6f / (0.6f + std::abs(scaled)), kHueBins);
}

void add_pixel(const std::uint8_t* bgr, float weight, Colours& counts) {
  const float blue = bgr[0] + kNoiseLevel, green = bgr[1] + kNoiseLevel, red = bgr[2] + kNoiseLevel;
  const float level = (blue + green + red) / 3;
  const Shared light = share(std::log(level / kNoiseLevel) / std::log(1 + 255 / kNoiseLevel), kLightBins);
  const Shared redness = share_hue(std::log(red / green));
  const Shared blueness = share_hue(std::log(2 * blue / (red + green)));
  for (int corner = 0; corner < 8; ++corner) {
    const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
    counts[((light.bin + i) * kHueBins + redness.bin + j) * kHueBins + blueness.bin + k] +=
        weight * light.weight(i) * redness.weight(j) * blueness.weight(k);
  }
}

}  // namespace

Colours colours_in(const Picture& picture, const Rect& rect) {
  Colours counts{};
  float total = 0;
  for (int row = 0; row < kSamplesASide; ++row) {
    for (int column = 0; column < kSamplesASide; ++column) {
      const double across = (column + 0.5) / kSamplesASide, down = (row + 0.5) / kSamplesASide;
      const double x = rect.x0 + across * rect.width(), y = rect.y0 + down * rect.height();
      const auto weight = static_cast<float>(across * (1 - across));
      total += weight;
      if (x >= 0 && y >= 0 && x < picture.width && y < picture.height) {
        add_pixel(picture.pixels + static_cast<int>(y) * picture.row_bytes + 3 * static_cast<int>(x), weight,
                  counts);
      }
    }
  }
  for (float& count : counts) count = std::sqrt(count / total);
  return counts;
}

}  // namespace readroom
