// out = x * alpha, 256 elements a program, masked at n. --grid 4 --scalar 4=1000
func.func @masked_scale(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.tensor_kind = 0 : i32}, %out: memref<?xf32> {tt.tensor_kind = 1 : i32}, %n: i32, %alpha: f32, %grid_x: i32, %grid_y: i32, %grid_z: i32, %pid_x: i32, %pid_y: i32, %pid_z: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv"} {
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0.0 : f32
  %pid = arith.index_cast %pid_x : i32 to index
  %start = arith.muli %pid, %c256 : index
  %length = arith.index_cast %n : i32 to index
  %end = arith.addi %start, %c256 : index
  %limit = arith.maxsi %start, %length : index
  %stop = arith.minsi %end, %limit : index
  %count = arith.subi %stop, %start : index
  %x_gm = memref.reinterpret_cast %x to offset: [%start], sizes: [256], strides: [1] : memref<?xf32> to memref<256xf32, strided<[1], offset: ?>>
  %buf = memref.alloc() : memref<256xf32>
  %short = arith.cmpi slt, %count, %c256 : index
  scf.if %short {
    linalg.fill ins(%zero : f32) outs(%buf : memref<256xf32>)
  }
  %from = memref.subview %x_gm[0] [%count] [1] : memref<256xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  %to = memref.subview %buf[0] [%count] [1] : memref<256xf32> to memref<?xf32, strided<[1]>>
  memref.copy %from, %to : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
  %tile = bufferization.to_tensor %buf restrict writable : memref<256xf32>
  %empty = tensor.empty() : tensor<256xf32>
  %factor = linalg.fill ins(%alpha : f32) outs(%empty : tensor<256xf32>) -> tensor<256xf32>
  %scaled = arith.mulf %tile, %factor : tensor<256xf32>
  %out_gm = memref.reinterpret_cast %out to offset: [%start], sizes: [256], strides: [1] : memref<?xf32> to memref<256xf32, strided<[1], offset: ?>>
  %kept = tensor.extract_slice %scaled[0] [%count] [1] : tensor<256xf32> to tensor<?xf32>
  %target = memref.subview %out_gm[0] [%count] [1] : memref<256xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  bufferization.materialize_in_destination %kept in writable %target : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
  return
}
