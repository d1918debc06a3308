#include "collector/job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>

#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace weft::collector {
namespace {

// The innermost launcher comes first: torchrun under srun sets both of theirs.
constexpr std::array<std::string_view, 5> kRankVariables = {
    "RANK=", "OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID="};
constexpr std::array kJobVariables = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"};
// These are the same on all ranks of one launch, and some differ between launches.
constexpr std::array kLaunchVariables = {
    "SLURM_STEP_ID", "SLURM_RESTART_COUNT", "PMIX_NAMESPACE", "OMPI_COMM_WORLD_SIZE",
    "PMI_SIZE",      "TORCHELASTIC_RUN_ID", "WORLD_SIZE"};

}  // namespace

std::optional<uint32_t> rank_of(pid_t pid) {
  const std::string environment = read_small_file(fmt::format("/proc/{}/environ", pid));
  const auto settings = split(environment, '\0');
  for (const std::string_view prefix : kRankVariables) {
    for (const std::string_view setting : settings) {
      uint32_t rank = 0;
      if (setting.starts_with(prefix) &&
          std::from_chars(setting.begin() + prefix.size(), setting.end(), rank).ec == std::errc()) {
        return rank;
      }
    }
  }
  return std::nullopt;
}

std::string job_name() {
  for (const char* variable : kJobVariables) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') return value;
  }
  return "";
}

FilePrefixes file_prefixes() {
  const std::optional<uint32_t> rank = rank_of(getpid());
  if (!rank) return {};
  std::string launch = job_name();
  for (const char* variable : kLaunchVariables) {
    const char* value = std::getenv(variable);
    launch += fmt::format("\n{}", value != nullptr ? value : "");
  }
  const std::string of_job = fmt::format("job{:08x}-", static_cast<uint32_t>(TextHash()(launch)));
  return {of_job, fmt::format("{}rank{}-", of_job, *rank)};
}

}  // namespace weft::collector
