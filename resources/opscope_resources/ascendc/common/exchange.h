// How a runtime talks with Opscope: a request of words comes in, and one JSON object goes out.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <type_traits>
#include <vector>

namespace opscope {

// Numbers are decimal, and text is hex after an "x", so no word holds a space.
class Request {
 public:
  explicit Request(const char* path) : file_(path) {}

  int64_t Number() { return std::strtoll(Word().c_str(), nullptr, 10); }
  double Real() { return std::strtod(Word().c_str(), nullptr); }

  std::string Text() {
    const std::string hex = Word();
    std::string text;
    for (size_t at = 1; at + 1 < hex.size(); at += 2) {
      text += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
    }
    return text;
  }

  std::vector<int64_t> Numbers() {
    std::vector<int64_t> numbers(Number());
    for (int64_t& number : numbers) number = Number();
    return numbers;
  }

 private:
  std::string Word() {
    std::string word;
    file_ >> word;
    return word;
  }

  std::ifstream file_;
};

struct Json {
  struct Member;

  std::string text = "null";

  Json() = default;
  Json(bool value) : text(value ? "true" : "false") {}
  Json(const char* value) : Json(std::string(value ? value : "")) {}

  Json(const std::string& value) : text("\"") {
    for (unsigned char c : value) {
      char escaped[8];
      std::snprintf(escaped, sizeof escaped, "\\u%04x", c);
      text += c < ' ' || c == '"' || c == '\\' ? std::string(escaped) : std::string(1, c);
    }
    text += '"';
  }

  template <typename T>
    requires std::is_integral_v<T>
  Json(T value) : text(std::to_string(value)) {}

  template <typename T>
    requires std::is_enum_v<T>
  Json(T value) : Json(static_cast<int64_t>(value)) {}

  template <typename T>
  Json(const std::vector<T>& items) : text("[") {
    for (const T& item : items) text += (text.size() > 1 ? "," : "") + Json(item).text;
    text += ']';
  }

  static Json Object(std::initializer_list<Member> members);

  void Save(const char* path) const { std::ofstream(path) << text; }
};

struct Json::Member {
  const char* key;
  Json value;
};

inline Json Json::Object(std::initializer_list<Member> members) {
  Json object;
  object.text = "{";
  for (const auto& [key, value] : members) {
    object.text += (object.text.size() > 1 ? "," : "") + Json(key).text + ":" + value.text;
  }
  object.text += '}';
  return object;
}

}  // namespace opscope
