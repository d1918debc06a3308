#include "base/demangle.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "base/text.hpp"

namespace weft {
namespace {

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string_view without_signature(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (size_t at = name.size(); at-- > 1;) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string without_namespaces(std::string_view name) {
  std::string out;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at, 2) != "::") {
      out += name[at];
      continue;
    }
    const size_t before = out.size();
    for (const std::string_view anonymous : {"(anonymous namespace)", "<unnamed>"}) {
      if (out.ends_with(anonymous)) out.resize(out.size() - anonymous.size());
    }
    while (!out.empty() && is_in_word(out.back())) out.pop_back();
    if (out.size() == before) out += "::";  // after a template or a function, which say something
    ++at;
  }
  return out;
}

std::string without_groups(std::string_view name, std::string_view opening,
                           std::string_view closing) {
  std::string out;
  int depth = 0;
  for (const char c : name) {
    if (opening.find(c) != std::string_view::npos) ++depth;
    if (depth == 0) out += c;
    if (depth > 0 && closing.find(c) != std::string_view::npos) --depth;
  }
  return out;
}

// A lambda then goes by the name of the function that it is written in.
std::string without_parameters_and_lambdas(std::string_view name) {
  std::string bare = without_groups(name, "({[", ")}]");
  boost::algorithm::erase_all(bare, "::operator");
  std::string out;
  for (const char c : bare) {
    if (c == ',' || c == '>') out.resize(out.find_last_not_of(": ") + 1);
    out += c;
  }
  return out;
}

// The first template argument that looks like an operation rather than a number or an element
// type: it is a template itself, or has a long name. Empty if there is none.
std::string_view telling_argument(std::string_view name) {
  constexpr size_t kLongestElementType = std::string_view("bfloat16_t").size();
  size_t start = 0;  // of the argument's last word so far
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (depth == 1 && (c == ',' || c == '>')) {
      const std::string_view argument = name.substr(start, at - start);
      if (argument.ends_with('>') || argument.size() > kLongestElementType) return argument;
    }
    depth += static_cast<int>(c == '<') - static_cast<int>(c == '>');
    if (depth == 1 && (c == '<' || c == ',' || c == ' ')) start = at + 1;
  }
  return {};
}

// A generic kernel is told from its kin by an operation deep in its template arguments, so this
// keeps the function's own name and the innermost such argument.
std::string with_telling_argument(std::string_view name, size_t width) {
  constexpr int kMaxLevels = 16;  // Each level costs a pass over the name.
  const std::string function = without_groups(name, "<", ">");
  std::string_view argument = telling_argument(name);
  if (argument.empty()) return elide(name, width);
  if (!name.ends_with('>')) return elide(function, width);  // a member of a class template
  for (int level = 0; level < kMaxLevels && !telling_argument(argument).empty(); ++level) {
    argument = telling_argument(argument);
  }

  const size_t room = std::max<size_t>(width, 2) - 2;
  const size_t argument_room = room - std::min(function.size(), 2 * room / 5);
  const std::string brief = elide(
      argument.size() <= argument_room ? std::string(argument) : without_groups(argument, "<", ">"),
      argument_room);
  return elide(elide(function, room - display_width(brief)) + "<" + brief + ">", width);
}

}  // namespace

std::string demangle(const std::string& symbol) {
  // Without this test a function called "f" would read as the type "float".
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

std::string shorten(std::string_view name, size_t width, bool is_function) {
  if (!is_function) return elide(name, width);
  std::string brief(without_signature(name));
  if (brief.size() > width) brief = without_namespaces(brief);
  if (brief.size() > width) brief = without_parameters_and_lambdas(brief);
  return brief.size() > width ? with_telling_argument(brief, width) : brief;
}

}  // namespace weft
