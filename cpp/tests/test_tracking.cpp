#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "check.hpp"
#include "readroom/colours.hpp"
#include "readroom/tracking.hpp"

using namespace readroom;

namespace {

Rect walker_at(double x) { return {x, 100, x + 60, 280}; }

// Tries every pairing of the rows from `row` on.
double cheapest(const std::vector<double>& costs, int row, int rows, int columns, unsigned taken,
                double limit) {
  if (row == rows) return 0;
  double best = limit + cheapest(costs, row + 1, rows, columns, taken, limit);
  for (int column = 0; column < columns; ++column) {
    if (taken >> column & 1) continue;
    const double rest = cheapest(costs, row + 1, rows, columns, taken | 1u << column, limit);
    best = std::min(best, costs[row * columns + column] + rest);
  }
  return best;
}

void assignment_is_the_cheapest() {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const int rows = random() % 6, columns = random() % 6;
    std::vector<double> costs(rows * columns);
    for (double& cost : costs) {
      cost = random() % 5 ? random() % 150 / 100.0 : std::numeric_limits<double>::infinity();
    }
    const std::vector<int> paired = assign(costs.data(), rows, columns, 1);
    double total = 0;
    for (int row = 0; row < rows; ++row) {
      total += paired[row] < 0 ? 1 : costs[row * columns + paired[row]];
      CHECK(paired[row] < 0 || std::count(paired.begin(), paired.end(), paired[row]) == 1);
    }
    CHECK(std::abs(total - cheapest(costs, 0, rows, columns, 0, 1)) < 1e-9);
  }
  const double not_a_number = std::nan("");
  CHECK(assign(&not_a_number, 1, 1, 1)[0] == -1);
}

void boxes_of_one_person_are_merged() {
  const auto merged = merge_boxes({{walker_at(4), 0.5f}, {walker_at(200), 0.7f}, {walker_at(0), 0.5f}}, 0.5);
  CHECK(merged.size() == 2 && merged[0].rect.x0 == 200 && merged[1].rect.x0 == 2);
  CHECK(std::abs(overlap(walker_at(0), walker_at(30)) - 1 / 3.0) < 1e-9);
}

void the_filter_learns_a_pace_and_follows_the_camera() {
  BoxFilter filter(walker_at(0));
  for (int look = 1; look <= 10; ++look) {
    filter.predict(0.2);
    filter.observe(walker_at(20 * look));
  }
  filter.predict(1);
  CHECK(std::abs(filter.rect().x0 - 300) < 3);
  CHECK(filter.distance(walker_at(300)) < 0.5 && filter.distance(walker_at(50)) > 3);
  const Rect before = filter.rect();
  filter.warp(2, 2, -50, 0);
  CHECK(std::abs(filter.rect().x0 - (2 * before.x0 - 50)) < 1e-6 && std::abs(filter.velocity()[0] - 200) < 6);
}

void a_measured_velocity_moves_the_box_between_detections() {
  BoxFilter filter(walker_at(0));
  filter.observe_velocity(100, 0, 0.01);
  filter.predict(0.5);
  CHECK(std::abs(filter.rect().x0 - 50) < 1);
}

Colours of_plain(std::uint8_t blue, std::uint8_t green, std::uint8_t red, const Rect& rect) {
  std::vector<std::uint8_t> pixels;
  for (int i = 0; i < 16; ++i) pixels.insert(pixels.end(), {blue, green, red});
  return colours_in({pixels.data(), 4, 4, 12}, rect);
}

float dot(const Colours& a, const Colours& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0f);
}

void colours_are_alike_in_a_little_less_light() {
  const Rect whole{0, 0, 4, 4};
  const Colours red = of_plain(40, 40, 190, whole), half = of_plain(40, 40, 190, {0, 2, 4, 6});
  CHECK(dot(red, of_plain(32, 32, 152, whole)) > 0.9f && dot(red, of_plain(170, 70, 30, whole)) < 0.1f);
  CHECK(std::abs(dot(red, red) - 1) < 1e-4f && std::abs(dot(half, half) - 0.5f) < 1e-4f);
  CHECK(dot(red, of_plain(255, 255, 255, {-1e30, std::nan(""), 1e30, 0})) == 0);
}

}  // namespace

int main() {
  assignment_is_the_cheapest();
  boxes_of_one_person_are_merged();
  the_filter_learns_a_pace_and_follows_the_camera();
  a_measured_velocity_moves_the_box_between_detections();
  colours_are_alike_in_a_little_less_light();
}
