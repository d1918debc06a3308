#include <fcntl.h>
#include <unistd.h>

#include <future>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/machine_formats.hpp"
#include "cli/units.hpp"
#include "trace/trace.hpp"

namespace weft::cli {
namespace {

using collector::Answer;
using collector::Order;

std::set<uint64_t> recordings_in(const std::filesystem::path& folder) {
  std::set<uint64_t> recordings;
  for (const std::filesystem::path& path : trace::trace_files(folder)) {
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));  // The flight recorder may delete it.
    trace::FileHeader header;
    if (read_at(file.get(), 0, &header, sizeof header) == sizeof header && is_intact(header)) {
      recordings.insert(header.recording);
    }
  }
  return recordings;
}

// All at once, so that the ranks of a job switch together.
std::vector<Answer> ask(const std::set<uint64_t>& recordings, Order order) {
  std::vector<std::future<std::optional<Answer>>> asked;
  std::vector<Answer> answers;
  const auto gather = [&] {
    for (auto& future : std::exchange(asked, {})) {
      if (auto answer = future.get()) answers.push_back(std::move(*answer));
    }
  };
  for (const uint64_t recording : recordings) {
    asked.push_back(std::async(std::launch::async, collector::give_order, recording, order));
    if (asked.size() == 256) gather();
  }
  gather();
  return answers;
}

analysis::Table table_of(const std::vector<Answer>& answers, Order order) {
  const auto column = [&](std::string_view key, auto member) {
    return analysis::Column{
        .key = key, .cell = [&answers, member](size_t row) -> analysis::Cell {
          if constexpr (std::is_same_v<decltype(member), std::string Answer::*>) {
            return analysis::Name{answers[row].*member};
          } else {
            return static_cast<int64_t>(answers[row].*member);
          }
        }};
  };
  if (order == Order::kSnapshot) return {{column("path", &Answer::note)}, answers.size()};
  return {{column("state", &Answer::state), column("processes", &Answer::processes),
           column("recording", &Answer::recording), column("note", &Answer::note)},
          answers.size()};
}

void write_text(Output& out, const Answer& answer, Order order) {
  if (order != Order::kSnapshot) {
    out.print("{}: {}{}\n", printable(answer.state),
              answer.recording % std::max<uint64_t>(answer.processes, 1) != 0
                  ? fmt::format("{} of ", answer.recording)
                  : "",
              counted(answer.processes, "process", "processes"));
  }
  if (order != Order::kSnapshot && order != Order::kStatus) return;
  for (const std::string_view line : split(answer.note, '\n')) out.print("{}\n", printable(line));
}

}  // namespace

void control(const ReadOptions& options, Order order) {
  // A script starts a run in the background, and gets here first.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  std::set<uint64_t> recordings;
  std::vector<Answer> answers;
  while (answers.empty() && std::chrono::steady_clock::now() < deadline) {
    if (std::filesystem::exists(options.trace)) recordings = recordings_in(options.trace);
    answers = ask(recordings, order);
    if (answers.empty()) usleep(10'000);
  }
  if (answers.empty())
    throw Error("nothing on this host is recording to '{}'", options.trace.string());
  for (const Answer& answer : answers) {
    if (!answer.is_done) throw Error("{}", answer.note);
  }

  Output out(STDOUT_FILENO);
  if (options.format == Format::kJson) {
    write_json_rows(out, table_of(answers, order));
    out << "\n";
  } else if (options.format == Format::kCsv) {
    write_csv(out, table_of(answers, order));
  } else {
    for (const Answer& answer : answers) write_text(out, answer, order);
  }
  out.flush();
  if (answers.size() < recordings.size()) {
    complain(fmt::format("{} of its {} recordings have ended or are on other hosts",
                         recordings.size() - answers.size(), recordings.size()));
  }
}

}  // namespace weft::cli
