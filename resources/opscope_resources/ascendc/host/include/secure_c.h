// The bounds-checked C functions.
#pragma once

using errno_t = int;
constexpr errno_t EOK = 0;

inline errno_t memset_s(void* to, size_t room, int byte, size_t count) {
  if (!to || !room || count > room) return ERANGE;
  std::memset(to, byte, count);
  return EOK;
}

inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t count) {
  if (!to || !from || !room || count > room) return ERANGE;
  std::memmove(to, from, count);
  return EOK;
}

inline errno_t strcpy_s(char* to, size_t room, const char* from) {
  return memcpy_s(to, room, from, std::strlen(from) + 1);
}

inline errno_t strcat_s(char* to, size_t room, const char* from) {
  return strcpy_s(to + std::strlen(to), room - std::strlen(to), from);
}

#define memmove_s memcpy_s
#define sprintf_s snprintf
#define snprintf_s(to, room, count, ...) snprintf(to, room, __VA_ARGS__)
#define vsnprintf_s(to, room, count, ...) vsnprintf(to, room, __VA_ARGS__)
