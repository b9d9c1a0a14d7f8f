// Each of these takes a microsecond or two, which is less than giving up the GIL and taking it back.
#include "readroom/geometry.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <tuple>

#include "arrays.hpp"

using namespace py::literals;
using namespace readroom;

namespace {

using AnyFloats = py::array_t<float, py::array::c_style | py::array::forcecast>;

Points points_of(const AnyFloats& array, std::size_t least = 1) {
  if (array.ndim() != 2 || static_cast<std::size_t>(array.shape(0)) < least || array.shape(1) < 3) {
    throw py::value_error("too few points, or fewer than three values for each");
  }
  return {array.data(), static_cast<std::size_t>(array.shape(0)), static_cast<std::size_t>(array.shape(1))};
}

class Means {
 public:
  explicit Means(const py::args& groups) : groups_(groups.cast<std::vector<Group>>()) {
    for (const Group& group : groups_) {
      for (std::size_t row : group) least_ = std::max(least_, row + 1);
    }
  }

  std::vector<Point> operator()(const AnyFloats& array) const {
    const Points points = points_of(array, least_);
    std::vector<Point> means(groups_.size());
    std::transform(groups_.begin(), groups_.end(), means.begin(),
                   [&](auto& each) { return mean_of(points, each); });
    return means;
  }

 private:
  std::vector<Group> groups_;
  std::size_t least_ = 1;
};

py::tuple frontalized(const AnyFloats& array, const std::array<Point, 5>& frame, double unit) {
  const Points points = points_of(array);
  Floats shape({points.count, std::size_t{3}});
  const HeadPose pose =
      frontalize(points, {frame[0], frame[1], frame[2], frame[3], frame[4], unit}, shape.mutable_data());
  return py::make_tuple(shape, pose.yaw, pose.pitch, pose.roll);
}

py::tuple bounds(const AnyFloats& array, double angle) {
  const Bounds box = bounds_of(points_of(array), angle);
  return py::make_tuple(box.x, box.y, box.width, box.height);
}

}  // namespace

void bind_geometry(py::module_& module) {
  py::class_<Means>(module, "Means")
      .def(py::init<py::args>())
      .def("__call__", &Means::operator(), "points"_a);
  module.def("frontalize", &frontalized, "points"_a, "frame"_a, "unit"_a);
  module.def("bounds", &bounds, "points"_a, "angle"_a);
  module.def("spread", [](const AnyFloats& array) { return spread_of(points_of(array)); }, "points"_a);
}
