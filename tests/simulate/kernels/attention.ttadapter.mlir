// exp(q k') v over four blocks of keys: cube and vector take turns. --grid 2
func.func @attention(%lock: memref<?xi8>, %workspace: memref<?xi8>, %q: memref<?xf16> {tt.tensor_kind = 0 : i32}, %k: memref<?xf16> {tt.tensor_kind = 0 : i32}, %v: memref<?xf16> {tt.tensor_kind = 0 : i32}, %out: memref<?xf32> {tt.tensor_kind = 1 : i32}, %grid_x: i32, %grid_y: i32, %grid_z: i32, %pid_x: i32, %pid_y: i32, %pid_z: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "mix"} {
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.125 : f32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c1024 = arith.constant 1024 : index
  %pid = arith.index_cast %pid_x : i32 to index
  %at = arith.muli %pid, %c1024 : index
  %q_gm = memref.reinterpret_cast %q to offset: [%at], sizes: [32, 32], strides: [32, 1] : memref<?xf16> to memref<32x32xf16, strided<[32, 1], offset: ?>>
  %q_buf = memref.alloc() : memref<32x32xf16>
  memref.copy %q_gm, %q_buf : memref<32x32xf16, strided<[32, 1], offset: ?>> to memref<32x32xf16>
  %q_tile = bufferization.to_tensor %q_buf restrict writable : memref<32x32xf16>
  %empty = tensor.empty() : tensor<32x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
  %scales = linalg.fill ins(%scale : f32) outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
  %empty_row = tensor.empty() : tensor<32xf32>
  %zero_row = linalg.fill ins(%zero : f32) outs(%empty_row : tensor<32xf32>) -> tensor<32xf32>
  %done:2 = scf.for %block = %c0 to %c4 step %c1 iter_args(%acc = %zeros, %total = %zero_row) -> (tensor<32x32xf32>, tensor<32xf32>) : i32 {
    %index = arith.index_cast %block : i32 to index
    %kv_at = arith.muli %index, %c1024 : index
    %k_gm = memref.reinterpret_cast %k to offset: [%kv_at], sizes: [32, 32], strides: [32, 1] : memref<?xf16> to memref<32x32xf16, strided<[32, 1], offset: ?>>
    %k_buf = memref.alloc() : memref<32x32xf16>
    memref.copy %k_gm, %k_buf : memref<32x32xf16, strided<[32, 1], offset: ?>> to memref<32x32xf16>
    %k_tile = bufferization.to_tensor %k_buf restrict writable : memref<32x32xf16>
    %empty_half = tensor.empty() : tensor<32x32xf16>
    %k_t = linalg.transpose ins(%k_tile : tensor<32x32xf16>) outs(%empty_half : tensor<32x32xf16>) permutation = [1, 0]
    %scores = linalg.matmul ins(%q_tile, %k_t : tensor<32x32xf16>, tensor<32x32xf16>) outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
    %scaled = arith.mulf %scores, %scales : tensor<32x32xf32>
    %weights = math.exp %scaled : tensor<32x32xf32>
    %row_sum = linalg.reduce ins(%weights : tensor<32x32xf32>) outs(%zero_row : tensor<32xf32>) dimensions = [1]
      (%term: f32, %partial: f32) {
        %sum = arith.addf %term, %partial : f32
        linalg.yield %sum : f32
      }
    %next_total = arith.addf %total, %row_sum : tensor<32xf32>
    %half = arith.truncf %weights : tensor<32x32xf32> to tensor<32x32xf16>
    %v_gm = memref.reinterpret_cast %v to offset: [%kv_at], sizes: [32, 32], strides: [32, 1] : memref<?xf16> to memref<32x32xf16, strided<[32, 1], offset: ?>>
    %v_buf = memref.alloc() : memref<32x32xf16>
    memref.copy %v_gm, %v_buf : memref<32x32xf16, strided<[32, 1], offset: ?>> to memref<32x32xf16>
    %v_tile = bufferization.to_tensor %v_buf restrict writable : memref<32x32xf16>
    %part = linalg.matmul ins(%half, %v_tile : tensor<32x32xf16>, tensor<32x32xf16>) outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
    %damped = arith.mulf %acc, %scales : tensor<32x32xf32>
    %next = arith.addf %damped, %part : tensor<32x32xf32>
    scf.yield %next, %next_total : tensor<32x32xf32>, tensor<32xf32>
  }
  %totals = linalg.broadcast ins(%done#1 : tensor<32xf32>) outs(%empty : tensor<32x32xf32>) dimensions = [1]
  %result = arith.divf %done#0, %totals : tensor<32x32xf32>
  %out_gm = memref.reinterpret_cast %out to offset: [%at], sizes: [32, 32], strides: [32, 1] : memref<?xf32> to memref<32x32xf32, strided<[32, 1], offset: ?>>
  bufferization.materialize_in_destination %result in writable %out_gm : (tensor<32x32xf32>, memref<32x32xf32, strided<[32, 1], offset: ?>>) -> ()
  return
}
