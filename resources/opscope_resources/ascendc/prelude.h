// Stands in for CANN's headers while keys are discovered. Each macro leaves the same
// marker as the real one, so one reader serves this and the output of `bisheng -E`.

#define __CHECK_FEATURE_AT_PRECOMPILE 1
#define ASCENDC_TPL_PRE 1
#define ASCENDC_TPL_KERNEL 1
#define __cplusplus 201703L
#define __CCE__ 1

#define TILING_KEY_VAR g_tilingKey
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (TILING_KEY_VAR == (__VA_ARGS__)) "TILING_KEY_LIST"

#define ENABLE_FEATURE_FOR_COMPILE(what, to) auto __enable_feature_for_compile_##what = to
#define ENABLE_DETERMINISTIC() ENABLE_FEATURE_FOR_COMPILE(deterministic, 1)
#define KERNEL_TASK_TYPE(key, type) ENABLE_FEATURE_FOR_COMPILE(key, type)
#define KERNEL_TASK_TYPE_DEFAULT(type) ENABLE_FEATURE_FOR_COMPILE(default, type)

#define REGISTER_TILING_DEFAULT(...) auto __enable_custom_tiling __VA_ARGS__ = default
#define REGISTER_TILING_FOR_TILINGKEY(when, ...) auto __enable_custom_tiling __VA_ARGS__ = when

// The matmul and cube-group libraries start a KFC server unless told not to.
#define REGIST_MATMUL_OBJ(...) __OPSCOPE_KFC(ASCENDC_CUBE_ONLY)
#define REGIST_CUBE_OBJ(...) __OPSCOPE_KFC(ASCENDC_CUBE_ONLY)
#define REGIST_MATMUL_OBJ_STATIC(...) __OPSCOPE_KFC(ASCENDC_CUBE_ONLY)
#define __OPSCOPE_KFC(cube_only) __opscope_kfc_server[cube_only]

#define ASCENDC_TPL_ARGS_DECL(op, ...) @@ASCENDC_TPL_ARGS_DECL_##op@@ = {__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) @@ASCENDC_TPL_LISTS@@ = {__VA_ARGS__}
#define ASCENDC_TPL_ARGS_SEL(...) @@{__VA_ARGS__}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) @@ASCENDC_TPL_DTYPE_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_DTYPE_SEL(name, ...) @@ASCENDC_TPL_DTYPE_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) @@ASCENDC_TPL_DATATYPE_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) @@ASCENDC_TPL_DATATYPE_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) @@ASCENDC_TPL_FORMAT_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_FORMAT_SEL(name, ...) @@ASCENDC_TPL_FORMAT_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_UINT_DECL(name, ...) @@ASCENDC_TPL_UINT_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_UINT_SEL(name, ...) @@ASCENDC_TPL_UINT_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_BOOL_DECL(name, ...) @@ASCENDC_TPL_BOOL_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_BOOL_SEL(name, ...) @@ASCENDC_TPL_BOOL_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) @@ASCENDC_TPL_SHARED_KERNEL_TYPE_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) @@ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_TILING_STRUCT_SEL(name, ...) @@ASCENDC_TPL_TILING_STRUCT_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) @@ASCENDC_TPL_KERNEL_TYPE_SEL@@ = {__VA_ARGS__}
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) @@ASCENDC_TPL_DETERMINISTIC_SEL@@ = {__VA_ARGS__}

#define ASCENDC_TPL_INPUT(index) (100000000+(index))
#define ASCENDC_TPL_OUTPUT(index) (900000000+(index))
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_MAX 12
#define DT_MAX 42
#define FORMAT_MAX 0xff
