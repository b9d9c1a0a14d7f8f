#include "readroom/tracking.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace readroom {

namespace {

using PerAxis = std::array<double, 4>;

// These are standard deviations, in box sizes. A box's size is the square root of its area.
constexpr PerAxis kDetectionNoise{0.07, 0.07, 0.12, 0.13};
constexpr PerAxis kFirstSpeed{0.9, 0.25, 0.15, 0.25};    // a second
constexpr PerAxis kAcceleration{0.5, 0.15, 0.12, 0.25};  // the change of speed within one second
constexpr PerAxis kWander{0.08, 0.08, 0.1, 0.08};  // the change within one second that no speed explains
constexpr double kSmallestSidePx = 2;

double square(double value) { return value * value; }

PerAxis centre_and_size(const Rect& rect) {
  return {(rect.x0 + rect.x1) / 2, (rect.y0 + rect.y1) / 2, rect.width(), rect.height()};
}

}  // namespace

double overlap(const Rect& a, const Rect& b) {
  const double width = std::min(a.x1, b.x1) - std::max(a.x0, b.x0);
  const double height = std::min(a.y1, b.y1) - std::max(a.y0, b.y0);
  if (!(width > 0 && height > 0)) return 0;
  return width * height / (a.width() * a.height() + b.width() * b.height() - width * height);
}

std::vector<ScoredRect> merge_boxes(std::vector<ScoredRect> boxes, double same_overlap) {
  std::stable_sort(boxes.begin(), boxes.end(),
                   [](const auto& a, const auto& b) { return a.score > b.score; });
  std::vector<bool> is_used(boxes.size());
  std::vector<ScoredRect> merged;
  for (std::size_t best = 0; best < boxes.size(); ++best) {
    if (is_used[best]) continue;
    Rect sum{};
    double total = 0;
    for (std::size_t i = best; i < boxes.size(); ++i) {
      const Rect& rect = boxes[i].rect;
      if (is_used[i] || overlap(rect, boxes[best].rect) <= same_overlap) continue;
      const double weight = square(boxes[i].score);
      sum = {sum.x0 + weight * rect.x0, sum.y0 + weight * rect.y0, sum.x1 + weight * rect.x1,
             sum.y1 + weight * rect.y1};
      total += weight;
      is_used[i] = true;
    }
    if (total > 0) {
      merged.push_back({{sum.x0 / total, sum.y0 / total, sum.x1 / total, sum.y1 / total}, boxes[best].score});
    }
  }
  return merged;
}

std::vector<int> assign(const double* costs, std::size_t rows, std::size_t columns, double limit) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // Each row gets a spare column that stands for no pair. The last column is where each search starts.
  const std::size_t start = columns + rows, nobody = rows;
  const auto cost = [&](std::size_t row, std::size_t column) {
    return column < columns && costs[row * columns + column] < limit ? costs[row * columns + column] : limit;
  };
  std::vector<double> row_price(rows), column_price(start + 1);
  std::vector<std::size_t> holder(start + 1, nobody), reached_from(start + 1);
  for (std::size_t row = 0; row < rows; ++row) {
    std::vector<double> slack(start + 1, kInfinity);
    std::vector<bool> is_visited(start + 1);
    std::size_t column = start;
    holder[start] = row;
    while (holder[column] != nobody) {  // grow the cheapest path until it reaches a free column
      is_visited[column] = true;
      const std::size_t from = holder[column];
      std::size_t nearest = start;
      for (std::size_t other = 0; other < start; ++other) {
        if (is_visited[other]) continue;
        const double reduced = cost(from, other) - row_price[from] - column_price[other];
        if (reduced < slack[other]) {
          slack[other] = reduced;
          reached_from[other] = column;
        }
        if (nearest == start || slack[other] < slack[nearest]) nearest = other;
      }
      const double step = slack[nearest];
      for (std::size_t other = 0; other <= start; ++other) {
        if (is_visited[other]) {
          row_price[holder[other]] += step;
          column_price[other] -= step;
        } else {
          slack[other] -= step;
        }
      }
      column = nearest;
    }
    for (; column != start; column = reached_from[column]) holder[column] = holder[reached_from[column]];
  }
  std::vector<int> paired(rows, -1);
  for (std::size_t column = 0; column < columns; ++column) {
    if (holder[column] != nobody && cost(holder[column], column) < limit) {
      paired[holder[column]] = static_cast<int>(column);
    }
  }
  return paired;
}

BoxFilter::BoxFilter(const Rect& first) {
  const PerAxis values = centre_and_size(first);
  for (std::size_t i = 0; i < axes_.size(); ++i) axes_[i] = {values[i], 0, 0, 0, 0};
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    axes_[i].variance = square(kDetectionNoise[i] * size());
    axes_[i].velocity_variance = square(kFirstSpeed[i] * size());
  }
}

void BoxFilter::warp(double scale_x, double scale_y, double shift_x, double shift_y) {
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const double scale = i % 2 ? scale_y : scale_x;
    Axis& axis = axes_[i];
    axis = {scale * axis.value, scale * axis.velocity, square(scale) * axis.variance,
            square(scale) * axis.covariance, square(scale) * axis.velocity_variance};
  }
  axes_[0].value += shift_x;
  axes_[1].value += shift_y;
}

void BoxFilter::predict(double seconds) {
  const double unit = size();
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    Axis& axis = axes_[i];
    const double speed_noise = square(kAcceleration[i] * unit) * seconds;
    axis.value += seconds * axis.velocity;
    axis.variance += seconds * (2 * axis.covariance + seconds * (axis.velocity_variance + speed_noise / 3) +
                                square(kWander[i] * unit));
    axis.covariance += seconds * (axis.velocity_variance + speed_noise / 2);
    axis.velocity_variance += speed_noise;
  }
}

void BoxFilter::observe(const Rect& seen) {
  const PerAxis values = centre_and_size(seen);
  const double unit = size();
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    Axis& axis = axes_[i];
    const double total = axis.variance + square(kDetectionNoise[i] * unit), surprise = values[i] - axis.value;
    const double gain = axis.variance / total, velocity_gain = axis.covariance / total;
    axis = {axis.value + gain * surprise, axis.velocity + velocity_gain * surprise,
            (1 - gain) * axis.variance, (1 - gain) * axis.covariance,
            axis.velocity_variance - velocity_gain * axis.covariance};
  }
}

void BoxFilter::observe_velocity(double x, double y, double noise) {
  const double variance = square(noise * size());
  for (std::size_t i = 0; i < 2; ++i) {
    Axis& axis = axes_[i];
    const double total = axis.velocity_variance + variance, surprise = (i ? y : x) - axis.velocity;
    if (!(total > 0)) continue;
    const double gain = axis.covariance / total, velocity_gain = axis.velocity_variance / total;
    axis = {axis.value + gain * surprise, axis.velocity + velocity_gain * surprise,
            axis.variance - gain * axis.covariance, (1 - velocity_gain) * axis.covariance,
            (1 - velocity_gain) * axis.velocity_variance};
  }
}

double BoxFilter::distance(const Rect& seen) const {
  const PerAxis values = centre_and_size(seen);
  double sum = 0;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    sum += square(values[i] - axes_[i].value) / (axes_[i].variance + square(kDetectionNoise[i] * size()));
  }
  return std::sqrt(sum);
}

Rect BoxFilter::rect() const {
  const double x = axes_[0].value, half_width = std::max(axes_[2].value, kSmallestSidePx) / 2;
  const double y = axes_[1].value, half_height = std::max(axes_[3].value, kSmallestSidePx) / 2;
  return {x - half_width, y - half_height, x + half_width, y + half_height};
}

double BoxFilter::size() const {
  const Rect now = rect();
  return std::sqrt(now.width() * now.height());
}

}  // namespace readroom
