#include <cmath>
#include <random>
#include <vector>

#include "check.hpp"
#include "readroom/anchors.hpp"
#include "readroom/crop.hpp"
#include "readroom/dsp.hpp"
#include "readroom/geometry.hpp"
#include "readroom/patch.hpp"
#include "readroom/smoother.hpp"

using namespace readroom;

constexpr int kWidth = 120, kHeight = 90, kSide = 20;

struct Scene {
  std::vector<std::uint8_t> pixels = std::vector<std::uint8_t>(kWidth * kHeight * 3);

  template <typename Level>
  explicit Scene(Level level) {
    for (int i = 0; i < kWidth * kHeight * 3; ++i) {
      pixels[i] = static_cast<std::uint8_t>(level(i / 3 % kWidth, i / 3 / kWidth, i % 3));
    }
  }
  Picture picture() const { return {pixels.data(), kHeight, kWidth, kWidth * 3}; }
};

// Blue tells a pixel's column, and green its row.
const Scene kRamps([](int x, int y, int channel) { return channel == 0 ? x : channel == 1 ? y : 255; });

std::vector<float> cut(const Region& region, CropStyle style,
                       Instructions instructions = Instructions::kBest) {
  std::vector<float> planes(3 * kSide * kSide);
  crop(kRamps.picture(), region, kSide, style, planes.data(), instructions);
  return planes;
}

void a_crop_shows_what_place_says() {
  const Region region{61.3, 44.8, 50, 0.7};
  for (int variant = 0; variant < 4; ++variant) {
    const CropStyle style{0, false, variant % 2 == 1, variant >= 2};
    const auto planes = cut(region, style);
    for (int i = 0; i < kSide * kSide; ++i) {
      const float column = static_cast<float>(i % kSide) + 0.5f;
      float point[] = {style.mirrored ? kSide - column : column, static_cast<float>(i / kSide) + 0.5f};
      place(region, kSide, point, 1, 2);
      CHECK(std::abs(planes[i] - 1) < 1e-5);
      CHECK(std::abs(255 * planes[kSide * kSide + i] + 0.5 - point[1]) < 1e-2);
      CHECK(std::abs(255 * planes[2 * kSide * kSide + i] + 0.5 - point[0]) < 1e-2);
    }
  }
}

void edges_are_repeated_or_black() {
  const Region outside{500, 500, 20, 0};
  CHECK(std::abs(255 * cut(outside, {}).back() - (kWidth - 1)) < 1e-3);
  CHECK(cut(outside, {-1, true}).back() == -1);
}

void any_region_is_safe_and_the_same_on_every_instruction_set() {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> anywhere(-200, 300);
  for (int round = 0; round < 300; ++round) {
    const Region region{anywhere(random), anywhere(random), anywhere(random), anywhere(random)};
    const CropStyle style{-1, round % 2 == 0, round % 3 == 0, round % 5 == 0};
    for (Instructions fewer : {Instructions::kUpToAvx2, Instructions::kPlain})
      CHECK(cut(region, style) == cut(region, style, fewer));
  }
  for (double odd : {double{NAN}, double{INFINITY}, -1e30}) {
    for (float level : cut({odd, odd, odd, odd}, {})) CHECK(level >= 0 && level < 1.001);
  }
}

void a_patch_tells_moving_from_changing() {
  const auto waves = [](double dx, double dy, int spot) {
    return Scene([=](int x, int y, int) {
      const bool on_spot = std::abs(x - 70) < 4 && std::abs(y - 50) < 4;
      return 100 + 40 * std::sin((x - dx) / 5) + 40 * std::cos((y - dy) / 6) + spot * on_spot;
    });
  };
  const Region region{60, 45, 48, 0.3};
  Patch patch(32);
  patch.remember(waves(0, 0, 0).picture(), region);
  const Change moved = patch.follow(waves(1.5, -2, 0).picture(), region);
  CHECK(std::abs(moved.x - 1.5) < 0.1 && std::abs(moved.y + 2) < 0.1 && moved.amount < 0.05);
  CHECK(patch.follow(waves(0, 0, 70).picture(), region).amount > 0.3);
  CHECK(patch.difference(waves(0, 0, 70).picture(), region, {}) > 0.3);
  CHECK(patch.difference(waves(0, 0, 70).picture(), region, {70, 50, 24, 0}) == 0);
}

void neighbouring_anchors_become_one_detection() {
  const float anchors[] = {10, 10, 12, 10, 80, 80, 40, 40}, logits[] = {1, 1, 3, -2};
  const float raw[] = {0, 0, 20, 18, 0, 0, 20, 22, 1, -1, 9, 9, 0, 0, 30, 30};
  const auto found = decode(raw, logits, anchors, 4, 2, 0.5f);
  CHECK(found.size() == 2 && found[0].score > 0.95f);
  CHECK(std::abs(found[0].points[0] - 81) < 1e-4 && std::abs(found[0].points[1] - 79) < 1e-4);
  CHECK(std::abs(found[1].points[0] - 11) < 1e-4 && std::abs(found[1].size - 21) < 1e-4);
}

void smoothing_stills_noise_and_follows_a_jump() {
  Smoother smoother(1.5f, 6);
  float value = 0;
  for (int i = 0; i < 60; ++i) {
    const float noise = i % 2 ? 1.0f : -1.0f;
    value = smoother.step(&noise, 1, i / 30.0, 100)[0];
  }
  CHECK(std::abs(value) < 0.25f);
  const float far = 100;
  CHECK(smoother.step(&far, 1, 2, 100)[0] > 90);
  CHECK(smoother.step(&value, 1, 5, 100)[0] == value);
}

void a_turned_head_is_frontalized() {
  // Left, right, top and bottom, turned by 30 degrees about the vertical, doubled and moved.
  const float x = 2 * std::sqrt(0.75f);
  const float values[] = {10 - x, 20, -1, 10 + x, 20, 1, 10, 17, 0, 10, 23, 0};
  const Points points{values, 4, 3};
  const Point centre = mean_of(points, {0, 1, 2, 3});
  float shape[12];
  const HeadPose pose = frontalize(points, {points[0], points[1], points[2], points[3], centre, 2}, shape);
  CHECK(std::abs(pose.yaw - 30) < 1e-3 && std::abs(pose.pitch) < 1e-3 && std::abs(pose.roll) < 1e-3);
  const float frontal[] = {-1, 0, 0, 1, 0, 0, 0, -1.5f, 0, 0, 1.5f, 0};
  for (int i = 0; i < 12; ++i) CHECK(std::abs(shape[i] - frontal[i]) < 1e-5f);
  const Bounds box = bounds_of(points, kPi / 2);
  CHECK(std::hypot(box.x - 10, box.y - 20) < 1e-5 && std::hypot(box.width - 6, box.height - 2 * x) < 1e-5);
  CHECK(std::abs(spread_of(points) - (x + 3) / std::sqrt(2)) < 1e-5);
}

int main() {
  a_turned_head_is_frontalized();
  a_crop_shows_what_place_says();
  edges_are_repeated_or_black();
  any_region_is_safe_and_the_same_on_every_instruction_set();
  a_patch_tells_moving_from_changing();
  neighbouring_anchors_become_one_detection();
  smoothing_stills_noise_and_follows_a_jump();
}
