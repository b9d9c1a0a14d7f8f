#pragma once

#include <array>

#include "readroom/crop.hpp"
#include "readroom/tracking.hpp"

namespace readroom {

constexpr int kLightBins = 6;
constexpr int kHueBins = 7;  // along each of the two axes of colour
using Colours = std::array<float, kLightBins * kHueBins * kHueBins>;

// Returns the square roots of a colour histogram of a rectangle, so that the dot product of two is their
// Bhattacharyya coefficient. The middle columns count most, since background shows at the sides. Each pixel
// is shared between neighbouring bins, so a small change of light is a small change of the histogram.
//
// Its squares add up to the share of the rectangle that is in the picture.
Colours colours_in(const Picture& picture, const Rect& rect);

}  // namespace readroom
