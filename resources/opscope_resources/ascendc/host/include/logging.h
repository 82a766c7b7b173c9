// The logging and checking macros. Errors are kept with their line; the other levels are dropped.
#pragma once

namespace opscope {

void LogError(const char* file, int line, const char* format, ...);

// For the macros that take a name, a wrong value and a right value or a reason.
template <typename... Parts>
void LogInvalid(const char* file, int line, const char* what, const char* last,
                const Parts&... parts) {
  std::ostringstream text;
  const char* const before[] = {" of ", ": ", last, ", "};
  size_t at = 0;
  text << "invalid " << what;
  ((text << before[std::min<size_t>(at++, 3)] << parts), ...);
  LogError(file, line, "%s", text.str().c_str());
}

}  // namespace opscope

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR };
enum { OP = 63, OP_MODULE_ID = OP };
enum { DLOG_TYPE_DEBUG };
inline int32_t CheckLogLevel(int32_t, int32_t level) { return level == DLOG_ERROR; }
inline int32_t AlogCheckDebugLevel(int32_t, int32_t level) { return level == DLOG_ERROR; }

// A repository's build defines these.
#define OPS_UTILS_LOG_SUB_MOD_NAME ""
#define OPS_UTILS_LOG_PACKAGE_TYPE ""

#define OPSCOPE_ERROR(...) opscope::LogError(__FILE__, __LINE__, __VA_ARGS__)
#define OPSCOPE_LOG(level, ...)                            \
  do {                                                     \
    if ((level) == DLOG_ERROR) OPSCOPE_ERROR(__VA_ARGS__); \
  } while (0)
#define OPSCOPE_SILENT \
  do {                 \
  } while (0)

#define OP_LOGE(who, ...) OPSCOPE_LOG(DLOG_ERROR, __VA_ARGS__)
#define OP_LOGW(...) OPSCOPE_SILENT
#define OP_LOGI(...) OPSCOPE_SILENT
#define OP_LOGD(...) OPSCOPE_SILENT
#define D_OP_LOGE OP_LOGE
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGD OP_LOGD
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE
#define OpLogSub(module, level, who, ...) OPSCOPE_LOG(level, __VA_ARGS__)
#define OpLogErrSub OpLogSub
#define DlogRecord(module, level, ...) OPSCOPE_LOG(level, __VA_ARGS__)
#define DlogSub(module, part, level, ...) OPSCOPE_LOG(level, __VA_ARGS__)
#define AlogRecord(module, type, level, ...) OPSCOPE_LOG(level, __VA_ARGS__)
// These repeat, for CANN's error manager, what has just been logged.
#define REPORT_INNER_ERR_MSG(...) OPSCOPE_SILENT
#define REPORT_INNER_ERROR(...) OPSCOPE_SILENT
#define REPORT_CALL_ERROR(...) OPSCOPE_SILENT
#define REPORT_PREDEFINED_ERR_MSG(...) OPSCOPE_SILENT

#define likely(condition) (condition)
#define unlikely(condition) (condition)
#define OP_CHECK_IF(condition, log, leave) \
  do {                                     \
    if (condition) {                       \
      log;                                 \
      leave;                               \
    }                                      \
  } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OPSCOPE_ERROR("%s is null", #pointer), return ge::GRAPH_FAILED)

#define OPSCOPE_WRONG(what, who, ...) \
  opscope::LogInvalid(__FILE__, __LINE__, what, "; expected ", __VA_ARGS__)
#define OPSCOPE_WHY(what, who, ...) opscope::LogInvalid(__FILE__, __LINE__, what, "; ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) OPSCOPE_WRONG("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) OPSCOPE_WHY("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) OPSCOPE_WHY("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) OPSCOPE_WRONG("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) OPSCOPE_WHY("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) OPSCOPE_WHY("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) OPSCOPE_WRONG("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) OPSCOPE_WHY("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) OPSCOPE_WHY("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) OPSCOPE_WRONG("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) OPSCOPE_WHY("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) OPSCOPE_WHY("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) OPSCOPE_WRONG("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) OPSCOPE_WHY("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) OPSCOPE_WHY("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) OPSCOPE_WRONG("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) OPSCOPE_WHY("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) OPSCOPE_WRONG("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) OPSCOPE_WHY("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) OPSCOPE_WHY("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) OPSCOPE_WRONG("list length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) OPSCOPE_WHY("list length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) OPSCOPE_WRONG("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) OPSCOPE_WHY("argument", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(...) OPSCOPE_WRONG("input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(...) OPSCOPE_WRONG("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(...) OPSCOPE_WRONG("size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) OPSCOPE_WRONG("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) OPSCOPE_WRONG("dtype", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) OPSCOPE_WRONG("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) OPSCOPE_WRONG("length", __VA_ARGS__)
