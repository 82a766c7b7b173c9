// The calls for cube instructions, the Matmul object and the library calls that go with them. Their
// runtime is built and linked only for kernels that make one.
#pragma once

#include "abi.h"

namespace opscope::cube {

// `count` matrices. A pitch is in bytes, from start to start.
struct Reshaping {
  int64_t count, rows, row_bytes;
  int64_t plain_pitch, plain_matrix_pitch;
  int64_t row_pitch, column_pitch, matrix_pitch;  // in the fractal layout
};
void ToFractals(Tensor target, Tensor source, Reshaping how);
void FromFractals(Tensor target, Tensor source, Reshaping how);

// `count` squares of one or more fractals. The source's figures count squares, the others fractals.
struct Squares {
  int64_t count, first, source_stride, target_gap, inner_gap;
};
void LoadFractals(Tensor target, Tensor source, Squares squares, bool transposes);
void LoadSquares(Tensor target, Tensor source, Squares squares);

struct Window {
  int64_t size, stride, dilation;
};
// Of the matrix that has a row for each place of a filter on the feature map.
struct Unfolding {
  int64_t channels, first_row, rows, first_column, columns;
  Window down, across;
  bool transposes;
};
void LoadUnfolded(Tensor target, Tensor source, Unfolding how);
void FillLocal(Tensor target, Operand value, int64_t repeats, int64_t blocks, int64_t gap);

struct Product {
  int64_t m, n, k;
  bool clears, takes_bias, aligns_k;
  uint8_t unit_flag;
};
void Mmad(Tensor c, Tensor a, Tensor b, Tensor bias, Product product);

enum class Scaling : uint8_t { kNone, kScalar, kVector };

// What becomes of a sum on its way out of L0C.
struct Finish {
  Scaling scaling = Scaling::kNone;
  uint64_t factor = 0;
  Tensor factors{};
  bool relu = false;
};
struct Drain {
  int64_t m, n, source_stride, target_stride;
  int64_t count, source_matrix_stride, target_matrix_stride;
  bool is_plain, splits_channels;
  uint8_t unit_flag;
  Type type;  // that the quantisation mode gives
  Finish finish;
};
void Fixpipe(const char* name, Tensor target, Tensor source, Drain drain);

enum class Format : uint8_t { kNd, kNz, kNdAligned, kVector };
enum class Batching : uint8_t { kNormal, kBsngd, kSbngd, kBngs1s2 };
enum class Tiles : uint8_t { kAll, kUpper, kLower };

// The user's own copy of one base block into L1.
using Fetch = void (*)(Slot block, const void* matrix, int row, int column, int rows, int columns,
                       uint64_t tiling, uint64_t data);

struct MatmulSide {
  Type type;
  Format format;
  Batching batching;
  bool may_transpose;
  Fetch fetch = nullptr;
  Tensor tensor{};
  bool is_transposed = false;
  struct {
    int64_t b, n, g, d;
  } layout{};  // of a batch, from the tiling
};

struct Shape {
  int64_t m = 0, n = 0, k = 0;
};

// All that a Matmul object has been told.
struct Matmul {
  MatmulSide a, b, c;
  Tiles tiles;
  bool is_shared, is_dual, is_partial, has_batch_bias, splits_channels;
  bool is_client = false, allows_bias = false, goes_across = false, is_hf32 = false;
  bool hf32_ties_inward = false;
  const char* lacks = nullptr;  // a setting that is not simulated
  Shape single{}, base{}, tiled{};
  int64_t whole_m = 0, whole_n = 0, whole_ka = 0, whole_kb = 0, whole_kc = 0;
  int64_t l0c_copies = 1;
  Tensor bias{}, workspace{};
  Finish finish{};
  uint64_t user_tiling = 0, user_data = 0;
  int64_t iterated = 0;
  int32_t number = -1;  // of what the runtime keeps for it
};

struct Delivery {
  Tensor target;
  Fold atomic;
  bool is_sequential, waits, will_wait = false;
};
struct Batches {
  int64_t a, b, a_stride, b_stride, loops;
};

bool MatmulIterate(Matmul& matmul, bool waits, bool adds, Tensor l0c);
void MatmulDeliver(Matmul& matmul, Delivery delivery, Tensor also);
uint8_t* MatmulDeliverToWorkspace(Matmul& matmul);
void MatmulIterateAll(Matmul& matmul, Delivery delivery, bool is_fake);
void MatmulIterateBatch(Matmul& matmul, Delivery delivery, Batches batches);
uint8_t* MatmulNextBatch(Matmul& matmul, Tensor target, int64_t count);
void MatmulWait(Matmul& matmul, const char* name);

// A cube core does its vector cores' matmuls until each has left.
void ServeMatmuls();
void JoinServer();
void LeaveServer();

// `rows` of `columns` elements. Each operand has its own pitch, in elements.
struct Grid {
  int64_t rows, columns;
};
struct Sheet {
  Operand operand;
  int64_t pitch;
  int64_t rows_alike = 1, columns_alike = 1;  // how many share one element
};

struct RunningSoftmax {
  Tensor sum, max, factor, old_sum, old_max, own_max;
  bool updates, is_spread;  // whether a row's figure fills a block
};
void SoftmaxStep(Tensor dst, Tensor source, Grid grid, int64_t pitch, RunningSoftmax running);
void SoftmaxWith(Tensor dst, Tensor sum, Tensor max, Tensor source, Grid grid, int64_t pitch);
bool ReplaceRows(Tensor rows, Sheet max, uint32_t bits, Operand value, Grid grid);
// Takes `set` where the mask is not zero, and else `clear`.
void ChooseByBytes(const char* name, Sheet dst, Sheet clear, Sheet set, Sheet mask, Grid grid);
void Drop(Sheet dst, Tensor source, Sheet mask, bool has_bits, float kept, Grid grid);
// (source + before) * scale + after, rounded to the target.
void Rescale(const char* name, Sheet dst, Sheet source, Sheet before, Sheet scale, Sheet after,
             Grid grid);

}  // namespace opscope::cube
