// What the fuzzers share. Each defines the first two functions.
#pragma once

#include <string>
#include <string_view>

#include "trace/trace.hpp"

namespace weft::test {

// Where the search starts. It is made afresh, so there is no stored corpus to go out of date.
std::string sample_input();
void try_input(std::string_view input);

// Takes the trace through each kind of reader, the summary and the exporter.
void read_in_every_way(const trace::Trace& trace);

}  // namespace weft::test
