#pragma once

#include <string_view>

#include "probe/kept_file.hpp"
#include "probe/sample.hpp"

namespace weft::probe {

// One thread's readings from /proc: memory, and bytes read and written. It starts as all zero.
class ProcMeters {
 public:
  void read(MetricSet metrics, Sample& sample);
  void close();

 private:
  struct File {
    KeptFile kept;
    bool has_no_room;  // to be kept, so it is opened for each reading

    // On failure the text is empty, and `lack` says why.
    std::string_view read(const char* path, std::span<char> buffer, off_t offset, Lack& lack);
  };

  Lack read_sizes(Sample& sample);
  Lack read_sizes_and_peak(Sample& sample);
  Lack read_traffic(Sample& sample);

  File memory_;
  File traffic_;
};

}  // namespace weft::probe
