#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

namespace py = pybind11;

using Floats = py::array_t<float, py::array::c_style>;

template <typename Call>
auto without_gil(Call call) {
  py::gil_scoped_release released;
  return call();
}

void bind_geometry(py::module_& module);
void bind_network(py::module_& module);
void bind_vision(py::module_& module);
