// Enough of ACL to run an example's own main. The first run saves the arguments of its launch and
// ends. The second finds the tensors that the kernel has left, and goes on with those.
#include <fstream>
#include <iomanip>

using bfloat16_t = uint16_t;
using aclFloat16 = uint16_t;
using aclError = int;
using aclrtContext = void*;
using aclrtStream = void*;
enum {
  ACL_MEM_MALLOC_HUGE_FIRST,
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST
};
#define aclFloat16ToFloat float
#define __gm__
#define GM_ADDR uint8_t*
#define aclInit(...) 0
#define aclFinalize() 0
#define aclrtSetDevice aclInit
#define aclrtResetDevice aclInit
#define aclrtCreateContext aclInit
#define aclrtDestroyContext aclInit
#define aclrtCreateStream aclInit
#define aclrtDestroyStream aclInit
#define aclrtSynchronizeStream aclInit
#define aclrtFree aclInit
#define aclrtFreeHost aclInit
#define aclrtMallocHost aclrtMalloc

inline std::map<const void*, size_t> allocated;

inline int aclrtMalloc(void** address, size_t size, int = 0) {
  return allocated[*address = calloc(size + 1, 1)] = size, 0;
}
inline int aclrtMemcpy(void* to, size_t, const void* from, size_t size, int) {
  return std::memcpy(to, from, size), 0;
}
inline int aclrtMemset(void* to, size_t, int byte, size_t size) {
  return std::memset(to, byte, size), 0;
}

struct Launch {
  template <typename... Arguments>
  void operator()(Arguments... arguments) {
    const bool has_run = std::ifstream("launch").good();
    std::ofstream("launch") << entry << '\n' << blocks << '\n';
    int number = 0;
    (Pass(arguments, "argument" + std::to_string(number++), has_run), ...);
    if (!has_run) _exit(0);
  }

  template <typename T>
  static void Pass(T& value, const std::string& file, bool has_run) {
    if constexpr (std::is_arithmetic_v<T>) {
      std::ofstream(file + ".txt") << +value;
    } else if constexpr (std::is_class_v<T>) {
      std::ofstream(file).write(reinterpret_cast<char*>(&value), sizeof value);
    } else if (char* bytes = (char*)value; has_run) {
      std::ifstream(file).read(bytes, allocated[bytes]);
    } else {
      std::ofstream(file).write(bytes, allocated[bytes]);
    }
  }

  const char* entry;
  int64_t blocks;
};
