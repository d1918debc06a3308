#pragma once

#include <span>

#include "cli/output.hpp"
#include "trace/model.hpp"

namespace weft::cli {

// On stderr, a paragraph each.
void print_problems(std::span<const trace::Problem> problems);

// As an array of objects.
void write_json_problems(Output& out, std::span<const trace::Problem> problems);

}  // namespace weft::cli
