#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace readroom {

using Point = std::array<double, 3>;
using Group = std::vector<std::size_t>;

// Rows of x, y and z, and perhaps more.
struct Points {
  const float* values;
  std::size_t count, columns;

  Point operator[](std::size_t row) const {
    const float* at = values + row * columns;
    return {at[0], at[1], at[2]};
  }
};

Point mean_of(const Points& points, const Group& group);

// The standard deviations of x and of y, added.
double spread_of(const Points& points);

// The centre, in the picture, and the sides of the smallest box around the points that is turned by `angle`.
struct Bounds {
  double x, y, width, height;
};
Bounds bounds_of(const Points& points, double angle);

// Degrees from facing the camera: yaw to the picture's right, pitch up, roll clockwise.
struct HeadPose {
  double yaw, pitch, roll;
};

// The head's own axes run from `left` to `right` and from `top` to `bottom`. Writes the points in those axes,
// from `origin` and in units of `unit`, to `shape`.
struct HeadFrame {
  Point left, right, top, bottom, origin;
  double unit;
};
HeadPose frontalize(const Points& points, const HeadFrame& frame, float* shape);

}  // namespace readroom
