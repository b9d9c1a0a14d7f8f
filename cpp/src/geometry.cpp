#include "readroom/geometry.hpp"

#include <algorithm>
#include <cmath>

#include "readroom/dsp.hpp"

namespace readroom {

namespace {

double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Point less(const Point& a, const Point& b, double times = 1) {
  return {a[0] - times * b[0], a[1] - times * b[1], a[2] - times * b[2]};
}

Point unit(const Point& a) {
  const double length = std::max(std::sqrt(dot(a, a)), 1e-9);
  return {a[0] / length, a[1] / length, a[2] / length};
}

double degrees(double y, double x) { return std::atan2(y, x) * 180 / kPi; }

}  // namespace

Point mean_of(const Points& points, const Group& group) {
  Point mean{};
  for (std::size_t row : group) mean = less(mean, points[row], -1.0 / static_cast<double>(group.size()));
  return mean;
}

double spread_of(const Points& points) {
  double spread = 0;
  for (int axis = 0; axis < 2; ++axis) {
    double mean = 0, squares = 0;
    for (std::size_t row = 0; row < points.count; ++row) mean += points[row][axis] / points.count;
    for (std::size_t row = 0; row < points.count; ++row) squares += std::pow(points[row][axis] - mean, 2);
    spread += std::sqrt(squares / points.count);
  }
  return spread;
}

Bounds bounds_of(const Points& points, double angle) {
  const double cos = std::cos(angle), sin = std::sin(angle);
  double left = HUGE_VAL, right = -HUGE_VAL, top = HUGE_VAL, bottom = -HUGE_VAL;
  for (std::size_t row = 0; row < points.count; ++row) {
    const Point at = points[row];
    const double u = at[0] * cos + at[1] * sin, v = at[1] * cos - at[0] * sin;
    left = std::min(left, u), right = std::max(right, u), top = std::min(top, v),
    bottom = std::max(bottom, v);
  }
  const double u = (left + right) / 2, v = (top + bottom) / 2;
  return {u * cos - v * sin, u * sin + v * cos, right - left, bottom - top};
}

HeadPose frontalize(const Points& points, const HeadFrame& frame, float* shape) {
  const Point x = unit(less(frame.right, frame.left)), down = less(frame.bottom, frame.top);
  const Point y = unit(less(down, x, dot(down, x)));
  const Point z{x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]};
  const double scale = 1 / frame.unit;
  for (std::size_t row = 0; row < points.count; ++row) {
    const Point at = less(points[row], frame.origin);
    for (const Point& axis : {x, y, z}) *shape++ = static_cast<float>(dot(at, axis) * scale);
  }
  return {degrees(x[2], std::hypot(x[0], x[1])), -degrees(y[2], z[2]), degrees(x[1], x[0])};
}

}  // namespace readroom
