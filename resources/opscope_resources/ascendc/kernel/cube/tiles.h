// One part of a Matmul object's result: computing it from the operands, and storing it.
#pragma once

#include "server.h"

namespace opscope::cube {

// Where it starts in the single-core shape, its size, and which matrices of a batch it is from.
struct Tile {
  Shape first, size;
  int64_t a = 0, b = 0, bias = 0;  // offsets in elements
  bool is_batched = false;
};

// How a matrix of a batch lies, and how far the next one is.
struct Placing {
  Layout layout;
  int64_t batch_stride;
};
Placing PlacingOfA(const Matmul& matmul, bool is_batched);
Placing PlacingOfB(const Matmul& matmul, bool is_batched);
Placing PlacingOfC(const Matmul& matmul, Tensor target, bool is_batched);
// Of a tile that is stored on its own.
Layout Packed(const Matmul& matmul, const Shape& size);

// Holds what the object has been told against what its documentation allows.
void CheckUse(const Matmul& matmul, const char* name);

void AddTile(Sums& sums, const Matmul& matmul, const Tile& tile, const Request& request,
             const char* name);
void FinishTile(Sums& sums, const Matmul& matmul, const Tile& tile, const Request& request,
                const char* name);
// On a cube core through FIX. A vector core copies it in, as from the library's workspace.
void StoreTile(const Sums& sums, Tensor target, const Layout& layout, Fold atomic,
               const char* name);

}  // namespace opscope::cube
