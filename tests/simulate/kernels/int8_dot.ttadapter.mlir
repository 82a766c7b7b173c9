// An int8 dot, doubled. --grid 2,2
func.func @int8_dot(%lock: memref<?xi8>, %workspace: memref<?xi8>, %a: memref<?xi8> {tt.tensor_kind = 0 : i32}, %b: memref<?xi8> {tt.tensor_kind = 0 : i32}, %out: memref<?xi32> {tt.tensor_kind = 1 : i32}, %grid_x: i32, %grid_y: i32, %grid_z: i32, %pid_x: i32, %pid_y: i32, %pid_z: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "mix"} {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %depth = arith.constant 128 : index
  %step = arith.constant 64 : index
  %rows = arith.constant 32 : index
  %columns = arith.constant 32 : index
  %width = arith.constant 64 : index
  %i = arith.index_cast %pid_x : i32 to index
  %j = arith.index_cast %pid_y : i32 to index
  %row = arith.muli %i, %rows : index
  %column = arith.muli %j, %columns : index
  %empty = tensor.empty() : tensor<32x32xi32>
  %init = linalg.fill ins(%zero : i32) outs(%empty : tensor<32x32xi32>) -> tensor<32x32xi32>
  %sum = scf.for %k = %c0 to %depth step %step iter_args(%acc = %init) -> (tensor<32x32xi32>) {
    %a_row = arith.muli %row, %depth : index
    %a_at = arith.addi %a_row, %k : index
    %a_gm = memref.reinterpret_cast %a to offset: [%a_at], sizes: [32, 64], strides: [128, 1] : memref<?xi8> to memref<32x64xi8, strided<[128, 1], offset: ?>>
    %a_buf = memref.alloc() : memref<32x64xi8>
    memref.copy %a_gm, %a_buf : memref<32x64xi8, strided<[128, 1], offset: ?>> to memref<32x64xi8>
    %a_tile = bufferization.to_tensor %a_buf restrict writable : memref<32x64xi8>
    %b_row = arith.muli %k, %width : index
    %b_at = arith.addi %b_row, %column : index
    %b_gm = memref.reinterpret_cast %b to offset: [%b_at], sizes: [64, 32], strides: [64, 1] : memref<?xi8> to memref<64x32xi8, strided<[64, 1], offset: ?>>
    %b_buf = memref.alloc() : memref<64x32xi8>
    memref.copy %b_gm, %b_buf : memref<64x32xi8, strided<[64, 1], offset: ?>> to memref<64x32xi8>
    %b_tile = bufferization.to_tensor %b_buf restrict writable : memref<64x32xi8>
    %next = linalg.matmul ins(%a_tile, %b_tile : tensor<32x64xi8>, tensor<64x32xi8>) outs(%acc : tensor<32x32xi32>) -> tensor<32x32xi32>
    scf.yield %next : tensor<32x32xi32>
  }
  %result = arith.addi %sum, %sum : tensor<32x32xi32>
  %out_row = arith.muli %row, %width : index
  %out_at = arith.addi %out_row, %column : index
  %out_gm = memref.reinterpret_cast %out to offset: [%out_at], sizes: [32, 32], strides: [64, 1] : memref<?xi32> to memref<32x32xi32, strided<[64, 1], offset: ?>>
  bufferization.materialize_in_destination %result in writable %out_gm : (tensor<32x32xi32>, memref<32x32xi32, strided<[64, 1], offset: ?>>) -> ()
  return
}
