// The arithmetic of joining people's boxes over time, after ByteTrack and BoT-SORT.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace readroom {

// An upright rectangle, in pixels.
struct Rect {
  double x0, y0, x1, y1;

  double width() const { return x1 - x0; }
  double height() const { return y1 - y0; }
};

struct ScoredRect {
  Rect rect;
  float score;
};

// Returns the area that two rectangles share, over the area of their union.
double overlap(const Rect& a, const Rect& b);

// Suppresses non-maxima, and returns what is left, best first. Each box is the mean, weighted by score, of
// those that overlap it by more than `same_overlap`.
std::vector<ScoredRect> merge_boxes(std::vector<ScoredRect> boxes, double same_overlap);

// Pairs rows with columns at the least total cost, by the Hungarian method. Leaving a row alone costs
// `limit`, so no pair costs more than that. Returns each row's column, or -1.
std::vector<int> assign(const double* costs, std::size_t rows, std::size_t columns, double limit);

// A Kalman filter on a box's centre and size, each at a constant velocity. Every noise is a share of the
// box's size, so that near and far people are followed alike.
class BoxFilter {
 public:
  explicit BoxFilter(const Rect& first);

  // Moves the state with the picture, in which x has become `scale_x * x + shift_x`, and y likewise.
  void warp(double scale_x, double scale_y, double shift_x, double shift_y);
  void predict(double seconds);
  void observe(const Rect& seen);
  // Takes a measurement of the centre's velocity in pixels a second. `noise` is in box sizes a second.
  void observe_velocity(double x, double y, double noise);

  // Returns the Mahalanobis distance of a detection from the prediction.
  double distance(const Rect& seen) const;
  Rect rect() const;
  std::array<double, 2> velocity() const { return {axes_[0].velocity, axes_[1].velocity}; }

 private:
  // The noises of the four coordinates are independent, so each has a filter of its own.
  struct Axis {
    double value, velocity;
    double variance, covariance, velocity_variance;
  };

  double size() const;

  std::array<Axis, 4> axes_;  // the centre's x and y, the width and the height
};

}  // namespace readroom
