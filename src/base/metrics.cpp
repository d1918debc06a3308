#include "base/metrics.hpp"

#include "base/error.hpp"

namespace weft {

uint64_t parse_metrics(std::string_view list) {
  if (list != "thread-cpu") throw Error("there is no metric '{}'", list);
  return 1;
}

}  // namespace weft
