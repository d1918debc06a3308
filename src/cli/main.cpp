#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <map>
#include <new>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/config_file.hpp"
#include "cli/output.hpp"
#include "cli/run_settings.hpp"
#include "collector/program.hpp"
#include "wire/environment.hpp"

namespace weft::cli {
namespace {

// An option that takes one of a few words, in any letter case. The first is the default.
template <class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Enum& value,
                        const std::vector<std::pair<std::string, Enum>>& choices,
                        const std::string& help) {
  std::string words;
  for (const auto& [word, meaning] : choices) words += (words.empty() ? "" : "|") + word;
  const auto choose = [=, &value](const std::string& given) {
    for (const auto& [word, meaning] : choices) {
      if (word != CLI::detail::to_lower(given)) continue;
      value = meaning;
      return;
    }
    throw Error("{} takes {}, not '{}'", name, words, given);
  };
  return app.add_option_function<std::string>(name, choose, help)->type_name(words);
}

void add_table_format(CLI::App& command, Format& format) {
  add_choice(command, "--format", format,
             {{"text", Format::kText}, {"csv", Format::kCsv}, {"json", Format::kJson}},
             "How to print the result");
}

void add_trace(CLI::App& command, ReadOptions& options) {
  command.add_option("TRACE", options.trace, "A trace's folder, finished or not")
      ->required()
      ->type_name("");
}

struct RunCommand {
  CLI::App* app;
  RunOptions options;
  std::string config;
  std::string cupti;

  explicit RunCommand(CLI::App& parent)
      : app(parent.add_subcommand("run", "Record a command, and print where its time went")) {
    collector::RecordOptions& record = options.record;
    record.notify = complain;
    app->add_option("-o,--output", record.output, "The trace's folder; by default PROGRAM.N.weft")
        ->type_name("DIR");
    app->add_flag("--force", record.replace, "Replace the trace that is there");
    app->add_flag("-q,--quiet", options.quiet, "Print problems, but no summary");
    add_setting("--trace", "LIST", add_categories, "Categories to add");
    add_setting("--no-trace", "LIST", leave_out_categories,
                "Categories to leave out; a name may end in *");
    add_setting("--metrics", "LIST", add_metrics, "Measure these for each range, or all");
    add_setting("--window", "DELAY[:DURATION[:REPEAT[:CLOCK]]]", add_window,
                "Record only then, in seconds or with a unit; windows follow one another");
    app->add_flag("--paused", record.steering.starts_paused,
                  "Record nothing until weft ctl or the program resumes");
    add_setting("--capture-range", "NAME[:FIRST[-LAST]]", set_capture_range,
                "Record only inside those instances of a range, counted from 1");
    add_setting("--keep", "30s|500MB", add_keep,
                "Keep the events of only the last stretch, and statistics of all");
    add_setting("--snapshot-on", "NAME:DURATION", add_range_limit,
                "Save a snapshot when that range takes longer");
    add_setting("--snapshots", "N", set_most_snapshots,
                fmt::format("The most to save unasked; {} by default", record.most_snapshots));
    add_setting("--tool", "LIB", add_tools, "Load a tool that uses weft/tool.h");
    add_choice(*app, "--api", record.settings.api_calls,
               {{"work", wire::ApiCalls::kWork},
                {"all", wire::ApiCalls::kAll},
                {"none", wire::ApiCalls::kNone}},
               "Runtime calls to record; work means those that submit, allocate, compile or wait");
    add_choice(*app, "--graphs", record.settings.graphs,
               {{"node", wire::GraphDetail::kNode}, {"whole", wire::GraphDetail::kWhole}},
               "Record each node of a graph, or each launch as one span");
    add_choice(
        *app, "--on-full", record.settings.on_full,
        {{"wait", wire::OnFull::kWait}, {"drop", wire::OnFull::kDrop}},
        "What a thread does when the buffers are full; it waits a second at most for a stall");
    app->add_option("--spool", record.spool, "Write to this local folder, and copy from there")
        ->type_name("DIR");
    app->add_option("--cupti", cupti, "The libcupti to use if the program has loaded none")
        ->type_name("FILE");
    app->add_option("--config", config, "Take options from a TOML file")->type_name("FILE");
    app->footer(
        "The options are followed by: -- COMMAND [ARG...]\n"
        "Each can also be set by a variable, such as WEFT_OUTPUT for --output.");
    app->prefix_command();
  }

  // It may be given more than once.
  void add_setting(const std::string& name, const std::string& form, Setter* set,
                   const std::string& help) {
    const auto set_each = [=, this](const CLI::results_t& texts) {
      try {
        for (const std::string& text : texts) set(text, options.record);
      } catch (const Error& error) {
        throw Error("{}: {}", name, error.what());
      }
      return true;
    };
    app->add_option(name, set_each, help)->type_name(form)->take_all();
  }

  // The command line comes first, then the environment, then the file.
  void fill_in_options() {
    for (CLI::Option* option : app->get_options()) {
      std::string variable = "WEFT_" + option->get_single_name();
      for (char& c : variable) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
      const char* value = std::getenv(variable.c_str());
      // A file of variables that was saved on Windows leaves a carriage return on each.
      const std::string_view text = trimmed(value != nullptr ? value : "");
      if (!text.empty()) fill_in(*option, {std::string(text)}, variable);
    }
    if (config.empty()) return;
    for (const auto& [key, values] : read_config_file(config)) {
      CLI::Option* option = app->get_option_no_throw("--" + key);
      if (option == nullptr || key == "config" || key == "help") {
        throw Error("{}: there is no option '{}'", config, key);
      }
      fill_in(*option, values, config);
    }
  }

  static void fill_in(CLI::Option& option, const std::vector<std::string>& values,
                      const std::string& source) {
    if (option.count() > 0 || values.empty()) return;
    if (values.size() > 1 && option.get_multi_option_policy() != CLI::MultiOptionPolicy::TakeAll) {
      throw Error("{}: {} takes one value, not a list", source, option.get_name());
    }
    try {
      option.add_result(values)->run_callback();
    } catch (const CLI::ConversionError&) {
      throw Error("{}: {} takes true or false, not '{}'", source, option.get_name(), values[0]);
    } catch (const std::exception& error) {
      throw Error("{}: {}", source, error.what());
    }
  }

  [[nodiscard]] std::string words_that_name_no_path() const {
    std::string words;
    for (const CLI::Option* option : app->get_options()) {
      const std::string form = option->get_type_name();
      if (form == "DIR" || form == "FILE" || form == "LIB") continue;
      for (const std::string& value : option->results()) {
        words.append(" --").append(option->get_single_name());
        if (option->get_expected_max() > 0) words.append(" ").append(shell_word(value));
      }
    }
    return words;
  }

  // `command` is what followed "--", which may be left out before a command with no options.
  [[noreturn]] void execute(const std::optional<std::vector<std::string>>& command) {
    const std::vector<std::string> rest = app->remaining();
    if (!rest.empty() && rest[0].starts_with('-')) {
      throw Error("unknown option '{}'; see weft run --help", rest[0]);
    }
    std::vector<std::string>& words = options.record.command = rest;
    if (command) {
      if (!words.empty()) words.emplace_back("--");
      words.insert(words.end(), command->begin(), command->end());
    }
    if (words.empty())
      throw Error("no command to run; write: weft run [OPTIONS] -- COMMAND [ARG...]");
    options.record.option_words = words_that_name_no_path();
    fill_in_options();
    settle(options.record);
    if (!cupti.empty()) {
      open_file(cupti, O_RDONLY);
      setenv(wire::kCuptiVariable, std::filesystem::absolute(cupti).c_str(), 1);
    }
    run(options);
  }
};

int parse_and_execute(std::vector<std::string> words) {
  CLI::App app(
      "Weft records what a program does on every thread, process and device, and says "
      "where the time went.",
      "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1);
  app.option_defaults()->take_last();
  RunCommand run_command(app);

  ReadOptions options;
  CLI::App* ctl_command = app.add_subcommand("ctl", "Steer a run that is recording");
  ctl_command->add_option("TRACE", options.trace, "The folder that it records to")
      ->required()
      ->type_name("");
  collector::Order order{};
  add_choice(*ctl_command, "ACTION", order,
             {{"pause", collector::Order::kPause},
              {"resume", collector::Order::kResume},
              {"snapshot", collector::Order::kSnapshot},
              {"status", collector::Order::kStatus}},
             "What it is to do")
      ->required();
  add_table_format(*ctl_command, options.format);

  CLI::App* report_command = app.add_subcommand("report", "Print a view of a trace");
  add_trace(*report_command, options);
  add_choice(*report_command, "--view", options.view,
             {{"summary", View::kSummary},
              {"stats", View::kStats},
              {"metrics", View::kMetrics},
              {"counters", View::kCounters}},
             "Where the time went in brief; or each name's statistics, metrics or counter values");
  add_table_format(*report_command, options.format);
  report_command->add_option("--top", options.top, "Rows to print in each table")
      ->type_name("N")
      ->check(CLI::Range(1, INT32_MAX).description(""));

  CLI::App* info_command = app.add_subcommand("info", "Say what a trace holds, and what it lacks");
  add_trace(*info_command, options);
  add_table_format(*info_command, options.format);
  info_command->add_flag("--verify", options.verify,
                         "Check every block; exit with 1 if any is damaged");

  CLI::App* export_command = app.add_subcommand("export", "Write a trace in another tool's format");
  add_trace(*export_command, options);
  bool is_perfetto = true;
  add_choice(*export_command, "--format", is_perfetto, {{"perfetto", true}}, "The format to write");
  export_command->add_option("-o,--output", options.output, "The file to write, or - for stdout")
      ->required()
      ->type_name("FILE");

  CLI::App* doctor_command =
      app.add_subcommand("doctor", "Check what can be recorded on this machine");
  add_table_format(*doctor_command, options.format);

  if (words.empty() || words[0] == "help") {
    if (!words.empty()) words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (!words[0].starts_with('-') &&
      app.get_subcommands([&](CLI::App* command) { return command->check_name(words[0]); })
          .empty()) {
    throw Error("unknown command '{}'; see weft --help", words[0]);
  }
  // The parser never sees the traced command's own arguments.
  std::optional<std::vector<std::string>> command;
  if (const auto dashes = std::ranges::find(words, "--");
      words[0] == "run" && dashes != words.end()) {
    command.emplace(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  }

  if (run_command.app->parsed()) run_command.execute(command);
  if (ctl_command->parsed()) control(options, order);
  if (report_command->parsed()) report(options);
  if (info_command->parsed()) return info(options) ? 0 : kCheckFailedStatus;
  if (export_command->parsed()) export_trace(options);
  if (doctor_command->parsed()) return doctor(options.format) ? 0 : kErrorStatus;
  return 0;
}

// If one of them is closed, the next file to be opened would take its place and get its output. The
// stand-ins close on exec, so the traced program finds them as they were.
void occupy_standard_descriptors() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

struct OutOfMemory : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override { return "out of memory"; }
};

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  namespace cli = weft::cli;
  cli::occupy_standard_descriptors();
  std::set_new_handler([] { throw cli::OutOfMemory(); });
  try {
    return cli::parse_and_execute({argv + 1, argv + argc});
  } catch (const weft::collector::ExecError& error) {
    cli::complain(error.what());
    return error.status;
  } catch (const std::exception& error) {
    cli::complain(error.what());
    return argc > 1 && std::string_view(argv[1]) == "run" ? cli::kRunFailedStatus
                                                          : cli::kErrorStatus;
  }
}
