#include "base/demangle.hpp"

#include <cxxabi.h>

#include <cctype>
#include <cstdlib>
#include <memory>

#include "base/text.hpp"

namespace weft {
namespace {

bool opens(char c) { return c == '<' || c == '(' || c == '{'; }
bool closes(char c) { return c == '>' || c == ')' || c == '}'; }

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
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  std::string out;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at, 2) != "::") {
      out += name[at];
      continue;
    }
    const size_t before = out.size();
    if (out.ends_with(kAnonymous)) out.resize(before - kAnonymous.size());
    while (!out.empty() &&
           (std::isalnum(static_cast<unsigned char>(out.back())) != 0 || out.back() == '_')) {
      out.pop_back();
    }
    if (out.size() == before) out += "::";  // after a template or a function, which say something
    ++at;
  }
  return out;
}

std::string without_brackets_below(std::string_view name, int kept_depth) {
  std::string out;
  int depth = 0;
  for (const char c : name) {
    if (closes(c) && depth > 0) --depth;
    if (depth <= kept_depth) out += c;
    if (opens(c)) ++depth;
  }
  return out;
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
  // The outermost template arguments stay: they are what tells generic kernels apart.
  for (int depth = 3; depth >= 1 && brief.size() > width; --depth) {
    brief = without_brackets_below(brief, depth);
  }
  return elide(brief, width);
}

}  // namespace weft
